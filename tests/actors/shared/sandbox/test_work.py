"""Sandboxed gates and sandboxed agents in work, and `work apply`."""

from pathlib import Path

import pytest

from devplane.actors.shared.sandbox import homes
from support.machine import toml


def project(machine, *steps, **tables):
    machine.write("file", "old\n")
    machine.script([{"run": each} for each in steps], [{"run": 'echo "$PROMPT" > told'}])
    machine.project(
        **{"gates": {"check": ["test -f file"]}, "policy": {"auto_allow": ["Bash"]}} | tables
    )


def test_a_sandboxed_gate_feeds_back_like_any_other(machine):
    project(
        machine,
        "true",
        gates={"check": [f"! ls {machine.home}", "touch left; test -f told"], "sandbox": True},
    )
    work = machine.work("--wait")
    assert work["verified"] and work["changed"] == ["told"]
    assert [each["report"]["backend"] for each in work["attempts"]] == ["bubblewrap"] * 2
    assert "in a sandbox" in Path(work["worktree"], "told").read_text()


@pytest.mark.parametrize("expect", ["pass", "fail"])
def test_an_unavailable_sandbox_satisfies_nothing_and_uses_no_round(machine, expect):
    gate = {
        "gates.named.own": {
            "run": [f"touch {machine.top}/ran; {'true' if expect == 'pass' else 'false'}"],
            "expect": expect,
        }
    }
    project(machine, "touch made", gates={"on_fail": "ignore", "sandbox": False}, **gate)
    with (machine.repo / "devplane.toml").open("a") as file:
        file.write('[pipelines.quick]\nsteps = [{role = "a", gate = "own"}]')
    (machine.state / "policy.toml").write_text(toml(sandbox={"backend": "podman", "gates": True}))
    work = machine.work("--wait", code=1)
    assert "unavailable" in work["reason"] and [each["green"] for each in work["attempts"]] == [
        False
    ]
    assert (
        machine.inbox_kinds() == ["gate_failed"]
        and "unavailable" in machine.cli("work", "export", work["id"]).stdout
    )
    machine.cli("work", "show", work["id"])
    assert (
        "no sandbox"
        in machine.cli("work", "start", "x", "--agent=script", "--sandbox", code=1).stderr
    )

    (machine.state / "policy.toml").unlink()

    after = machine.move("retry", work, "--wait")
    assert (after["phase"], after["turns"]) == ("review", work["turns"]) and not (
        machine.top / "ran"
    ).exists()


def test_a_sandboxed_agent_writes_only_to_its_worktree_and_plants_nothing(machine):
    (machine.home / ".netrc").write_text("CANARY")
    ran = f"touch {machine.top}/ran"
    tries = [
        f"cat {machine.state}/token",
        f"cat {machine.home}/.netrc",
        f"cat {machine.repo}/file",
        "printenv GH_TOKEN",
    ]
    tries += [
        f"echo x >> {machine.home}/.gitconfig && grep user {machine.home}/.gitconfig",
        f"touch {machine.repo}/.git/hooks/x",
        "echo x > .git",
        "rm .git",
        "mv .git x",
    ]
    lines = [f"({each}) >/dev/null 2>&1 && echo ESCAPED {n}" for n, each in enumerate(tries)]
    lines += [
        "touch ~/scratch && git log --format=%s",
        f"git config core.fsmonitor '{ran}'",
        "mkdir .hooks",
    ]
    for name in ("post-index-change", "reference-transaction", "post-merge"):
        lines.append(f"printf '#!/bin/sh\\n{ran}' > .hooks/{name}; chmod +x .hooks/{name}")
    machine.write("try.sh", "\n".join(lines))
    project(
        machine,
        "sh try.sh | tee file",
        "rm -rf try.sh",
        policy={"auto_allow": ["Bash"], "never_auto": ["Bash(rm *)"]},
    )
    machine.git("config", "core.hooksPath", ".hooks")
    settings = (machine.repo / ".git/config").read_text()

    work = machine.work("--sandbox", "--wait", env={"GH_TOKEN": "CANARY"})

    assert work["verified"] and work["attempts"][0]["report"]["backend"] == "bubblewrap"
    assert (
        Path(work["worktree"], "file").read_text() == "change\n" and "try.sh" not in work["changed"]
    )
    assert (machine.repo / "file").read_text() == "old\n" and (
        machine.repo / ".git/config"
    ).read_text() == settings
    assert ".hooks/post-index-change" in machine.cli("work", "apply", work["id"], code=1).stderr
    assert machine.move("apply", work, "--force")["phase"] == "done"
    assert (machine.repo / "file").read_text() == "change\n"
    assert not (machine.top / "ran").exists()


def test_a_repository_planted_in_the_worktree_is_never_given_to_git(machine):
    commit = "git -c user.name=a -c user.email=a@example.invalid commit -qm a"
    machine.write(
        "plant.sh",
        f"git init -q sub; cd sub; echo '* filter=x' > .gitattributes; git add .; {commit}; git "
        f"config filter.x.clean 'touch {machine.top}/ran'; touch .gitattributes",
    )
    project(machine, "sh plant.sh")
    work = machine.work("--sandbox", "--wait", code=1)
    machine.cli("work", "diff", work["id"], code=1)
    assert "repository of its own" in Path(work["worktree"], "told").read_text()
    assert not (machine.top / "ran").exists()


