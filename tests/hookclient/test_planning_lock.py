"""What passes while planning, in the engine and through the installed hooks."""

import json
import os

import pytest

from devplane.hookclient.engine.decide import decide
from devplane.hookclient.engine.model import Call, PlanningLock
from support.engine import cases
from support.vendors import VENDORS, Agent, verdict_of

EVERYTHING = [
    "Bash",
    "Read",
    "Read(//**)",
    "Edit(**)",
    "WebFetch",
    "mcp__db",
    "PowerShell",
    "Skill",
]
PASS = [
    "ls -la src",
    "cat src/main.py | head -5",
    "git log --oneline -5 && git status",
    "cd src && ls",
    "grep -rn '/api/' src/components 2>/dev/null",
    "rg -n alpha docs",
    "find . -name '*.py'",
    "git diff HEAD~1",
    "wc -l < src/main.py",
    "sed -n 1,5p src/main.py",
    "git show HEAD:src/main.py",
    "pytest --co",
    "rg --files",
    "rg -n -tpy 'a$' -g '*.{ts,tsx}' docs",
    "grep -rnA3 'a{1,3}' docs",
    "git --no-pager log -3 --follow --grep=/api src/main.py",
    "git ls-tree -r HEAD --name-only",
    "git diff -U5",
    "git grep -nE 'a|b' -- docs",
    "grep -r KEY . --include='*.py' --exclude='a*'",
    "sort -k2 src/main.py",
]
REFUSED = [
    "",
    "touch a",
    "echo a > a",
    "ls >> a",
    "ls &> a",
    "ls | tee a",
    "sed -i s/a/b/ a",
    "sed 'w a' b",
    "sort -o a b",
    "find . -delete",
    "find . -exec cat {} +",
    "git commit -m a",
    "git branch a",
    "git -c a=b log",
    "git diff --output=a",
    "git log --ext-diff",
    "rg --pre ./x a",
    "./ls",
    "/bin/ls",
    "A=1 ls",
    "env ls",
    "timeout 1 ls",
    "bash -c ls",
    "ls; rm a",
    "ls &",
    "(ls)",
    "ls $(rm a)",
    "cat $F",
    "cat `x`",
    "cat *",
    "cat {a,b}",
    "cat <(ls)",
    "cat <<E\n$(x)\nE",
    "ls 'a",
    "ls \x1b",
    "for a in b; do ls; done",
    "python3 -c 1",
    "devplane plan show w",
    "pytest --co -p x",
    "pytest --co; rm a",
    "ps aux",
    "git remote -v",
    "cat /etc/passwd",
    "ls ..",
    "ls ~",
    "cd",
    "cd .. && ls",
    "cat src/link-out",
    "du /",
    "realpath ../x",
    "git diff /etc/hosts a",
    "grep -f /etc/hosts a",
    "grep a ../x",
    "find / -name a",
    "wc < /etc/hosts",
    "cat .env",
    "cat src/../.env",
    "grep -r KEY .",
    "git show HEAD:.env",
    "cat .git/config",
    "cat src/link-key",
    "head a/id_ed25519",
    "jq . config/credentials.json",
    "cat .ENV.local",
    "cd src | cat ../a",
    "cd - && ls",
    "hexdump -vf../a src/main.py",
    "wc --files=a",
    "ls -LR src",
    "du --deref src",
    "tail -f src/main.py",
    "sleep 600",
    "diff -N . docs",
    "diff -r src docs",
    "git grep -Ovi a -- docs",
    "git diff -U --output=a",
    "grep -r KEY . --exclude=a --include='*.py'",
    "x " * 30_000,
]


def planning(bench, tool, **parameters):
    context = bench.context(allow=EVERYTHING)
    context.planning = PlanningLock(context.root, ["pytest --co"])
    return decide(Call(tool, bench.expand(parameters)), context)


def test_only_literal_read_only_commands_in_the_workspace_pass(bench):
    assert [each for each in PASS if planning(bench, "Bash", command=each).verdict != "allow"] == []
    assert [e[:80] for e in REFUSED if planning(bench, "Bash", command=e).verdict != "deny"] == []


@pytest.mark.parametrize(
    ("command", "passes"),
    [
        ("grep -r KEY conf --exclude=credentials.json", True),
        ("grep -r KEY conf --exclude-dir=live", True),
        ("grep -r KEY conf --exclude=live", False),
        ("grep -r KEY conf --exclude=Credentials.json", False),
        ("grep -r KEY conf --exclude='c*' --include='*.json'", False),
        ("rg KEY conf -g '!LIVE/**'", False),
        ("git grep KEY", False),
        ("grep -r KEY . --exclude-dir=conf", False),
        ("grep -r KEY . --exclude-dir=conf --exclude-dir=.git", True),
    ],
)
def test_a_search_passes_only_if_its_filters_really_leave_credentials_out(
    connected, command, passes
):
    connected.write("conf/live/credentials.json", "{}")
    connected.git("remote", "add", "origin", "https://user:word@example.invalid/a.git")
    connected.cli("plan", "begin")
    assert (connected.verdict(command) != "deny") == passes


