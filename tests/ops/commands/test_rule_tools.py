"""`check`, `explain`, `rules import` and `trust`."""

import json
import tomllib

import pytest

from devplane.actors.shared.rules import lint
from devplane.actors.shared.rules.prompts import advise, recorded_call
from devplane.actors.shared.rules.proposing import rule_for
from devplane.hookclient.engine.compile import compile_policy
from devplane.hookclient.situation import Situation


@pytest.mark.parametrize(
    ("verdict", "rule", "advice"),
    [
        ("deny", "Write(src/**)", "write Edit(src/**)"),
        ("deny", "Glob(src/**)", "write Read(src/**)"),
        ("deny", "mcp__db__drop(table:a)", "write mcp__db__drop"),
        ("allow", "*", "must name its tool"),
        ("allow", "mcp__*", "mcp__github__*"),
        ("deny", "Bash(command:rm *)", "write Bash(rm *)"),
        ("deny", "Bash(rm *", "write Bash(rm *)"),
        ("deny", "bash(rm *)", "write Bash(rm *)"),
        ("deny", "WebFetch(https://a.example:80/b)", "write WebFetch(domain:a.example)"),
        ("deny", "Read($HOME/.ssh/**)", "write Read(~/.ssh/**)"),
        ("deny", "Skill(deploy*)", "write Skill(deploy *)"),
        ("allow", "Agent(model:haiku)", "cannot grant"),
    ],
)
def test_a_spelling_that_cannot_work_is_refused_with_the_right_one(verdict, rule, advice):
    [(_, _, why)] = compile_policy({verdict: [rule]})[1]
    assert advice in why


@pytest.mark.parametrize(
    ("lists", "warning"),
    [
        ({"allow": ["Bash(python *)"]}, "any code"),
        ({"allow": ["Bash(.venv/bin/python3.12 *)"]}, "any code"),
        ({"allow": ["Bash(uv run python *)"]}, "any code"),
        ({"allow": ["Bash(git * main)"]}, "before the subcommand"),
        ({"allow": ["Bash(* --version)"]}, "any program"),
        (
            {"deny": ["Bash(git:*)"], "allow": ["Bash(git status)"]},
            "never takes effect: Bash(git:*)",
        ),
        ({"ask": ["Edit(src/**)"], "allow": ["Edit(src/lib/*)"]}, "never takes effect"),
        ({"deny": ["Websearch"]}, "did you mean WebSearch"),
        ({"deny": ["Read(/home/me/.ssh/**)"]}, "Read(//home/me/.ssh/**)"),
        (
            {
                "deny": ["Bash(git push *)"],
                "allow": ["Bash(git log *)", "Bash(python -m pytest *)", "Edit(/src/**)"],
            },
            None,
        ),
    ],
)
def test_warnings(lists, warning):
    found = [text for _, _, text in lint.warnings(lists)]
    assert len(found) == bool(warning) and all(warning in text for text in found)


@pytest.mark.parametrize(
    ("folder", "tool", "subject", "widest"),
    [
        ("{top}/repo", "Grep", "{top}/repo", ["Read(/**)"]),
        ("{top}/repo", "Glob", "", ["Read(/**)"]),
        ("{top}/home", "Glob", "", []),
        ("{top}/home", "Read", "{top}/home/notes/a", ["Read(~/notes/**)"]),
        ("/", "Read", "/usr/share/a", ["Read(//usr/share/**)"]),
        ("{top}/repo", "Bash", "/bin/rm -r a", ["Bash(/bin/rm -r a)"]),
        ("{top}/repo", "Bash", "env rm a", ["Bash(env rm a)"]),
        ("{top}/repo", "Bash", "python3.12 -c pass", ["Bash(python3.12 -c pass)"]),
        ("{top}/repo", "Bash", ".venv/bin/python a.py b", ["Bash(.venv/bin/python a.py *)"]),
        ("{top}/repo", "Bash", "/bin/sh a.sh b", ["Bash(/bin/sh a.sh *)"]),
        ("{top}/repo", "Agent", "*", []),
        ("{top}/repo", "Skill", "", []),
        ("{top}/repo", "mcp__a__b c", "", []),
    ],
)
def test_advice_is_never_much_wider_than_the_call(
    tmp_path, monkeypatch, folder, tool, subject, widest
):
    top = tmp_path.resolve()
    (top / "repo/.git").mkdir(parents=True)
    (top / "home").mkdir()
    monkeypatch.setenv("HOME", f"{top}/home")
    situation = Situation(folder.format(top=top), f"{top}/state", claude=f"{top}/claude")
    advice = advise([recorded_call(tool, subject.format(top=top))], situation)
    assert (advice.wider_rules or advice.rules) == widest


