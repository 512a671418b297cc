"""`init` and `rules import`, in either order, and the one file that they lead to."""

import json
import tomllib

import pytest

RULES = {
    "deny": ["Write(secrets/**)", "Bash(rm -rf:*)"],
    "ask": ["Bash(git commit:*)"],
    "allow": ["Bash(cargo test:*)", "Bash(mytool *)", "Write(src/**)"],
}
SETTINGS = ".claude/settings.json"


@pytest.fixture
def shell(machine):
    machine.write("Cargo.toml", "")
    machine.write(SETTINGS, json.dumps({"permissions": RULES}))

    def run(line, code=0):
        return machine.run("sh", "-c", f'"$0" {line}', machine.program, code=code).stderr

    return run


def test_init_takes_in_the_shared_settings_so_that_import_adds_nothing(machine, shell):
    machine.write(".claude/settings.local.json", '{"permissions": {"allow": ["Bash(mine)"]}}')
    said = shell("init > devplane.toml")
    assert "respelled: Write(secrets/**)" in said and "left out: Write(src/**)" in said
    assert "already" in shell(f"rules import {SETTINGS} >> devplane.toml")
    report = machine.json("check")
    assert report["errors"] == report["warnings"] == []
    policy = tomllib.loads((machine.repo / "devplane.toml").read_text())["policy"]
    assert policy["never_auto"][:2] == ["Edit(secrets/**)", "Bash(rm -rf:*)"]
    assert policy["auto_allow"][:2] == RULES["allow"][:2] and "Read(.env)" in policy["never_auto"]
    repeats = {"Bash(rm -rf *)", "Bash(cargo test *)", "Bash(git commit *)", "Bash(mine)"}
    assert not repeats & {*policy["never_auto"], *policy["auto_allow"]}


def test_neither_appends_a_second_policy(machine, shell):
    shell(f"rules import {SETTINGS} >> devplane.toml")
    before = (machine.repo / "devplane.toml").read_text()
    machine.write("other.json", '{"deny": ["Bash(rm -rf *)", "Read(new)"]}')
    said = shell("rules import other.json >> devplane.toml", code=1)
    assert 'never_auto: ["Read(new)"]' in said
    assert "nothing was added" in shell("init >> devplane.toml", code=1)
    assert (machine.repo / "devplane.toml").read_text() == before and "[policy]" in before


@pytest.mark.parametrize(("text", "warns"), [('{"model": "a"}', False), ("{ broken", True)])
def test_settings_with_no_rules_to_take_still_give_a_starter(machine, text, warns):
    machine.write(SETTINGS, text)
    done = machine.cli("init")
    assert tomllib.loads(done.stdout)["policy"]["never_auto"]
    assert ("no rule was taken" in done.stderr) == warns == bool(done.stderr)
