"""The hook's whole process, with 330 rules, and the matcher alone."""

import shlex
import statistics

from benchmarks.figures import floor_of, in_f, report, timed

from devplane.hookclient.engine.decide import decide
from devplane.hookclient.engine.model import Call
from support.engine import Bench
from support.vendors import VENDORS, installed

GOAL = 1.5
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


def contenders(machine, state):
    found = {
        f"{state}: Claude, {name}": (
            ["/bin/sh", "-c", machine.hook_command("PreToolUse")],
            machine.payload("PreToolUse", *call),
        )
        for name, call in CALLS.items()
    }
    command = CALLS["compound command"][1]
    for vendor, tool in (("codex", "Bash"), ("copilot", "bash"), ("gemini", "run_shell_command")):
        event, hook = next(iter(installed(machine, vendor).items()))
        payload = machine.payload(event, tool, command, toolName=tool, toolArgs=command)
        found[f"{state}: {vendor.title()}, compound command"] = ["/bin/sh", "-c", hook], payload
    return found


def matching(top, floor):
    context = Bench(top / "bench").context(deny=["Bash(*a*a*a*a*a*a*a*a*a*b)"])
    for label, unit in (("one word", "a"), ("many words", "aaa ")):
        for size, goal in ((2_000, 1), (20_000, None)):
            call = Call("Bash", {"command": (unit * size)[:size]})
            seconds = statistics.median(timed(decide, call, context) for _ in range(20))
            report(f"ten wildcards, {size:,} characters, {label}", seconds / floor, "F", goal)


def searches(top, floor):
    """The matcher alone, in a tree of 100,000 files of which none is protected."""
    bench = Bench(top / "searches")
    for package in range(5_000):
        (folder := bench.root / f"big/p{package % 100}/{package}").mkdir(parents=True)
        for number in range(20):
            (folder / f"file{number}.js").touch()
    call = Call("Bash", {"command": "grep -r needle big"})
    for rule in ("Read(/secrets/**)", "Read(.env)", "Read(*.pem)"):
        context = bench.context(deny=[rule], allow=["Bash"])
        assert decide(call, context).verdict == "allow"
        seconds = statistics.median(timed(decide, call, context) for _ in range(5))
        report(f"grep -r, 100,000 files, {rule}", seconds / floor, "F")


def measure(machine, options):
    print("The hook")
    machine.env["CLAUDE_PROJECT_DIR"] = str(machine.repo)
    machine.project(policy=own_rules())
    if options.rules:
        imported = machine.cli("rules", "import", options.rules.resolve())
        machine.write("devplane.toml", imported.stdout)
    for vendor in VENDORS:
        machine.cli("connect", vendor, "--yes")
    in_f(machine, contenders(machine, "daemon down"), options.rounds, GOAL)
    machine.cli("audit")
    floor = in_f(machine, contenders(machine, "daemon up"), options.rounds, GOAL)
    assert not any(row["late"] for row in machine.json("audit", "--limit", 5))
    (machine.state / "policy.toml").write_text('[privacy]\nsensitive = ["payroll"]\n')
    private = contenders(machine, "[privacy]")
    in_f(machine, private, options.rounds, GOAL)
    payload = next(iter(private.values()))[1]
    rival = {"the rival": (shlex.split(options.rival), payload)} if options.rival else {}
    bare = ["/bin/sh", "-c", f"exec {shlex.join(map(str, floor_of(machine)))}"], ""
    in_f(machine, {"a bare Python behind the shell": bare, **rival}, options.rounds)
    matching(machine.top, floor)
    searches(machine.top, floor)