def test_explain_shows_each_part(machine):
    machine.project(policy={"never_auto": ["Bash(rm *)"], "auto_allow": ["Bash(make *)"]})

    def parts(command):
        return [
            (p["text"], p["verdict"], p["rule"]) for p in machine.json("explain", command)["parts"]
        ]

    expected = [
        ("make a", "allow", "Bash(make *)"),
        ("tail", "allow", None),
        ("other", "none", None),
    ]
    assert parts("make a | tail; other") == expected
    assert parts("make a | tail; other && rm b") == [*expected, ("rm b", "deny", "Bash(rm *)")]
    assert (
        machine.json("explain", "--tool", "Read", "--input", '{"file_path": "~/.devplane/token"}')[
            "verdict"
        ]
        == "deny"
    )
    machine.cli("explain", "--tool", "Read", "--input", "[]", code=2)
    assert not (machine.state / "pending-decisions.jsonl").exists()


def test_explain_tells_no_rules_from_rules_not_in_force(machine):
    assert "there are no rules" in machine.json("explain", "make")["reason"]
    machine.write("devplane.toml", "[policy")
    assert "not in force" in machine.json("explain", "make")["reason"]
    machine.configure(policy={"auto_allow": ["Bash(make)"]})
    answer = machine.json("explain", "make")
    assert answer["verdict"] == "none" and "devplane trust" in answer["reason"]


def test_replay_proposes_narrow_grants_that_really_remove_prompts(connected):
    connected.project(policy={"always_ask": ["Bash(make ship)"]})
    commands = [
        "npm test -- a",
        "npm test | tail",
        "CI=1 npm test",
        "python3 -m pytest -q",
        "python3 -m pytest a",
        "ls",
    ]
    for command in commands + ["rm -rf a", "python3 -c 'x'", "make ship", "git push"] * 4:
        connected.hook("PreToolUse", "Bash", {"command": command})
    connected.hook("PreToolUse", "Write", {"file_path": str(connected.repo / "src/a/b.py")})
    report = connected.json("explain", "--replay")
    proposed = {each["rules"][0]: each["prompts_removed"] for each in report["proposals"]}
    assert proposed == {"Bash(npm test *)": 3, "Bash(python3 -m pytest *)": 2, "Edit(/src/**)": 1}
    connected.configure(policy={"always_ask": ["Bash(make ship)"], "auto_allow": list(proposed)})
    after = connected.json("explain", "--replay")
    assert (after["prompts"], after["proposals"], len(after["changed"])) == (
        report["prompts"] - 6,
        [],
        6,
    )
    assert "none → allow" in connected.cli("explain", "--replay").stdout


def test_replay_for_driven_work_leaves_out_what_runs_and_every_open_door(connected):
    connected.project()
    doors = ["sed -i s/a/b/ /etc/x", "find / -name a", "mytool --token ghp_" + "a1B2" * 9]
    for command in ["mkdir a", "mytool list | sed s/a/b/", *doors]:
        connected.hook("PreToolUse", "Bash", {"command": command})
    report = connected.json("explain", "--replay", "--accept-edits")
    assert report["prompts"] == 4
    assert report["proposals"] == [{"rules": ["Bash(mytool list *)"], "prompts_removed": 1}]


