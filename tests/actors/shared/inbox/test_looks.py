"""A list may spare itself git, and must then notice every edit that git would."""

import subprocess
from pathlib import Path

import pytest

from devplane.actors.shared.git import looks, trees
from devplane.actors.shared.git.looks import Looks
from devplane.actors.shared.records.database import reading
from devplane.schemas.layout import Layout
from support.machine import until

MAKE = "mkdir -p deep/er empty/inner logs build own cache; touch cache/x deep/er/made"
MAKE += " logs/a.log build/out build/kept own/x; echo '*' > own/.gitignore; git add -f build/kept"
# An edit, and what undoes it.
EDITS = [
    ("echo b > far/9; touch -r far/8 far/9", "echo a > far/9"),
    ("chmod +x far/9", "chmod -x far/9"),
    ("mv far/9 ../aside", "mv ../aside far/9"),
    ("ln -sfn far/1 link", "ln -sfn far/0 link"),
    ("touch empty/inner/new", "rm empty/inner/new"),
    ("touch logs/new.txt", "rm logs/new.txt"),  # all else in there is ignored
    ("echo x > build/kept", ": > build/kept"),
    ("git add -f build/out", "git rm -q --cached build/out"),
    (": > own/.gitignore", "echo '*' > own/.gitignore"),
    (": > $REPO/.git/info/exclude", "echo '*.log' > $REPO/.git/info/exclude"),
    ("git update-ref HEAD HEAD~", "git update-ref HEAD HEAD@{1}"),
]


@pytest.fixture
def work(machine):
    for number in range(10):
        machine.write(f"far/{number}", "a\n")
    (machine.repo / "link").symlink_to("far/0")
    machine.write(".gitignore", "build/\ncache/\n")
    machine.write(".git/info/exclude", "*.log\n")
    machine.project(gates={"check": ["true"]}, policy={"auto_allow": ["Bash"]})
    assert machine.does(MAKE)["verified"]
    machine.cli("stop")
    with reading(Layout(machine.state).database) as reader:
        return reader.work()[0]


def test_git_is_spared_until_anything_at_all_has_moved(machine, work, monkeypatch):
    home, asked, ask = Layout(machine.state), [], trees.Worktree.is_as_verified
    monkeypatch.setattr(trees.Worktree, "is_as_verified", lambda it: asked.append(1) or ask(it))

    def shell(line):
        place = {"cwd": work.checkout.worktree, "env": machine.env | {"REPO": str(machine.repo)}}
        subprocess.run(line, shell=True, check=True, **place)

    def answers_unaided(expected):
        asked.clear()
        assert Looks(home).verified(work) is expected
        return not asked

    for edit, undoing in EDITS:
        until(lambda: answers_unaided(True))
        shell(edit)
        assert not answers_unaided(False), edit
        until(lambda: answers_unaided(False))
        shell(undoing)
    until(lambda: answers_unaided(True))
    shell("touch cache/more; git -C $REPO branch other; git -C $REPO branch -qD other")
    assert answers_unaided(True)

    # A brief look that has spent its allowance never says "verified".
    monkeypatch.setattr(looks, "ALWAYS", 0)
    monkeypatch.setattr(looks, "ALLOWANCE", 5)
    brief = Looks(home, is_brief=True)
    assert [brief.verified(work), brief.verified(work)] == [True, None]
    Path(work.checkout.worktree, "far/9").write_text("b\n")
    assert brief.verified(work) is None
    made = Path(work.checkout.worktree, "deep/er/made")
    until(lambda: made.write_text("edited") and brief.verified(work) is False)
    until(lambda: answers_unaided(False))
    assert brief.verified(work) is False

    for junk in (b"", b"[1]\n", b"\xff"):
        (home.work(work.id) / looks.NAME).write_bytes(junk)
        assert not answers_unaided(False)
