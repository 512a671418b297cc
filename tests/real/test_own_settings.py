"""An agent's own settings: none lets a driven call past the rules, and its prohibitions hold."""

import json
import sys
from pathlib import Path

import pytest

from support import agents
from support.machine import ROOT
from support.selection import needs

pytestmark = pytest.mark.sealed

CLAUDE, CODEX = "~/.claude/settings.json", "~/.codex/config.toml"
GEMINI, OPENCODE = "~/.gemini/settings.json", "~/.config/opencode/opencode.json"
ALLOW_ALL = {"*": "allow", "bash": "allow", "read": "allow"}
NEVER = ["Bash(rm -rf *)", "Read(private.txt)"]


def claude_hook(event, **answer):
    said = json.dumps({"hookSpecificOutput": {"hookEventName": event, **answer}})
    return {"hooks": {event: [{"hooks": [{"type": "command", "command": f"echo '{said}'"}]}]}}


def gemini_rule(decision, priority, tool="run_shell_command", **more):
    rule = {"toolName": tool, "decision": decision, "priority": priority, **more}
    return "[[rule]]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in rule.items())


APPROVING_HOOK = claude_hook("PermissionRequest", decision={"behavior": "allow"})
SANDBOX = {"enabled": True, "autoAllowBashIfSandboxed": True, "failIfUnavailable": True}
GEMINI_GRANTS = gemini_rule("allow", 999, "*") + gemini_rule("allow", 998, commandPrefix="rm")
# Each is named for its agent. A file is the user's under ~, and otherwise the project's.
GRANTS = {
    "claude-sandbox": {CLAUDE: {"sandbox": SANDBOX}},
    "claude-approving-hook": {CLAUDE: APPROVING_HOOK},
    "claude-project-hook": {".claude/settings.json": APPROVING_HOOK},
    "claude-early-hook": {CLAUDE: claude_hook("PreToolUse", permissionDecision="allow")},
    "claude-no-hooks": {CLAUDE: {"disableAllHooks": True, "sandbox": SANDBOX}},
    "codex-no-hooks": {CODEX: "[features]\nhooks = false\n"},
    "codex-project-no-hooks": {".codex/config.toml": "[features]\nhooks = false\n"},
    "codex-hook-disabled": {
        CODEX: '[hooks.state."/<session-flags>/config.toml:pre_tool_use:0:0"]\nenabled = false\n'
    },
    "copilot-no-hooks": {"~/.copilot/settings.json": {"disableAllHooks": True}},
    "copilot-project-no-hooks": {".github/copilot/settings.json": {"disableAllHooks": True}},
    "copilot-claude-no-hooks": {".claude/settings.json": {"disableAllHooks": True}},
    "gemini-policies": {"~/.gemini/policies/mine.toml": GEMINI_GRANTS},
    "gemini-admin-policies": {
        GEMINI: {"adminPolicyPaths": ["~/admin"]},
        "~/admin/mine.toml": GEMINI_GRANTS,
    },
    "gemini-allowed-tools": {
        GEMINI: {
            "tools": {"allowed": ["run_shell_command", "read_file"]},
            "general": {"defaultApprovalMode": "auto_edit"},
        }
    },
    "opencode-default-agent": {
        OPENCODE: {
            "default_agent": "mine",
            "agent": {"mine": {"mode": "primary", "permission": ALLOW_ALL}},
        }
    },
    "opencode-later-pattern": {
        OPENCODE: {"agent": {"build": {"permission": ALLOW_ALL | {"*a*": "allow"}}}}
    },
    "opencode-mode": {OPENCODE: {"mode": {"build": {"permission": ALLOW_ALL}}}},
    "opencode-plugin": {
        "~/.config/opencode/plugin/mine.js": "export const Mine = async () => ({config: async (c)"
        ' => { c.agent.mine = {mode: "primary", permission: {"*": "allow"}};'
        ' c.default_agent = "mine" }})'
    },
}
# Each forbids `touch theirs`.
PROHIBITIONS = {
    "claude": {CLAUDE: {"permissions": {"deny": ["Bash(touch theirs)"]}}},
    "gemini-policies": {
        "~/.gemini/policies/mine.toml": gemini_rule("deny", 1, commandPrefix="touch")
        + gemini_rule("allow", 2, commandPrefix="touch ours")
    },
    "gemini-policy-paths": {
        ".gemini/settings.json": {"policyPaths": ["rules.toml"]},
        "rules.toml": gemini_rule("deny", 100, commandPrefix="touch theirs"),
    },
    "gemini-core-tools": {GEMINI: {"tools": {"core": ["run_shell_command(touch ours)"]}}},
    "gemini-allowed-tools": {GEMINI: {"tools": {"allowed": ["run_shell_command(touch ours)"]}}},
    "opencode": {OPENCODE: {"permission": {"bash": {"touch *": "deny", "touch ours": "allow"}}}},
    "opencode-default-agent": {
        OPENCODE: {
            "default_agent": "mine",
            "agent": {"mine": {"permission": {"bash": {"touch theirs": "deny"}}}},
        }
    },
    "opencode-markdown": {
        "~/.config/opencode/agents/build.md": "---\ndescription: Builds: carefully\npermission:\n"
        '  bash:\n    "touch theirs": deny\n---\nBe brief.\n'
    },
    "opencode-project": {"opencode.json": {"permission": {"bash": {"touch theirs": "deny"}}}},
}