@pytest.mark.parametrize(
    "command",
    [
        *("sed p a", "awk NF a", "find src", "tar xf a", "sqlite3 db", "psql db", "watch ls"),
        *("cp a b", "tee a", "sort a", "rg a", "python3", "bash", "npx a", "npm install a"),
        *("git rebase main", "git config a.b", "git log", "go run .", "cargo run", "gh api a"),
        *("nix develop", "uv run python", "uv run sed p", "bin/rails runner a", "A=1 mytool a"),
    ],
)
def test_no_open_door_is_proposed(command):
    assert rule_for(command) == ""


def test_a_runner_of_several_targets_is_proposed_without_a_wildcard():
    assert rule_for("make lint 2>&1") == "Bash(make lint)"


@pytest.mark.parametrize("command", ["$PYTHON -m pytest", 'eval "$(pyenv init -)"', "git $VERB"])
def test_advice_blames_no_prohibition_that_only_might_apply(machine, command):
    machine.project(policy={"never_auto": ["Bash(rm -rf *)"], "always_ask": ["Bash(git push *)"]})
    situation = Situation(str(machine.repo), str(machine.state))
    note = advise([recorded_call("Bash", command)], situation).note
    assert "write the command out" in note and "Bash(" not in note
    assert "Bash(git push *)" in advise([recorded_call("Bash", "git push")], situation).note


def test_explain_says_what_driven_work_would_do(machine):
    machine.project()
    answer = machine.json("explain", "mkdir a")
    assert (answer["verdict"], answer["driven"]) == ("none", "wait")
    assert machine.json("explain", "--accept-edits", "--tool", "Write", "a")["driven"] == "run"
    assert "would be denied: the stash" in machine.cli("explain", "git stash").stdout


def test_explain_tells_a_refusal_for_want_of_a_person_from_a_denial(machine):
    machine.project(policy={"always_ask": ["Bash(git push *)"]})
    said = machine.cli("explain", "--unattended", "git push origin main").stdout
    assert said.endswith("it would be refused, since nobody is there to ask.\n")
    assert said.count("git push origin main") == 1
    assert "be denied: the stash" in machine.cli("explain", "--unattended", "git stash").stdout


def imported(machine, path, permissions):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\ufeff// mine\r\n" + json.dumps({"permissions": permissions}))
    done = machine.cli("rules", "import", path)
    machine.write("devplane.toml", done.stdout)
    assert machine.json("check")["ok"]
    return tomllib.loads(done.stdout)["policy"], done.stderr


def test_import_mends_prohibitions_and_leaves_out_grants_that_never_worked(machine):
    odd = 'Bash(echo "é\\\\"\n\x1b)'
    permissions = {
        "deny": ["Write(a/**)", "Read(../b)", 7],
        "allow": ["Write(c/**)", odd, "Edit(/d)"],
    }
    policy, said = imported(machine, machine.repo / ".claude/settings.json", permissions)
    assert policy == {
        "never_auto": ["Edit(a/**)"],
        "always_ask": [],
        "auto_allow": [odd, "Edit(/d)"],
    }
    assert [line.split()[0] for line in said.splitlines()] == ["respelled:", "left", "left", "left"]


def test_import_keeps_the_meaning_of_anchors(machine):
    rules = {"deny": ["Read(/a)", "Read(//b)", "Read(~/c)", "Read(d)"]}
    assert imported(machine, machine.settings, rules)[0]["never_auto"] == [
        "Read(~/.claude/a)",
        *rules["deny"][1:],
    ]
    assert (
        imported(machine, machine.repo / "web/.claude/settings.json", rules)[0]["never_auto"][0]
        == "Read(/web/a)"
    )