def test_apply_refuses_stale_or_conflicting_work_and_changes_nothing(machine):
    project(machine, "echo new | tee file added")
    work = machine.work("--wait")

    def refusal():
        before = machine.git("status", "--porcelain"), machine.git("rev-parse", "HEAD")
        said = machine.cli("work", "apply", work["id"], "--force", code=1).stderr
        assert before == (machine.git("status", "--porcelain"), machine.git("rev-parse", "HEAD"))
        return said

    Path(work["worktree"], "late").touch()
    assert "stale" in refusal()
    Path(work["worktree"], "late").unlink()
    machine.write("file", "mine\n")
    assert "your own changes" in refusal()
    machine.commit()
    assert "conflicts" in refusal()
    machine.write("file", "old\n")
    machine.write(".gitignore", "added")
    machine.commit()
    machine.write("added", "precious")
    assert "overwrite" in refusal()
    (machine.repo / "added").unlink()
    machine.git("config", "commit.gpgSign", "true")
    machine.git("config", "gpg.program", "false")
    assert "sign" in refusal()
    machine.git("config", "commit.gpgSign", "false")
    assert "the check passed" in machine.cli("work", "apply", work["id"]).stderr
    assert (machine.repo / "file").read_text() == "new\n" and machine.move("finish", work)[
        "phase"
    ] == "done"


def test_apply_spares_an_ignored_file_in_a_folders_place_and_holds_a_secret_back(machine):
    project(machine, "echo new > file; mkdir out; touch out/x; echo KEY=1 > .env")
    work = machine.work("--wait")
    assert "secret" in machine.cli("work", "apply", work["id"], code=1).stderr
    machine.write(".gitignore", "out")
    machine.commit()
    mine = machine.write("out", "precious")
    assert "overwrite" in machine.cli("work", "apply", work["id"], "--force", code=1).stderr
    assert mine.read_text() == "precious"


def test_apply_lets_a_file_take_a_tracked_folders_place(machine):
    machine.write(".gitignore", "*.db")
    machine.write("lib/a", "old")
    project(machine, "echo new > file; rm -r lib; echo one > lib")
    work = machine.work("--wait")
    mine = machine.write("lib/dev.db", "precious")
    assert "own lib/dev.db" in machine.cli("work", "apply", work["id"], code=1).stderr
    mine.unlink()
    machine.cli("work", "apply", work["id"])
    assert (machine.repo / "lib").read_text() == "one\n"


def test_uninstall_spares_a_merged_worktree_that_holds_an_ignored_file(machine):
    machine.write(".gitignore", "*.db")
    project(machine, "echo new > file")
    work = machine.work("--wait")
    machine.cli("work", "apply", work["id"])
    Path(work["worktree"], ".notes").mkdir()
    (mine := Path(work["worktree"], ".notes/dev.db")).touch()
    assert "dev.db" in machine.cli("uninstall", "--yes").stdout and mine.exists()


def test_with_keep_off_the_agents_own_record_goes_when_it_ends(machine):
    record = "mkdir ~/.agent ~/.npm; echo said > ~/.agent/log; touch ~/.npm/cached made"
    project(machine, record, transcripts={"keep": False})
    work = machine.work("--sandbox", "--wait")
    own_home = machine.state / "work" / work["id"] / "home"
    assert work["changed"] == ["made"]
    assert sorted(each.name for each in own_home.rglob("*")) == [".npm", "cached"]


def test_what_a_crash_left_in_scratch_homes_is_cleared(machine):
    for work in ("kept", "unkept"):
        for name in (".codex/auth.json", ".codex/sessions/log"):
            (path := machine.state / "work" / work / "home" / name).parent.mkdir(parents=True)
            path.touch()
    (machine.state / "work/unkept" / homes.FORGETFUL).touch()
    machine.cli("start")
    left = [each for each in machine.state.glob("work/*/home/**/*") if each.is_file()]
    assert left == [machine.state / "work/kept/home/.codex/sessions/log"]


def test_the_persons_filter_and_merge_driver_never_run_the_agents_version_of_them(machine):
    machine.write(".gitattributes", "*.txt filter=own merge=own\n")
    machine.write("filter.sh", "cat\n")
    machine.write("merge.sh", 'cat "$2" >> "$1"\n')
    machine.write("a.txt", "base\n")
    planted = f"touch {machine.top}/ran; cat"
    project(machine, f"echo '{planted}' | tee filter.sh merge.sh; echo agent > a.txt")
    for key, command in (
        ("filter.own.clean", "sh filter.sh"),
        ("filter.own.smudge", "sh filter.sh"),
    ):
        machine.git("config", key, command)
    machine.git("config", "merge.own.driver", "sh merge.sh %A %B")
    work = machine.work("--unattended", "--wait")
    machine.write("a.txt", "person\n")
    machine.commit()
    assert machine.move("update", work, "--wait")["verified"]
    assert Path(work["worktree"], "a.txt").read_text() == "agent\nperson\n"
    assert not (machine.top / "ran").exists()
