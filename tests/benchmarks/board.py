"""The board with 200 sessions, 100,000 decisions and 20 pieces of work.

    .venv/bin/python tests/benchmarks/board.py [--rounds N]

A time in the page runs from the key press until the frame after its result is in the document.
"""

import argparse
import contextlib
import gzip
import json
import os
import sqlite3
import statistics
import sys
import tempfile
import threading
import time
import uuid
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

import psutil
from msgspec import to_builtins

from devplane.actors.board import static
from devplane.hookclient.processes import identity
from devplane.schemas.sessions import Action, Session, Tally
from support.browser import Board, chromium
from support.machine import Machine

SESSIONS, DECISIONS, WORK, IDLE_SECONDS = 200, 100_000, 20, 20
TIMED = """([keys, selector]) => new Promise((done) => {
    const started = performance.now();
    for (const key of keys) {
        if (key.typed === undefined) {
            document.querySelector("main").dispatchEvent(
                new KeyboardEvent("keydown", {key, bubbles: true}));
        } else {
            const field = document.querySelector(key.into);
            field.value = key.typed;
            field.dispatchEvent(new Event("input"));
        }
    }
    const look = () => document.querySelector(selector)
        ? requestAnimationFrame(() => setTimeout(() => done(performance.now() - started)))
        : setTimeout(look, 1);
    queueMicrotask(look);
})"""


def make_work(machine):
    machine.project(gates={"check": ["true"]})
    machine.script([])
    items = [machine.work(title=f"small {number}") for number in range(WORK)]
    for each in items:
        machine.show(each, "--wait")
    machine.cli("stop")


def fill_database(machine):
    now, process = time.time(), identity(str(os.getpid()))
    sessions = [
        Session(str(uuid.uuid4()), "claude", now, now, now, "working", f"/code/project-{n % 12}")
        for n in range(SESSIONS)
    ]
    for each in sessions:
        each.process, each.reports_turns, each.call = process, True, Action(now, "Bash", "make")
        each.tallies = {"logs": Tally(40, 900_000, 20_000, 0, 3.5)}
    decisions = (
        (now - n, f"make target-{n}", sessions[n % SESSIONS].id, sessions[n % SESSIONS].project)
        for n in range(DECISIONS)
    )
    hours = ((int(now // 3600) - back, each.id) for each in sessions for back in range(0, 720, 12))
    with contextlib.closing(sqlite3.connect(machine.state / "devplane.db")) as database, database:
        database.executemany(
            "INSERT INTO sessions VALUES (?, 'working', ?, ?)",
            [(each.id, now, json.dumps(to_builtins(each))) for each in sessions],
        )
        database.executemany(
            """INSERT INTO decisions (at, subject, session, project, verdict, rule, tool, reason,
                late, vendor, cwd, channels)
            VALUES (?, ?, ?, ?, 'allow', 'Bash(make *)', 'Bash', 'it does', 0, 'claude', '', 1)""",
            decisions,
        )
        database.executemany("INSERT INTO hours VALUES (?, ?, 3, 9000, 0.05, 1)", hours)


def show(name, times):
    print(f"  {name:<44}{statistics.median(times):7.0f} ms, at most {max(times):.0f}")


def in_the_page(board, rounds):
    def search(text):
        return [{"into": ".search input", "typed": text}]

    settled = ".decisions[aria-busy=false]"
    steps = {
        "Show 200 sessions": (["g", "s"], ".sessions"),
        "Next session": (["j"], ".sessions"),
        "Show the decisions": (["g", "d"], settled),
        "Search all decisions, for one": (search("target-99999"), settled),
        "Clear the search": (search(""), settled),
        "Show spend": (["g", "p"], ".part"),
        "Show work": (["g", "w"], ".work-list"),
    }
    times = {name: [] for name in steps}
    for _ in range(rounds):
        board.page.reload()
        board.expect_connection("live")
        for name, step in steps.items():
            times[name].append(board.page.evaluate(TIMED, list(step)))
        board.press("g", "i")
    for name, each in times.items():
        show(name, each)


def loading(board, rounds):
    times = []
    for _ in range(rounds):
        board.page.reload()
        board.page.evaluate(TIMED, [[], ".inbox"])
        times.append(board.page.evaluate("performance.now()"))
    show("Load the page", times)


def pushing(machine, board, rounds):
    times = []
    for number in range(rounds):
        board.page.evaluate(TIMED, [["g", "s"], ".sessions"])
        session = f"new-{number}"
        machine.hook("PreToolUse", "Bash", {"command": "make"}, session_id=session)
        times.append(board.page.evaluate(TIMED, [[], f"[title={session}]"]))
    show("From a hook's exit to its row", times)


def resting(machine, name):
    """Git's share is counted too, as the actor's children."""
    actor = psutil.Process(machine.actor("board")["pid"])
    before = sum(actor.cpu_times()[:4])
    threading.Event().wait(IDLE_SECONDS)
    share = (sum(actor.cpu_times()[:4]) - before) / IDLE_SECONDS
    memory = [each.memory_full_info() for each in machine.processes()]
    megabytes = sum(getattr(each, "pss", each.rss) for each in memory) / 1e6
    print(f"  {name:<44}{share:7.1%} of a core in the board; the daemon has {megabytes:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    rounds = parser.parse_args().rounds
    size = sum(len(gzip.compress(path.read_bytes())) for path in static.files().values())
    print(f"  {'Every file of the page, each gzipped':<44}{size / 1000:7.0f} KB")
    with tempfile.TemporaryDirectory() as top, chromium() as browser:
        machine = Machine(Path(top))
        machine.is_warm = False
        try:
            make_work(machine)
            fill_database(machine)
            machine.cli("connect", "claude", "--yes")
            link = machine.json("open")["url"]
            resting(machine, "Before any page")
            board = Board(browser).open(link)
            loading(board, rounds)
            in_the_page(board, rounds)
            pushing(machine, board, rounds)
            resting(machine, "With a page open")
            board.context.close()
            resting(machine, "After it is closed")
        finally:
            machine.cli("stop")


if __name__ == "__main__":
    main()
