"""Credential files that git tracks, and ignored files, while planning."""

import shlex

from devplane.hookclient.engine.decide import decide
from devplane.hookclient.engine.model import Call
from devplane.hookclient.situation import Situation

PRINT = [
    "git show",
    "git show HEAD~2 -- conf",
    "git log -p",
    "git --no-pager log --patch -- . | head -50",
    "git log -U1 -- 'c*'",
    "git log -p --follow -- src/moved.txt",
    "git diff HEAD~2 --stat -p",
    "git diff HEAD~2 HEAD -- ':(icase)CONF'",
    "git diff HEAD~2 -- src/.. ':!conf'",
    "git show --date format:%Y",
    "git show ':/first'",
    "git show HEAD:src/a.py HEAD",
    "git grep CANARY HEAD~2 -- conf",
    "git show --stat {blob}",
    "git cat-file -p {blob}",
    "git cat-file -p {tree}:config",
]
PASS = [
    "git log --oneline --stat",
    "git log -p -- src",
    "git show --stat",
    "git show -s HEAD~2",
    "git show HEAD:src/a.py",
    "git diff HEAD~2 --name-only",
    "git diff HEAD~2 -- src/credentials",
    "git diff HEAD~2 -- . ':!conf' ':(exclude).aws'",
    "git blame src/a.py",
    "git status",
]


def test_git_may_not_print_a_credential_file_from_any_commit(connected):
    for name in ("conf/.env", ".aws/config", "conf/old.pem"):
        connected.write(name, f"CANARY {name}\n")
    connected.write("src/a.py", "a\n")
    connected.write("src/credentials/__init__.py", "a\n")
    connected.git("add", "-A")
    connected.git("commit", "-qm", "first")
    ids = {
        name: connected.git("rev-parse", "--short", f"HEAD:{path}")
        for name, path in (("blob", "conf/.env"), ("tree", ".aws"))
    }
    connected.git("mv", "conf/old.pem", "src/moved.txt")
    connected.write("src/moved.txt", "CANARY conf/old.pem\n")
    connected.git("rm", "-rq", ".aws")
    connected.commit()
    connected.git("rm", "-q", "conf/.env")
    connected.write("src/moved.txt", "clean\n")
    connected.commit()
    connected.cli("plan", "begin")
    context = Situation(str(connected.repo), str(connected.state)).context

    def is_refused(command):
        return decide(Call("Bash", {"command": command}), context).verdict == "deny"

    for command in (each.format(**ids) for each in PRINT):
        assert "CANARY" in connected.run("sh", "-c", command).stdout, command
        assert is_refused(command), command
    for command in PASS:
        assert not is_refused(command), command
        said = connected.run(*shlex.split(command)).stdout
        assert "CANARY .aws" not in said and "CANARY conf/.env" not in said, command
    said = connected.hook("PreToolUse", "Bash", {"command": "git show"})
    assert said["permissionDecision"] == "deny" and "after `--`" in said["permissionDecisionReason"]


def test_driven_work_is_held_to_it_too(machine):
    machine.write(".env", "CANARY")
    machine.script([{"run": "git show"}, {"run": "git show --stat"}, {"say": "1. Do it."}])
    machine.project(policy={"auto_allow": ["Bash"]})
    machine.work("--plan", "--wait")
    verdicts = {each["subject"]: each["verdict"] for each in machine.json("audit")}
    assert (verdicts["git show"], verdicts["git show --stat"]) == ("deny", "allow")


def test_plan_end_lists_ignored_files_that_changed(machine):
    machine.write(".gitignore", "*.db\nlogs/\nnode_modules/\n")
    for name in ("same.db", "gone.db", "edited.db", "logs/a/b"):
        machine.write(name, "old")
    machine.commit()
    machine.cli("plan", "begin")
    (machine.repo / "gone.db").unlink()
    for name in ("new.db", "edited.db", "logs/a/b", "node_modules/x"):
        machine.write(name, "newer")
    machine.cli("plan", "begin")
    changed = machine.json("plan", "end")["changed"]
    assert sorted(changed) == ["edited.db", "gone.db", "logs/", "new.db"]
