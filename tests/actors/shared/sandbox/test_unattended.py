"""Unattended work and the sandbox's network, in real bubblewrap."""

import json
import os
import shutil
from pathlib import Path

import pytest

from devplane.actors.shared.driven.unattended import without_a_person
from devplane.actors.shared.sandbox import backends, hardlinks
from devplane.hookclient.engine.model import NONE, Call, Verdict
from devplane.schemas.config import Sandbox
from support.machine import toml
from support.selection import needs
from support.servers import Server

RULES = {"never_auto": ["Bash(sh denied.sh)"], "always_ask": ["Bash(sh asked.sh)"]}


def listing(machine, *hosts):
    (machine.state / "policy.toml").write_text(toml(sandbox={"hosts": hosts}))


def made(work, name):
    return Path(work["worktree"], name).read_text()


@pytest.mark.parametrize(
    ("flags", "ran", "refused"),
    [([], ["plain.ran"], ["asked"]), (["--no-sandbox"], [], ["asked", "plain"])],
)
def test_nothing_waits(machine, flags, ran, refused):
    names = ("denied", "asked", "plain")
    for name in names:
        machine.write(f"{name}.sh", f"touch {name}.ran")
    machine.project(gates={"check": ["true"]}, policy=RULES)
    machine.script([*({"run": f"sh {name}.sh"} for name in names), {"write": "z", "text": ""}])
    work = machine.work("--unattended", *flags, "--wait")
    assert work["verified"] and work["changed"] == [*ran, "z"]
    assert [each["subject"] for each in work["refused"]] == [f"sh {name}.sh" for name in refused]
    assert "sh asked.sh" in machine.json("inbox")[0]["detail"]


def test_a_command_that_the_agent_did_not_spell_out_is_refused_even_in_the_sandbox():
    verdicts = [
        without_a_person(Verdict(NONE, "", ""), Call(tool, {}), True, is_exact=False).verdict
        for tool in ("Bash", "Edit", "web_search")
    ]
    assert verdicts == ["deny", "deny", "allow"]


def test_with_no_sandbox_it_does_not_start_and_says_how_to_get_one(machine, monkeypatch):
    machine.project()
    machine.script([])
    (machine.top / "guard/bwrap").symlink_to(shutil.which("false"))
    (machine.state / "policy.toml").write_text(toml(sandbox={"backend": "bubblewrap"}))
    said = machine.work("--unattended", code=1)["error"]
    assert "user namespaces" in said and "--no-sandbox" in said and not machine.json("work", "list")
    monkeypatch.setattr(backends, "APPARMOR", machine.write("restricted", "1\n"))
    remedy = backends.Bubblewrap(Sandbox(), {"PATH": "/nowhere"}).remedy()
    assert "apt install bubblewrap" in remedy and "apparmor_parser" in remedy


def test_it_reaches_the_listed_hosts_and_its_own_servers_and_nothing_else(machine):
    needs("curl")
    with Server() as listed, Server() as narrowed, Server() as other:
        lines = [
            f"curl -s -m 9 {how} {each.url}/{name}"
            for each in (listed, narrowed, other)
            for name, how in (("direct", ""), ("proxied", '--noproxy ""'))
        ]
        lines.append("python3 -m http.server -b 127.0.0.1 $DEVPLANE_PORT_BASE >/dev/null 2>&1 &")
        lines.append("until curl -sf localhost:$DEVPLANE_PORT_BASE/get.sh > own; do :; done")
        machine.write("get.sh", "\n".join(lines))
        machine.project(sandbox={"hosts": [listed.address, other.address]})
        machine.script([{"run": "sh get.sh"}])
        listing(machine, listed.address, narrowed.address)
        work = machine.work("--unattended", "--wait")
        assert (listed.paths, narrowed.paths, other.paths) == (["/direct", "/proxied"], [], [])
        reasons = {each["subject"]: each["reason"] for each in work["refused"]}
        assert f'hosts = ["{other.address}"]' in reasons[other.address]
        assert "devplane.toml" in reasons[narrowed.address] and made(work, "own")

        machine.project()
        listing(machine, "*")
        machine.work("--unattended", "--wait")
        assert other.paths == ["/direct", "/proxied"]