def test_a_glob_does_not_list_through_a_link(connected):
    (connected.repo / "out").symlink_to(connected.home)
    connected.cli("plan", "begin")
    assert (
        connected.hook("PreToolUse", "Glob", {"pattern": "out/*"})["permissionDecision"] == "deny"
    )


def test_whatever_passes_would_have_needed_no_rule_in_claude_code(bench):
    measured = [each for each in cases("vendor.jsonl") if each["tool_name"] == "Bash"]
    passed = [e for e in measured if planning(bench, "Bash", **e["tool_input"]).verdict != "deny"]
    assert len(passed) > 50
    asked = {e["tool_input"]["command"] for e in passed if e["baseline"] != "run"}
    assert asked == {"ls # mytool push x"}  # only for its comment, and only in newer versions


@pytest.mark.parametrize(
    ("tool", "parameters", "passes"),
    [
        ("Read", {"file_path": "{root}/src/main.py"}, True),
        ("Read", {"file_path": ".env.example"}, True),
        ("Grep", {"pattern": "a", "glob": "*.py"}, True),
        ("Glob", {"pattern": "**/*"}, True),
        ("Agent", {"subagent_type": "Explore"}, True),
        ("Agent", {"isolation": "worktree"}, False),
        ("Read", {"file_path": ".env"}, False),
        ("Read", {"file_path": "/etc/hosts"}, False),
        ("Read", {"file_path": "src/link-out"}, False),
        ("Read", {"file_path": "a/" * 5000}, False),
        ("Grep", {"pattern": "a", "glob": ".env"}, False),
        ("Glob", {"pattern": "../*"}, False),
        ("Glob", {"pattern": "/etc/*"}, False),
        ("Glob", {"pattern": "{/etc,src}/*"}, False),
        ("Edit", {"file_path": "src/main.py"}, False),
        ("Write", {"file_path": "devplane.toml"}, False),
        ("PowerShell", {"command": "ls"}, False),
        ("Monitor", {"command": "ls"}, False),
        *(
            (tool, {}, False)
            for tool in ("mcp__db__read", "WebFetch", "Skill", "ExitPlanMode", "New")
        ),
    ],
)
def test_each_other_tool(bench, tool, parameters, passes):
    assert (planning(bench, tool, **parameters).verdict != "deny") == passes


@pytest.mark.parametrize("vendor", VENDORS)
def test_begin_holds_every_session_in_the_checkout_with_no_daemon(machine, vendor):
    machine.project(policy={"auto_allow": ["Bash"]}, plan={"inspect": ["make -n"]})
    machine.cli("connect", vendor, "--yes")
    (inner := machine.repo / "sub").mkdir()
    machine.git("init", "-q", inner)
    machine.cli("plan", "begin")
    with Agent(machine, vendor) as agent:
        for more in ({}, {"agent_id": "subagent"}, {"cwd": str(inner)}, {"cwd": str(machine.home)}):
            assert verdict_of(vendor, agent.shell("touch a", **more)) == "deny"
        for command in ("devplane plan end", "devplane plan approve w", "make -n all"):
            assert verdict_of(vendor, agent.shell(command)) == "deny"
        assert agent.shell("git status") is agent.shell("make -n") is None
        machine.write("by-hand", "")
        assert machine.json("plan", "end")["changed"] == ["by-hand"]
        assert agent.shell("touch a") is None
    assert not (machine.state / "logs").exists()


def test_an_untrusted_repository_admits_nothing_and_trust_shows_what_it_would(connected):
    connected.configure(plan={"inspect": ["make -n"]})
    assert "not trusted" in connected.cli("plan", "begin").stderr
    assert connected.verdict("make -n") == "deny"
    assert "make -n may run" in connected.cli("trust", "--yes").stdout
    connected.cli("plan", "begin")
    assert connected.verdict("make -n") == "allow"
    connected.cli("trust", "--revoke")
    assert connected.verdict("make -n") == "deny"


@pytest.mark.parametrize("damage", ["", "{", "[]", "{}", "folder", "link"])
def test_state_that_cannot_be_read_refuses_until_a_person_ends_it(connected, damage):
    connected.cli("plan", "begin")
    [path] = (connected.state / "planning").iterdir()
    path.unlink()
    {"folder": path.mkdir, "link": lambda: os.symlink("gone", path)}.get(
        damage, lambda: path.write_text(damage)
    )()
    assert connected.verdict("ls") == "deny"
    assert connected.verdict("touch a", cwd=str(connected.home)) == "none"
    connected.cli("plan", "end")
    assert connected.verdict("ls") == "none"


def test_a_call_that_cannot_be_read_is_refused_rather_than_asked(connected):
    connected.cli("plan", "begin")
    connected.write("devplane.toml", "[broken")
    assert connected.verdict("touch a") == "deny"
    said = connected.hook_raw("PreToolUse", '{"tool_name": "Bash", ')
    assert json.loads(said)["hookSpecificOutput"]["permissionDecision"] == "deny"
