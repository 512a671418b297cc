"""Git on the host, in a worktree whose sandboxed agent is still running."""

import shutil
from types import SimpleNamespace

import pytest

from devplane.actors.shared.git import nested
from devplane.actors.shared.git.trees import UncommittableError, Worktree
from devplane.schemas.layout import Layout

LOCAL = "-c", "protocol.file.allow=always", "submodule", "-q"


@pytest.fixture
def worktree(machine):
    """Its submodule `lib` has one of its own, `lib/deep`."""
    for name, inner in (("deep", ""), ("lib", "deep"), ("repo", "lib")):
        machine.git("init", "-q", folder := machine.top / name)
        (folder / "file").write_text("old")
        (folder / ".gitattributes").write_text("file filter=x\n")
        if inner:
            machine.git(*LOCAL, "add", machine.top / inner, cwd=folder)
        machine.git("add", "-A", cwd=folder)
        machine.git("commit", "-qm", "a", cwd=folder)
    machine.git("worktree", "add", "-q", root := machine.top / "tree")
    machine.git(*LOCAL, "update", "--init", "--recursive", cwd=root)
    place = SimpleNamespace(worktree=str(root), git_dir=f"{machine.repo}/.git/worktrees/tree")
    place.prepared, place.included, place.base_commit = True, [], machine.git("rev-parse", "HEAD")
    work = SimpleNamespace(id="w-1", repository=str(machine.repo), checkout=place)
    work.terms, home = SimpleNamespace(sandbox=True), Layout(machine.state)
    nested.note(work, home)
    shutil.copy2(f"{place.git_dir}/index", home.work(work.id) / "index")
    return Worktree(work, home, machine.env)


@pytest.mark.parametrize("path", ["lib", "lib/deep"])
def test_a_submodule_that_is_swapped_after_the_look_runs_nothing(
    machine, worktree, monkeypatch, path
):
    folder, before = machine.top / "tree" / path, worktree.snapshot({})
    monkeypatch.setattr(nested, "planted", lambda *_: [])
    (folder / ".git").unlink()
    shutil.copytree(machine.top / folder.name / ".git", folder / ".git")
    machine.git("config", "filter.x.clean", f"touch {machine.top}/ran; cat", cwd=folder)
    assert worktree.snapshot({}) == before and not (machine.top / "ran").exists()


def test_a_change_in_a_submodule_is_still_seen(machine, worktree):
    root, before = machine.top / "tree", worktree.snapshot({})
    machine.git("commit", "-qm", "b", "--allow-empty", cwd=root / "lib")
    assert list(worktree.changes(before, worktree.snapshot({}))) == ["lib"]
    (root / "lib/deep/file").write_text("new")
    with pytest.raises(UncommittableError, match="lib has changes"):
        worktree.snapshot({})