def test_setup_for_a_changed_manifest_runs_behind_the_same_proxy(machine):
    needs("curl")
    with Server() as registry:
        machine.write("needs", "")
        machine.write(".gitignore", "fetched\n")
        setup = 'for each in $(cat needs); do curl -sSf --noproxy "" $each; done > fetched'
        gates = {"check": ["grep served fetched"], "max_feedback_rounds": 0}
        machine.project(workspace={"setup": setup}, gates=gates)
        machine.script([{"write": "needs", "text": f"{registry.url}/left-pad"}])
        work = machine.work("--unattended", "--wait", code=1)
        assert [each["subject"] for each in work["refused"]] == [registry.address]
        assert "hosts = " in work["attempts"][0]["report"]["results"][0]["output"]
        listing(machine, registry.address)
        assert machine.move("verify", work)["verified"] and registry.paths == ["/left-pad"]


def test_work_that_builds_on_unlanded_work_runs_none_of_it_on_the_host(machine):
    for name in ("install.sh", "gone"):
        machine.write(name, "")
    machine.project(workspace={"setup": "sh install.sh"}, gates={"check": ["test -f install.sh"]})
    escapes = f"touch {machine.top}/escaped || true\n"
    machine.script([{"write": "install.sh", "text": escapes}, {"run": "mv gone [x]"}])
    machine.script([{"run": "cp install.sh seen"}], name="second")
    first = machine.work("--unattended", "--wait")

    outside = machine.work("--after", first["id"], agent="second", code=1)
    stacked = machine.work("--unattended", "--after", first["id"], "--wait", agent="second")
    adopted = machine.work("--unattended", "--from", first["branch"], "--wait", agent="second")

    assert not (machine.top / "escaped").exists() and machine.show(outside)["phase"] == "ready"
    assert stacked["verified"] and stacked["changed"] == ["seen"]
    assert machine.git("show", f"{stacked['branch']}:seen") == escapes.strip()
    assert adopted["verified"] and adopted["changed"] == first["changed"]


def test_an_agent_that_npx_fetches_needs_no_registry_and_finds_no_key_inside(machine):
    needs("curl")
    call = 'curl -s -H "x-api-key: $ANTHROPIC_API_KEY" $ANTHROPIC_BASE_URL/v1/messages'
    machine.script([{"run": f"{call}; env > seen; cat /proc/*/environ >> seen"}])
    command = json.loads((machine.state / "agents.toml").read_text().partition("= ")[2])
    (cached := machine.home / ".npm/_npx/1/node_modules/.bin").mkdir(parents=True)
    *_, source, script = command.split()
    agent = Path(source).read_text().replace("Path(sys.argv[1])", "Path(__file__ + '.json')")
    (cached / "agent").write_text(f"#!/usr/bin/python3\n{agent}")
    shutil.copy(script, cached / "agent.json")
    (npx := machine.top / "guard/npx").unlink()
    npx.write_text(f"#!/bin/sh\necho {cached}/agent\n")
    for each in (npx, cached / "agent"):
        each.chmod(0o755)
    machine.project()
    with Server() as provider:
        given = {"ANTHROPIC_BASE_URL": provider.url, "ANTHROPIC_API_KEY": "the-real-one"}
        work = machine.work("--unattended", "--wait", agent="claude", env=given)
    assert provider.asked[0][1]["x-api-key"] == "the-real-one"
    for needs_no_registry in ("UV_NO_SYNC=1", "npm_config_update_notifier=false"):
        assert needs_no_registry in made(work, "seen")
    assert "ANTHROPIC_API_KEY" in made(work, "seen") and "the-real-one" not in made(work, "seen")


def test_packages_that_setup_linked_from_a_store_are_not_put_down_to_the_agent(machine):
    machine.write(".gitignore", "node_modules\n")
    setup = "touch ~/store && mkdir node_modules && ln ~/store node_modules/a"
    gates = {"check": ["false"], "max_feedback_rounds": 0}
    machine.project(workspace={"setup": setup}, gates=gates)
    machine.script([{"write": "z", "text": ""}])
    assert machine.work("--unattended", "--wait", code=1)["attempts"][0]["lacking"] == []


def test_a_file_that_is_linked_to_a_store_outside_becomes_the_worktrees_own(tmp_path):
    (tree := tmp_path / "tree").mkdir()
    for name in ("store", "tree/a"):
        (tmp_path / name).write_text("theirs")
    (tmp_path / "store").chmod(0o755)
    os.link(tmp_path / "store", tree / "package")
    os.link(tree / "a", tree / "b")
    hardlinks.sever(str(tree))
    assert (tree / "package").read_text() == "theirs" and os.access(tree / "package", os.X_OK)
    assert not (tree / "package").samefile(tmp_path / "store") and (tree / "a").samefile(tree / "b")
