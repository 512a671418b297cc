"""Which rule files apply where, and what happens when one is broken."""

import json
import os
import shutil

import pytest

from support.machine import toml

POLICY = {"never_auto": ["Bash(rm *)", "Edit(/locked/**)"], "auto_allow": ["Bash(make *)"]}


def test_an_untrusted_repository_prohibits_but_does_not_grant(connected):
    connected.configure(policy=POLICY)
    assert (connected.verdict("rm x"), connected.verdict("make")) == ("deny", "none")
    connected.cli("trust", "--yes")
    assert connected.verdict("make") == "allow"
    connected.cli("trust", "--revoke")
    assert connected.verdict("make") == "none"


def test_an_edit_takes_effect_on_the_next_call_even_with_the_same_size_and_time(connected):
    path = connected.write("devplane.toml", toml(policy={"never_auto": ["Bash(aa)"]}))
    before = path.stat()
    assert connected.verdict("aa") == "deny"
    connected.configure(policy={"never_auto": ["Bash(bb)"]})
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (connected.verdict("aa"), connected.verdict("bb")) == ("none", "deny")


def test_machine_and_project_rules_combine_as_deny_ask_allow(connected):
    connected.project(
        policy={
            "never_auto": ["Bash(a)"],
            "always_ask": ["Bash(b)"],
            "auto_allow": ["Bash(c)", "Bash(d)"],
        }
    )
    machine_rules = {"never_auto": ["Bash(c)"], "always_ask": ["Bash(d)"], "auto_allow": ["Bash"]}
    (connected.state / "policy.toml").write_text(toml(policy=machine_rules))
    assert [connected.verdict(name) for name in "abcde"] == ["deny", "ask", "deny", "ask", "allow"]


def test_a_broken_file_keeps_its_last_good_rules_without_the_cache(connected):
    connected.project(policy=POLICY)
    assert connected.verdict("rm x") == "deny"
    connected.write("devplane.toml", "[policy\n")
    shutil.rmtree(connected.state / "cache")
    first = json.loads(
        connected.hook_raw("PreToolUse", connected.payload("PreToolUse", "Bash", {"command": "ls"}))
    )
    assert "devplane.toml:1" in first["systemMessage"]
    assert [connected.verdict(c) for c in ("rm x", "make", "ls")] == ["deny", "allow", "none"]


def test_with_no_good_version_every_call_asks_and_says_why(connected):
    connected.write("devplane.toml", '[policy]\nnever_atuo = ["Bash(rm *)"]')
    answer = connected.hook("PreToolUse", "Bash", {"command": "ls"})
    assert answer["permissionDecision"] == "ask"
    assert "devplane.toml:2: unknown key policy.never_atuo" in answer["permissionDecisionReason"]


