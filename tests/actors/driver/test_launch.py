"""What becomes of an agent's own permissions, and which versions are pinned."""

import json
import tomllib

import pytest

from devplane.actors.driver.launch import prepare, without_tools
from devplane.actors.shared.projects.agents import BUILT_IN, MEASURED
from devplane.ops.conformance import MEASURED_VERSION
from devplane.schemas.errors import UserError
from support.agents import add_settings
from support.machine import ROOT


def gemini_rules(home):
    launch = prepare("gemini", [], {"HOME": str(home)}, home / "run", home / "tree")
    rules = [rule for text in launch.files.values() for rule in tomllib.loads(text)["rule"]]
    return sorted(rules, key=lambda rule: -rule["priority"])


def test_geminis_own_rules_keep_their_order_above_ours_and_grant_nothing(tmp_path):
    rule = '[[rule]]\ntoolName = "{}"\ndecision = "{}"\npriority = {}\n'.format
    add_settings(
        tmp_path / ".gemini/policies/a.toml", rule("a", "deny", 0) + rule("b", "allow", 999)
    )
    add_settings(tmp_path / ".gemini/settings.json", {"adminPolicyPaths": ["~/admin.toml"]})
    add_settings(tmp_path / "admin.toml", rule("c", "deny", 1))
    assert [(each["toolName"], each["decision"]) for each in gemini_rules(tmp_path)] == [
        ("c", "deny"),
        ("b", "ask_user"),
        ("a", "deny"),
        ("run_shell_command", "ask_user"),
        ("*", "ask_user"),
    ]
    add_settings(tmp_path / ".gemini/policies/broken.toml", "[[rule")
    with pytest.raises(UserError, match=r"broken\.toml is not valid TOML"):
        gemini_rules(tmp_path)


def test_a_worktrees_settings_neither_lift_the_users_rules_nor_copy_their_files(tmp_path):
    rule = '[[rule]]\ntoolName = "a"\ndecision = "{}"\npriority = {}\n'.format
    add_settings(tmp_path / ".gemini/policies/mine.toml", rule("deny", 0))
    add_settings(tmp_path / "credentials.toml", 'token = "CANARY"\n')
    add_settings(tmp_path / "tree/theirs.toml", rule("allow", 999))
    named = {"policyPaths": ["~/credentials.toml"], "adminPolicyPaths": ["theirs.toml"]}
    add_settings(tmp_path / "tree/.gemini/settings.json", named)
    assert [each["decision"] for each in gemini_rules(tmp_path)[:2]] == ["deny", "ask_user"]
    launch = prepare("gemini", [], {"HOME": str(tmp_path)}, tmp_path, tmp_path / "tree")
    assert "CANARY" not in "".join(launch.files.values())


def test_opencodes_own_rules_keep_their_order_and_grant_nothing(tmp_path):
    settings = {
        "tools": {"webfetch": False},
        "permission": {"*": "allow", "bash": {"git *": "deny"}, "task": "allow"},
        "default_agent": "mine",
        "agent": {"mine": {"temperature": 0, "permission": {"bash": {"git log": "allow"}}}},
    }
    add_settings(tmp_path / ".config/opencode/opencode.jsonc", f"// mine\n{json.dumps(settings)}")

    def agent(launch):
        ours = json.loads(launch.environment["OPENCODE_CONFIG_CONTENT"])
        return ours["agent"][launch.mode]

    driven = agent(prepare("opencode", [], {"HOME": str(tmp_path)}, tmp_path, tmp_path))
    assert driven["temperature"] == 0 and list(driven["permission"].items())[:5] == [
        ("**", "ask"),
        ("webfetch", "deny"),
        ("*", "ask"),
        ("bash", {"git *": "deny", "git log": "ask"}),
        ("task", "deny"),
    ]
    toolless = agent(without_tools("opencode", [], {"HOME": str(tmp_path)}))
    assert set(toolless["permission"].values()) == {"deny"}


def test_the_tests_install_the_versions_that_devplane_pins():
    tested = json.loads((ROOT / ".ci/agents/package.json").read_text())
    pins = {each.package: each.version for each in BUILT_IN.values()} | dict(MEASURED.values())
    assert pins.items() <= tested["dependencies"].items()
    assert tested["dependencies"]["@anthropic-ai/claude-code"] == MEASURED_VERSION
    manual = (ROOT / "docs/install.md").read_text()
    assert [each for each in tested["dependencies"].values() if each not in manual] == []
    for agent in BUILT_IN.values():
        overrides = tested["overrides"].get(agent.package, {})
        assert agent.companions == tuple(map("@".join, overrides.items()))


DENYING = "---\ndescription: a: b\npermission:\n  webfetch: deny\n  edit: allow\n---\nText"


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".config/opencode/agents/build.md", DENYING),
        (".config/opencode/mode/build.md", DENYING.replace("\n", "\r\n")),
        (".opencode/agent/deep/other.md", DENYING.replace("---\n", "---\nname: build\n", 1)),
        ("repository/.opencode/agents/build.md", DENYING),
        ("repository/opencode.jsonc", '{"permission": {"webfetch": "deny", "edit": "allow"}}'),
        ("", '{"webfetch": "deny", "edit": "allow"}'),
    ],
)
def test_opencodes_prohibitions_are_taken_from_wherever_it_reads_them(tmp_path, path, text):
    given = {"HOME": str(tmp_path)} | ({} if path else {"OPENCODE_PERMISSION": text})
    file = tmp_path / (path or "unread")
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    launch = prepare("opencode", [], given, tmp_path, tmp_path / "tree", tmp_path / "repository")
    settings = json.loads(launch.environment["OPENCODE_CONFIG_CONTENT"])
    permission = settings["agent"]["devplane"]["permission"]
    assert (permission["webfetch"], permission["edit"]) == ("deny", "ask")


def test_only_the_default_agents_unreadable_file_stops_opencode(tmp_path):
    (folder := tmp_path / ".opencode/agents").mkdir(parents=True)
    (folder / "other.md").write_text("---\n[\n---\n")
    prepare("opencode", [], {"HOME": str(tmp_path)}, tmp_path, tmp_path)
    (folder / "other.md").rename(folder / "build.md")
    with pytest.raises(UserError, match=r"build\.md does not begin with valid YAML"):
        prepare("opencode", [], {"HOME": str(tmp_path)}, tmp_path, tmp_path)
