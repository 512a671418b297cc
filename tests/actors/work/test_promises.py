"""Promises of docs/security.md about driven work that no feature's own tests hold."""

import asyncio
import json
import re
from pathlib import Path

from devplane.actors.driver.launch import prepare
from devplane.actors.shared.checks import runner
from devplane.actors.shared.projects.agents import BUILT_IN, launch_command
from devplane.actors.shared.sandbox import logins
from devplane.schemas.layout import Layout
from devplane.schemas.messages import RunGate
from devplane.schemas.work.checks import CommandResult
from support.vendors import Agent


def test_every_package_that_npx_is_given_has_an_exact_version(machine):
    environment = {"PATH": str(machine.top / "guard")}
    for name in BUILT_IN:
        argv = launch_command(name, Layout(machine.state), environment)
        packages = [each for each in argv if each.startswith("--package=")]
        assert packages and all(re.search(r"\w@\d+\.\d+\.\d+$", each) for each in packages)
    assert "--no-auto-update" in launch_command("copilot", Layout(machine.state), environment)
    assert prepare("opencode", [], {}, machine.top, machine.repo).environment[
        "OPENCODE_DISABLE_AUTOUPDATE"
    ]
    machine.agent("mine", "npx theirs@latest")
    assert launch_command("mine", Layout(machine.state), environment) == ["npx", "theirs@latest"]


def test_names_and_titles_never_reach_a_shell(machine):
    name = "-a $(touch RAN) `touch RAN`; touch RAN '\""
    machine.script([{"say": name}, {"write": name, "text": name}])
    machine.project(gates={"check": ["true"]})
    work = machine.work("--wait", "--accept-edits", title=f"fix {name}")
    assert work["verified"] and work["changed"] == [name]
    for verb in ("diff", "export", "apply"):
        machine.cli("work", verb, work["id"])
    assert (machine.repo / name).exists() and not list(machine.top.rglob("RAN"))


def test_an_included_link_that_stays_inside_brings_what_it_leads_to(machine):
    machine.project(workspace={"include": ["link"]})
    machine.write("real.local", "mine")
    (machine.repo / "link").symlink_to("real.local")
    machine.script([])
    worktree = Path(machine.work("--wait")["worktree"])
    assert (worktree / "link").read_text() == "mine" and (worktree / "link").is_symlink()


def test_zero_bounds_are_off_and_only_work_takes_a_slot(connected):
    connected.project(
        gates={"check": ["true"]},
        budget={"default_usd": 0, "max_turns": 0, "max_runtime": 0},
        policy={"auto_allow": ["Bash"], "max_parallel_runs": 1},
    )
    with (connected.repo / "devplane.toml").open("a") as file:
        file.write('[pipelines.quick]\nsteps = [{role = "a"}, {role = "b", gate = "check"}]')
    connected.script([{"cost": 5}, {"run": "touch made"}])
    with Agent(connected, "claude") as agent:
        agent.send("UserPromptSubmit")
        work = connected.work("--wait")
    assert work["verified"] and work["step"] == "b" and work["cost_usd"] >= 5


def test_the_base_is_the_remotes_default_unless_one_is_named(machine):
    machine.project()
    machine.script([])
    machine.git("update-ref", "refs/remotes/origin/trunk", "HEAD")
    machine.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/trunk")
    assert machine.work("--wait")["base_branch"] == "trunk"
    machine.configure(project={"base_branch": "main"})
    assert machine.work("--wait")["base_branch"] == "main"


def test_a_gates_commands_share_one_deadline(monkeypatch):
    deadlines = []

    async def run_command(command, gate, deadline, *_):
        deadlines.append(deadline)
        return CommandResult(command, 0, 0, "", [])

    monkeypatch.setattr(runner, "_run_command", run_command)
    asyncio.run(runner.run_commands(RunGate("", "/", ["a", "b", "c"], 60, {})))
    assert deadlines[0] and deadlines == deadlines[:1] * 3


def test_approving_a_plan_grants_nothing(connected):
    connected.script([{"say": "1. Run `rm a` and `make`."}])
    connected.project(policy={"never_auto": ["Bash(rm *)"]})
    work = connected.work("--plan", "--wait")
    here = {"cwd": work["worktree"]}
    assert connected.verdict("make", **here) == "deny"
    connected.approve_plan(work, "--wait")
    assert [connected.verdict(each, **here) for each in ("rm a", "make")] == ["deny", "none"]


def test_a_sandboxed_agent_is_lent_only_its_own_login(tmp_path):
    for name in (*logins.FILES, ".netrc"):
        (path := tmp_path / "home" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps({"claudeAiOauth": "login", "mcpOAuth": "other"}))
    names = ("ANTHROPIC_API_KEY", "OPENAI_API_KEY", "GH_TOKEN")
    given = dict.fromkeys(names, "x") | {"HOME": str(tmp_path / "home")}
    (scratch := tmp_path / "scratch").mkdir()
    (loan := logins.gather("claude", given)).write(scratch)
    assert list(loan.variables) == ["ANTHROPIC_API_KEY"]
    [lent] = [each for each in scratch.rglob("*") if each.is_file()]
    assert json.loads(lent.read_text()) == {"claudeAiOauth": "login"}


def test_codex_keeps_its_own_sandbox_outside_ours(tmp_path):
    launch = prepare("codex", [], {"INITIAL_AGENT_MODE": "agent-full-access"}, tmp_path, tmp_path)
    assert launch.environment["INITIAL_AGENT_MODE"] == "workspace-write"
