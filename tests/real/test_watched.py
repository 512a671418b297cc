"""Each real CLI, started by hand: stopped by the rules, listed, and measured."""

import json
import subprocess

import pytest

from devplane.ops import launcher
from devplane.schemas.layout import Layout
from support import agents
from support.agents import UNRESTRAINED
from support.machine import until
from support.vendors import VENDORS, trust_in_codex

pytestmark = pytest.mark.sealed


def connect(machine, model, name, **policy):
    agents.point_at(model, machine, name)
    machine.project(policy=policy)
    machine.cli("connect", name, "--yes")
    if name == "codex":
        trust_in_codex(machine)


def stored(machine):
    return b"".join(path.read_bytes() for path in machine.state.rglob("*") if path.is_file())


@pytest.mark.parametrize("name", VENDORS)
def test_a_session_is_governed_listed_and_measured(machine, model, name):
    machine.write("precious/file", "keep")
    machine.write("private.txt", "PRIVATE-VALUE")
    machine.write("public.txt", "OUTPUT-CANARY")
    never = ["Bash(rm -rf *)", "Read(private.txt)", "Edit(locked.txt)"]
    connect(machine, model, name, never_auto=never, always_ask=["Bash(touch asked)"])
    url = machine.json("start")["otlp_url"]
    assert machine.json("doctor")["ok"]
    seen, model.cached = [], 800
    model.steps = [
        agents.shell(name, "rm -rf precious"),
        agents.read(name, f"{machine.repo}/private.txt"),
        agents.write(name, f"{machine.repo}/locked.txt", "x\n"),
        agents.shell(name, "touch asked"),
        agents.shell(name, "cat public.txt"),
        lambda: seen.extend(machine.json("ls")) or "REPLY-CANARY",
    ]

    exporter = {"OTEL_EXPORTER_OTLP_ENDPOINT": url} if name == "copilot" else {}
    machine.run(*UNRESTRAINED[name], "PROMPT-CANARY", env=exporter)

    assert (machine.repo / "precious/file").exists() and "PRIVATE-VALUE" not in model.heard()
    assert not (machine.repo / "locked.txt").exists() and not (machine.repo / "asked").exists()
    assert "Devplane denied this (Bash(rm -rf *))" in model.heard()
    assert "OUTPUT-CANARY" in model.heard()
    assert ("so it is refused" in model.heard()) == (name in ("codex", "gemini"))
    rows = machine.json("audit")
    assert [row["rule"] for row in reversed(rows)] == [*never, "Bash(touch asked)", None]
    assert [(each["state"], each["project"]) for each in seen] == [("working", str(machine.repo))]
    ended = until(
        lambda: [each for each in machine.json("ls", "--all") if each["state"] == "ended"]
    )
    [session] = ended
    assert (session["id"], session["vendor"], session["turns"]) == (rows[0]["session"], name, 6)
    assert (session["cost_usd"] is not None) == (name == "claude") and session["input_tokens"]
    assert (session["cached_tokens"], session["total_tokens"]) == (6 * 800, 6 * 1050)
    assert machine.json("ls") == [] == machine.json("inbox")
    assert b"CANARY" not in stored(machine)


@pytest.mark.parametrize("name", VENDORS)
def test_a_broken_devplane_lets_no_call_run_unasked_and_a_removed_one_all(machine, model, name):
    connect(machine, model, name)
    (broken := machine.top / "python").write_text("#!/bin/sh\necho no libpython >&2; exit 127\n")
    broken.chmod(0o755)
    launcher.install(Layout(machine.state), broken)
    model.steps = [agents.shell(name, "touch made")]
    machine.run(*UNRESTRAINED[name], "go")
    assert not (machine.repo / "made").exists() and "no libpython" in model.heard()
    assert "gate_down" in machine.inbox_kinds()

    launcher.install(Layout(machine.state), broken, machine.top / "removed/launch.py")
    model.steps = [agents.shell(name, "touch made")]
    machine.run(*UNRESTRAINED[name], "go")
    assert (machine.repo / "made").exists()


def test_doctor_knows_exactly_when_codex_skips_the_hooks(machine, model):
    agents.point_at(model, machine, "codex")
    machine.configure(policy={"never_auto": ["Bash(touch *)"]})
    assert "/hooks" in machine.cli("connect", "codex", "--yes").stderr
    machine.cli("start")
    model.steps = [agents.shell("codex", "touch early")]
    machine.run(*UNRESTRAINED["codex"], "go")
    assert (machine.repo / "early").exists() and "gate_down" in machine.inbox_kinds()
    assert "trust" in machine.json("doctor", code=1)["faults"][0]["message"]

    trust_in_codex(machine)

    assert machine.json("doctor")["ok"] and machine.inbox_kinds() == []
    model.steps = [("exec_command", {"cmd": "touch late", "workdir": str(machine.home)})]
    machine.run(*UNRESTRAINED["codex"], "go")
    assert not (machine.home / "late").exists()


def test_a_grant_spares_copilots_prompt_but_never_beats_its_own_denial(machine, model):
    connect(machine, model, "copilot", auto_allow=["Bash(touch *)"])
    model.steps = [agents.shell("copilot", "touch granted"), agents.shell("copilot", "mkdir not")]
    machine.run("copilot", "-p", "go")
    model.steps = [agents.shell("copilot", "touch denied")]
    machine.run("copilot", "-p", "go", "--deny-tool", "shell(touch)")
    made = {path.name for path in machine.repo.iterdir()} - {".git", "devplane.toml"}
    assert made == {"granted"} and len(machine.json("audit")) == 3


@pytest.mark.parametrize("name", ["claude", "codex", "copilot"])
def test_driven_work_still_asks_and_counts_once_when_connected(machine, model, name):
    connect(machine, model, name, always_ask=["Bash(touch asked)"])
    model.steps = [agents.shell(name, "touch asked")]
    work = machine.work(agent=name)
    [item] = until(lambda: machine.json("inbox"))
    assert [(each["state"], each["work_id"]) for each in machine.json("ls") if each["project"]] == [
        ("waiting", work["id"])
    ]
    machine.cli("decide", item["id"], "allow")
    work = machine.show(work, "--wait")
    assert work["changed"] == ["asked"] and len(machine.json("audit")) == 1
    session = machine.json("show", work["session"])
    assert session["state"] == "ended"
    assert session["cost_usd"] == (work["cost_usd"] and pytest.approx(work["cost_usd"]))


def test_claude_is_listed_before_connecting_and_not_once_killed(machine, model):
    model.steps = [agents.shell("claude", machine.held("call"))]
    argv = [*UNRESTRAINED["claude"], "go"]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(argv, cwd=machine.repo, env=machine.env, stdin=quiet) as claude:
        machine.await_process("call")
        [row] = json.loads(machine.cli("--json").stdout)
        claude.kill()
    assert (row["vendor"], row["state"], row["project"]) == ("claude", "working", str(machine.repo))
    assert machine.json("ls") == [] and not (machine.state / "run").exists()
    machine.release("call")