def test_an_unworkable_rule_is_reported_and_the_rest_apply(connected):
    connected.configure(policy={"never_auto": ["Write(x)", "Bash(rm *)"]})
    said = json.loads(
        connected.hook_raw(
            "PreToolUse", connected.payload("PreToolUse", "Bash", {"command": "rm x"})
        )
    )
    assert said["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert "write Edit(x)" in said["systemMessage"]
    assert connected.verdict("echo > x") == "deny"


def test_a_prohibition_that_cannot_be_read_makes_the_other_files_grants_ask(connected):
    connected.configure(policy={"never_auto": ["git push"]})
    (connected.state / "policy.toml").write_text('[policy]\nauto_allow = ["Bash(git *)"]\n')
    assert connected.verdict("git push") == "ask"


def test_a_damaged_cache_is_rebuilt(connected):
    connected.configure(policy={"never_auto": ["Bash(rm *)"]})
    connected.verdict("ls")
    for path in (connected.state / "cache/rules").iterdir():
        path.write_bytes(path.read_bytes().replace(b"\x02rm", b"\x02xx"))
    assert connected.verdict("rm x") == "deny"


def test_a_worktree_is_judged_by_its_owners_rules_anchored_at_itself(connected):
    connected.project(policy=POLICY)
    worktree = connected.top / "elsewhere"
    connected.git("worktree", "add", "-q", worktree)
    (worktree / "devplane.toml").write_text(toml(policy={"auto_allow": ["Bash"]}))
    here = {"cwd": str(worktree)}
    assert [connected.verdict(c, **here) for c in ("rm x", "make", "other")] == [
        "deny",
        "allow",
        "none",
    ]
    assert connected.verdict(f"touch {worktree}/locked/a", **here) == "deny"


def test_a_folder_that_only_claims_to_be_a_worktree_inherits_no_trust(connected):
    connected.project(policy=POLICY)
    connected.git("worktree", "add", "-q", connected.top / "real")
    shutil.copytree(connected.top / "real", impostor := connected.top / "impostor")
    assert [connected.verdict(c, cwd=str(impostor)) for c in ("rm x", "make")] == ["deny", "none"]
    assert "does not list it" in connected.cli("work", "start", "x", cwd=impostor, code=1).stderr


def test_rules_are_not_shed_by_moving_or_by_nesting_a_repository(connected):
    connected.project(policy=POLICY)
    connected.git("init", "-q", "nested")
    assert connected.verdict("rm x", cwd=str(connected.repo / "nested")) == "deny"
    session = {"CLAUDE_PROJECT_DIR": str(connected.repo)}
    assert connected.verdict("rm x", cwd=str(connected.home), env=session) == "deny"
    assert connected.verdict("rm x", cwd=str(connected.home)) == "none"


def test_a_grant_never_overrides_the_users_own_ask_rules(connected):
    connected.project(policy={"auto_allow": ["Bash"]})
    settings = json.loads(connected.settings.read_text())
    connected.settings.write_text(
        json.dumps(settings | {"permissions": {"ask": ["Bash(git push *)"]}})
    )
    connected.write(
        ".claude/settings.local.json", json.dumps({"permissions": {"ask": ["Bash(make deploy)"]}})
    )
    assert [connected.verdict(c) for c in ("git push", "make deploy", "make")] == [
        "none",
        "none",
        "allow",
    ]
    connected.write(".claude/settings.local.json", "{ broken")
    assert connected.verdict("make") == "none"


@pytest.mark.parametrize("daemon", ["start", "stop"])
def test_claudes_own_rules_hold_a_grant_back_from_a_relative_folder(connected, daemon):
    connected.project(policy={"auto_allow": ["Bash(make *)"]})
    connected.write("own/settings.json", '{"permissions": {"ask": ["Bash(make deploy)"]}}')
    connected.cli(daemon)
    env = {"CLAUDE_CONFIG_DIR": "own"}
    assert connected.verdict("make test", env=env) == "allow"
    assert connected.verdict("make deploy", env=env) == "none"


def test_dotfiles_in_a_linked_home_do_not_hide_the_rules_of_a_folder_outside_git(connected):
    connected.git("init", "-q", connected.home)
    (link := connected.top / "linked").symlink_to(connected.home)
    (link / "notes").mkdir()
    (link / "notes/devplane.toml").write_text(toml(policy=POLICY))
    assert connected.verdict("rm x", cwd=str(link / "notes"), env={"HOME": str(link)}) == "deny"


def test_a_decision_keeps_the_file_that_held_its_rule_at_the_time(connected):
    machine_file, rules = connected.state / "policy.toml", {"never_auto": ["Bash(rm *)"]}
    machine_file.write_text('[policy]\nalways_ask = ["Read(a)"]\n')
    connected.configure(policy=rules)
    assert [connected.verdict(each) for each in ("rm x", "cat a", "ls")] == ["deny", "ask", "none"]
    connected.configure(policy={})
    machine_file.write_text('[policy]\nnever_auto = ["Bash(rm *)"]\n')
    files = [row["rule_file"] for row in connected.json("audit")]
    assert files == [None, str(machine_file), str(connected.repo / "devplane.toml")]