def test_import_drops_no_rule_that_is_respelled_as_another_was_written(machine):
    rules = {"deny": ["Read(/a)", "Read(/web/a)", "Write(b)", "Edit(b)"]}
    policy, _ = imported(machine, machine.repo / "web/.claude/settings.json", rules)
    assert policy["never_auto"] == ["Read(/web/a)", "Read(/web/web/a)", "Edit(b)"]


def test_import_follows_a_settings_folder_that_is_linked_from_another_repository(machine):
    (shared := machine.top / "dotfiles/claude").mkdir(parents=True)
    machine.git("init", "-q", shared.parent)
    (machine.repo / ".claude").symlink_to(shared)
    policy, _ = imported(machine, machine.repo / ".claude/settings.json", {"deny": ["Read(/a)"]})
    assert policy["never_auto"] == ["Read(/a)"]


def test_trust_lists_everything_that_would_take_effect(machine):
    machine.configure(
        gates={"check": ["make GATE"]},
        workspace={"setup": "make SETUP"},
        policy={"auto_allow": ["Bash(node *)"]},
    )
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": "HOOK\x1b[2J"}]}]}
    machine.write(".claude/settings.json", json.dumps({"hooks": hooks, "disableAllHooks": True}))
    servers = {
        "loose": {"command": "npx", "args": ["-y", "a@latest"]},
        "fixed": {"command": "npx", "args": ["a@1.2.3"]},
    }
    machine.write(".mcp.json", json.dumps({"mcpServers": servers}))
    machine.write(
        ".claude/skills/ship/SKILL.md",
        "---\r\nname: ship\r\nallowed-tools:\r\n  - Bash(ship *)\r\n---\r\n",
    )
    machine.write(
        ".claude/skills/read/SKILL.md", "---\nallowed-tools: Read\n---\nallowed-tools: Bash"
    )
    machine.write(".claude/settings.local.json", "{ broken")
    shown = machine.cli("trust", "--dry-run").stdout
    for text in (
        "make GATE",
        "make SETUP",
        "Bash(node *)",
        r"SessionStart: HOOK\x1b",
        "disableAllHooks",
        "a@latest (unpinned)",
        "a@1.2.3\n",
        "Bash(ship *)",
        "could not be read",
    ):
        assert text in shown
    assert "skills/read" not in shown
    assert "--yes" in machine.cli("trust", code=1).stderr
    assert not machine.json("check")["trusted"]


def test_doctor_says_when_claude_code_is_newer_than_was_measured(machine):
    (versions := machine.top / "versions").mkdir()
    machine.env["PATH"] = f"{machine.top}:{machine.env['PATH']}"
    for version, expected in (("2.1.9", 0), ("2.10.0", 1)):
        (versions / version).touch(0o755)
        (machine.top / "claude").unlink(missing_ok=True)
        (machine.top / "claude").symlink_to(versions / version)
        assert len(machine.json("doctor", code=1)["notes"]) == expected


def test_conformance_refuses_without_a_seal(machine):
    assert "bubblewrap" in machine.cli("conformance", env={"PATH": str(machine.top)}, code=1).stderr


def test_a_five_megabyte_write_is_decided_normally(connected):
    connected.project(policy={"never_auto": ["Edit(b)"], "auto_allow": ["Edit(a)"]})
    writes = [{"content": 'x\n"é' * 1_250_000, "file_path": name} for name in "ab"]
    assert [connected.verdict(tool="Write", tool_input=each) for each in writes] == [
        "allow",
        "deny",
    ]


def test_check_names_a_host_in_the_machines_file_that_would_stop_work(machine):
    machine.state.mkdir(mode=0o700, exist_ok=True)
    (machine.state / "policy.toml").write_text('[sandbox]\nhosts = ["https://a.example/b"]\n')
    machine.write("devplane.toml", "")
    [error] = machine.json("check", code=1)["errors"]
    assert "sandbox.hosts" in error["message"]
