"""Starting work with many included files, and a second gate in a warm checkout.

By default on a made-up project with 50,000 files of dependencies. `--project` names a scratch clone
of a real one instead, with its dependencies installed and its devplane.toml committed.
"""

import asyncio
import statistics
import time
import tomllib

from benchmarks.figures import report, timed

from devplane.actors.shared.records.database import reading
from devplane.ops.control import client, startstop
from devplane.schemas.layout import Layout
from devplane.schemas.messages import StartWork

ROUNDS = 3


def made_up(machine):
    for package in range(1_000):
        for number in range(50):
            machine.write(f"node_modules/p{package}/lib{number % 5}/{number}.js", "x" * 2_000)
    machine.write(".gitignore", "node_modules/\n")
    gates = {"check": ["test -d node_modules/p0"]}
    machine.project(workspace={"include": ["node_modules"]}, gates=gates)


async def start(machine, work_id):
    home = Layout(machine.state)
    async with client.connected(home, startstop.status(home)) as peer:
        request = StartWork(
            work_id, str(machine.repo), "x", machine.env, agent="script", accept_edits=True
        )
        await peer.request(request, within=None)


def seconds_between(machine, work_id, first, last):
    """Of the last two notes with these labels."""
    with reading(Layout(machine.state).database) as reader:
        at = {each.note.label: each.at for each in reader.events(work_id, 0, 1_000)}
    return at[last] - at.get(first, 0)


def measure(machine, options):
    print("Checkouts")
    if options.project:
        machine.repo = options.project.resolve()
        machine.env["PATH"] = f"{options.path}:{machine.env['PATH']}".lstrip(":")
        machine.cli("trust", "--yes")
    else:
        made_up(machine)
    config = tomllib.loads((machine.repo / "devplane.toml").read_text())
    include, check = config.get("workspace", {}).get("include"), config["gates"]["check"]
    machine.cli("start")
    starts, copies, gates, bare = [], [], [], []
    for number in range(ROUNDS + 1):  # the first warms the checkout
        (machine.state / "agents.toml").unlink(missing_ok=True)
        machine.script([{"write": f"docs/note{number}.md", "text": "x\n"}])
        if include:
            (copy := machine.top / f"copy{number}").mkdir()
            machine.run("sync")
            copies.append(timed(machine.run, "cp", "-a", *include, copy))
            machine.run("sync")
        began, work = time.time(), {"id": f"w-bench{number}"}
        asyncio.run(start(machine, work["id"]))
        assert machine.show(work, "--wait")["verified"]
        starts.append(seconds_between(machine, work["id"], "", "worktree") - began)
        gates.append(seconds_between(machine, work["id"], "gate", "green"))
        bare.append(timed(machine.run, "sh", "-c", " && ".join(check)))
    if include:
        ours, theirs = statistics.median(starts[1:]), statistics.median(copies[1:])
        report("starting work", ours / theirs, "x cp", 1.2, note=f"{ours:.2f} s, {theirs:.2f} s")
    ours, theirs = statistics.median(gates[1:]), statistics.median(bare[1:])
    note = f"{ours:.2f} s, {theirs:.2f} s; the first took {gates[0]:.1f} s"
    report("a warm gate, beyond 1.2 x the command", ours - 1.2 * theirs, "s", 1, note=note)
