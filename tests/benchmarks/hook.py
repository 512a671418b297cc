"""The hook's wall time as a multiple of F, the time of `python -I -S -c pass`.

    .venv/bin/python tests/benchmarks/hook.py [--rules SETTINGS.json] [--devplane PROGRAM]
        [--rival 'COMMAND'] [--lifecycle] [--rounds N]

Contenders take turns within each round, so a busy machine slows them all alike.
"""

import argparse
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from devplane.hookclient.engine.decide import decide
from devplane.hookclient.engine.model import Call
from devplane.ops import launcher
from devplane.schemas.layout import Layout
from support.engine import Bench
from support.machine import Machine
from support.vendors import VENDORS, installed

CALLS = {
    "compound command": ("Bash", {"command": "git status --short && npm test 2>&1 | tail -20"}),
    "denied command": ("Bash", {"command": "sudo rm -rf build"}),
    "Read": ("Read", {"file_path": "src/app.ts"}),
}


def own_rules():
    """330 rules, in the proportions of a large published list."""
    return {
        "never_auto": ["Bash(rm -rf *)"]
        + [f"Bash(bad{n} *)" for n in range(34)]
        + [f"Read(~/.secret{n}/**)" for n in range(25)],
        "always_ask": [f"Bash(git risky{n} *)" for n in range(26)],
        "auto_allow": ["Bash(npm test *)"] + [f"Bash(tool{n} run:*)" for n in range(243)],
    }


def wall(argv, stdin, machine):
    with tempfile.TemporaryFile() as file:
        file.write(stdin.encode())
        file.seek(0)
        started = time.perf_counter()
        subprocess.run(
            argv,
            stdin=file,
            stdout=subprocess.DEVNULL,
            env=machine.env,
            cwd=machine.repo,
            check=True,
        )
        return time.perf_counter() - started


def compare(machine, options):
    python = str(launcher.targets(Layout(machine.state))[0])
    contenders = {"F": ([python, "-I", "-S", "-c", "pass"], "")}
    for name, call in CALLS.items():
        contenders[name] = (
            ["/bin/sh", "-c", machine.hook_command("PreToolUse")],
            machine.payload("PreToolUse", *call),
        )
    command = CALLS["compound command"][1]
    for vendor, tool in (("codex", "Bash"), ("copilot", "bash"), ("gemini", "run_shell_command")):
        event, hook = next(iter(installed(machine, vendor).items()))
        payload = machine.payload(event, tool, command, toolName=tool, toolArgs=command)
        contenders[f"the same, {vendor}"] = ["/bin/sh", "-c", hook], payload
    lifecycle = installed(machine, "gemini")["AfterAgent"]
    if options.lifecycle:
        contenders["detached lifecycle"] = ["/bin/bash", "-c", lifecycle], '{"session_id": "s"}'
    if options.rival:
        contenders["rival"] = shlex.split(options.rival), contenders["compound command"][1]
    times = {name: [] for name in contenders}
    for _ in range(options.rounds):
        for name, (argv, stdin) in contenders.items():
            times[name].append(
                wall(argv, stdin.replace("toolu_", f"toolu_{time.time_ns()}"), machine)
            )
    floor = statistics.median(times["F"])
    for name, each in times.items():
        print(
            f"  {name:<20}{statistics.median(each) * 1000:7.1f} ms "
            f"{statistics.median(each) / floor:6.2f} F"
        )
    return floor


def matching(top, floor):
    context = Bench(top / "bench").context(deny=["Bash(*a*a*a*a*a*a*a*a*a*b)"])
    for label, unit in (("one word", "a"), ("many words", "aaa ")):
        for size in (2_000, 20_000):
            call, runs = Call("Bash", {"command": (unit * size)[:size]}), []
            for _ in range(20):
                started = time.perf_counter()
                decide(call, context)
                runs.append(time.perf_counter() - started)
            print(f"  {size:>6,} characters, {label:<12}{statistics.median(runs) / floor:6.2f} F")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", type=Path, help="a Claude Code settings file")
    parser.add_argument("--devplane", type=Path, help="another installation to measure")
    parser.add_argument("--rival", help="another hook's command")
    parser.add_argument(
        "--lifecycle", action="store_true", help="its work runs on, and slows the rest"
    )
    parser.add_argument("--rounds", type=int, default=200)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as top:
        machine = Machine(Path(top))
        machine.program = options.devplane or machine.program
        machine.env |= {"CLAUDE_PROJECT_DIR": str(machine.repo), "PATH": os.environ["PATH"]}
        machine.project(policy=own_rules())
        if options.rules:
            machine.write(
                "devplane.toml", machine.cli("rules", "import", options.rules.resolve()).stdout
            )
        for vendor in VENDORS:
            machine.cli("connect", vendor, "--yes")
        print("daemon down")
        compare(machine, options)
        try:
            machine.cli("audit")
            print("daemon up")
            floor = compare(machine, options)
            late = sum(row["late"] for row in machine.json("audit", "--limit", options.rounds))
            print(f"  {late} of the last {options.rounds} records were late")
        finally:
            machine.cli("stop")
        print("ten wildcards, engine only")
        matching(machine.top, floor)


if __name__ == "__main__":
    main()
