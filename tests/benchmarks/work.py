"""The daemon's start and rest, and twenty pieces of work beside a plain script.

The scripted agent fails the gate once and then passes it. A pause is its thinking time for each
of its four steps; with none, only overhead is measured.
"""

import asyncio
import contextlib
import json
import shlex
import shutil
import statistics
import subprocess
import sys
import threading
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

from benchmarks.figures import floor_of, in_f, report, scratch, timed, wall

from devplane.ops.control import client, startstop
from devplane.ops.demo import scene
from devplane.schemas.layout import Layout
from devplane.schemas.messages import Committed, LoadWork, StartWork

ITEMS, ROUNDS = 20, 3
GATE = f"{sys.executable} -B -m unittest -q"
TURNS = [scene.TURNS[0][2:], scene.TURNS[1]]


def passes_afresh(machine, path, tries):
    """Whether the worktree's commit passes, in a clone that borrows the repository's objects."""
    fresh = path.with_name(f"{path.name}-fresh")
    machine.git("clone", "-q", "--shared", "--branch", path.name, machine.repo, fresh)
    place = {"shell": True, "cwd": fresh, "env": machine.env, "capture_output": True}
    has_passed = any(subprocess.run(GATE, **place).returncode == 0 for _ in range(tries))
    shutil.rmtree(fresh)
    return has_passed


def plain(machine, name, adding, tries=1):
    """A worktree, and two turns, each of which is committed and checked in a fresh checkout."""
    path = machine.top / "plain" / name
    with adding:
        machine.git("worktree", "add", "-q", "-b", name, path, "main")
    argv, pipe = shlex.split(scene.agent_command(machine.top / "script.json")), subprocess.PIPE
    with subprocess.Popen(argv, cwd=path, stdin=pipe, stdout=pipe, text=True) as agent:

        def ask(method):
            print(
                json.dumps({"id": 0, "method": method, "params": {"prompt": []}}),
                file=agent.stdin,
                flush=True,
            )
            while "result" not in (message := json.loads(agent.stdout.readline())):
                if "id" in message:
                    print(
                        json.dumps(
                            {"id": message["id"], "result": {"outcome": {"optionId": "yes"}}}
                        ),
                        file=agent.stdin,
                        flush=True,
                    )

        ask("initialize")
        ask("session/new")
        for is_last in (False, True):
            ask("session/prompt")
            machine.git("add", "-A", cwd=path)
            machine.git("commit", "-qm", name, *["--amend"] * is_last, cwd=path)
            assert passes_afresh(machine, path, tries) == is_last


async def driven(machine, name, items=ITEMS):
    """Each piece is followed as `work start --wait` would follow it."""
    home, changed = Layout(machine.state), defaultdict(asyncio.Event)

    async def follow(work_id):
        start = StartWork(work_id, str(machine.repo), "x", machine.env, agent="script")
        work = await peer.request(start, within=None)
        while work.active:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(changed[work_id].wait(), 1)
            changed[work_id].clear()
            [work] = await peer.request(LoadWork(work_id), within=None)
        assert work.checks.verified_tree, work.reason

    async with client.connected(home, startstop.status(home)) as peer:
        peer.subscribe(Committed, lambda news: [changed[each].set() for each in news.work_ids])
        await asyncio.gather(*(follow(f"w-{name}n{n}") for n in range(items)))


def daemon_figures(machine):
    starts, floors = [], []
    for _ in range(5):
        machine.cli("stop")
        floors += [wall(machine, floor_of(machine)) for _ in range(5)]
        starts.append(wall(machine, [machine.program, "start"]))
    report("start", statistics.median(starts) / statistics.median(floors), "F", 100)
    processes, seconds = machine.processes(), 10
    before = sum(sum(each.cpu_times()[:2]) for each in processes)
    threading.Event().wait(seconds)
    busy = sum(sum(each.cpu_times()[:2]) for each in processes) - before
    report("idle", sum(each.memory_full_info().pss for each in processes) / 1e6, "MB PSS", 150)
    report("idle", busy / seconds * 100, "% core", 1)


def prepare(machine):
    machine.write("test_years.py", scene.TESTS)
    machine.project(gates={"check": [GATE]}, policy={"auto_allow": ["Edit(*.py)"]})
    machine.script(*TURNS)


def scripted(machine, name, tries):
    adding = threading.Lock()
    with ThreadPoolExecutor(ITEMS) as pool:
        list(pool.map(lambda n: plain(machine, f"{name}t{tries}n{n}", adding, tries), range(ITEMS)))


def one_round(machine, name):
    """Seconds: Devplane's, the script's, and those of one that also tries a failure again."""
    theirs = [timed(scripted, machine, name, tries) for tries in (1, 2)]
    return timed(asyncio.run, driven(machine, name)), *theirs


def beside_the_script(machine, pause):
    prepare(machine)
    machine.cli("start")
    asyncio.run(driven(machine, "first", 1))
    (machine.top / "script.json").write_text(json.dumps({"pause": pause, "turns": TURNS}))
    rounds = [one_round(machine, f"r{number}") for number in range(ROUNDS)]
    ours, theirs, retrying = map(statistics.median, zip(*rounds, strict=True))
    name = f"20 pieces of work, pauses of {pause:g} s"
    report(name, ours / theirs, "x", 1.5, note=f"{ours:.1f} s, {theirs:.1f} s")
    report("  if the script too retries a failure", ours / retrying, "x", note=f"{retrying:.1f} s")


def measure(machine, options):
    print("The daemon, and work")
    prepare(machine)
    daemon_figures(machine)
    asyncio.run(driven(machine, "first"))  # which also loads the ACP library
    lists = {
        f"{verb}, 20 pieces waiting": ([machine.program, verb], "") for verb in ("ls", "inbox")
    }
    in_f(machine, lists, options.rounds // 4, at_most=12)
    machine.cli("stop")
    for pause in (0, 0.5):
        with scratch(machine.program) as empty:
            beside_the_script(empty, pause)