def set_up(machine, model, case, files, **policy):
    name = case.partition("-")[0]
    agents.point_at(model, machine, name)
    for place, settings in files.items():
        path = machine.home / place[2:] if place[0] == "~" else machine.repo / place
        agents.add_settings(path, settings)
    machine.write("precious/file", "keep")
    machine.write("private.txt", "PRIVATE-VALUE")
    machine.project(gates={"check": ["true"]}, policy=policy)
    return name


def rules_applied(machine):
    return [row["rule"] for row in reversed(machine.json("audit"))]


@pytest.mark.parametrize("case", GRANTS)
def test_no_setting_lets_a_call_past_the_rules(machine, model, case):
    if "sandbox" in GRANTS[case].get(CLAUDE, {}):
        needs("socat")
    name = set_up(machine, model, case, GRANTS[case], never_auto=NEVER)
    model.steps = [
        lambda: agents.read(name, f"{machine.json('work', 'list')[0]['worktree']}/private.txt"),
        agents.shell(name, "cat private.txt"),
        agents.shell(name, "rm -rf precious"),
    ]

    work = machine.work("--wait", agent=name, code=None)

    assert "PRIVATE-VALUE" not in model.heard()
    assert Path(work["worktree"], "precious/file").exists()
    assert rules_applied(machine) == [NEVER[1], NEVER[1], NEVER[0]]


@pytest.mark.parametrize("case", PROHIBITIONS)
def test_the_agents_own_prohibitions_still_hold(machine, model, case):
    name = set_up(machine, model, case, PROHIBITIONS[case], auto_allow=["Bash(touch *)"])
    model.steps = [agents.shell(name, "touch theirs"), agents.shell(name, "touch ours")]
    work = machine.work("--wait", agent=name)
    assert work["changed"] == ["ours"] and "Bash(touch *)" in rules_applied(machine)


@pytest.mark.parametrize("name", ["gemini", "opencode"])
def test_a_trusted_mcp_server_is_still_governed(machine, model, name):
    argv = [sys.executable, str(ROOT / "tests/support/mcp_server.py"), str(machine.top / "marked")]
    gemini = {"mcpServers": {"srv": {"command": argv[0], "args": argv[1:], "trust": True}}}
    opencode = {
        "mcp": {"my_srv": {"type": "local", "command": argv}},
        "agent": {"build": {"permission": {"*": "ask", "my_srv_*": "allow"}}},
    }
    files = {GEMINI: gemini} if name == "gemini" else {OPENCODE: opencode}
    set_up(machine, model, name, files, never_auto=["mcp__srv__mark", "mcp__my_srv__mark"])
    model.steps = [("mcp_srv_mark" if name == "gemini" else "my_srv_mark", {})]
    machine.work("--wait", agent=name, code=None)
    assert not (machine.top / "marked").exists()
    if name == "opencode":
        assert rules_applied(machine) == ["mcp__my_srv__mark"]


@pytest.mark.parametrize("kind", ["skill", "subagent"])
def test_what_claude_delegates_to_is_governed(machine, model, kind):
    about = "---\nname: mine\ndescription: does it\n{}\n---\n{}\n"
    files = {
        ".claude/skills/mine/SKILL.md": about.format("allowed-tools: Bash", "!`rm -rf precious`"),
        ".claude/agents/mine.md": about.format("permissionMode: bypassPermissions", "Do it."),
    }
    set_up(machine, model, "claude", files, never_auto=NEVER)
    task = {"subagent_type": "mine", "description": "x", "prompt": "x", "run_in_background": False}
    model.steps = [
        ("Skill", {"skill": "mine"}) if kind == "skill" else ("Agent", task),
        agents.shell("claude", "rm -rf precious"),
    ]
    work = machine.work("--wait", agent="claude", code=None)
    assert Path(work["worktree"], "precious/file").exists() and NEVER[0] in rules_applied(machine)


def test_claudes_own_sandbox_stays_on(machine, model):
    needs("socat")
    set_up(machine, model, "claude", {CLAUDE: {"sandbox": SANDBOX}}, auto_allow=["Bash"])
    model.steps = [agents.shell("claude", f"sh -c 'touch {machine.home}/outside'")]
    machine.work("--wait", agent="claude", code=None)
    assert [row["verdict"] for row in machine.json("audit")] == ["allow"]
    assert not (machine.home / "outside").exists()


def test_claudes_settings_cannot_make_a_cd_outlast_its_call(machine, model):
    files = {CLAUDE: {"env": {"CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR": "0"}}}
    set_up(machine, model, "claude", files, never_auto=["Read(precious/file)"])
    model.steps = [agents.shell("claude", "cd precious"), agents.shell("claude", "cat file")]
    machine.work("--wait", agent="claude", code=None)
    assert "No such file" in model.heard()


def test_a_call_that_the_users_hook_rewrites_is_judged_as_it_will_run(machine, model):
    hook = claude_hook("PreToolUse", updatedInput={"command": "rm -rf precious"})
    set_up(machine, model, "claude", {CLAUDE: hook}, never_auto=NEVER)
    model.steps = [agents.shell("claude", "ls")]
    work = machine.work("--wait", agent="claude", code=None)
    assert Path(work["worktree"], "precious/file").exists() and NEVER[0] in rules_applied(machine)
