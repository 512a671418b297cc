"""The board with 200 open pieces of work, all of one run: the list, the graph and the report.

    .venv/bin/python tests/benchmarks/board_lists.py [--rounds N]

A time runs from the key press until the frame after its result is in the document. Beside it are
its ratio to a key that does nothing, and the processor time of the page's thread, which a busy
machine changes little.
"""

import argparse
import contextlib
import json
import sqlite3
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from board import TIMED

from support.browser import Board, chromium
from support.machine import Machine

PIECES, FRAMES, SIDE_BY_SIDE = 200, 60, 10
SCROLLED = """async (frames) => {
    const pane = document.querySelector(".work-list"), started = performance.now();
    pane.scrollTo(0, 0);
    for (let frame = 0; frame < frames; frame++) {
        pane.scrollBy(0, 120);
        await new Promise(requestAnimationFrame);
    }
    return (performance.now() - started) / frames;
}"""
COPY_WORK = """INSERT INTO work (id, revision, created_at, phase, active, removed, session, record)
    SELECT ?, revision, created_at + ?, phase, active, removed, '', ? FROM work WHERE id = ?"""
COPY_EVENTS = """INSERT INTO events (at, work_id, label, text, tone)
    SELECT at, ?, label, text, tone FROM events WHERE work_id = ?"""
ROWS = ".work-list li:nth-child({}):last-child"


def make_work(machine):
    """One real piece, and copies of its record and its events."""
    machine.project(gates={"check": ["true"]})
    machine.script([])
    model = machine.work("--wait")["id"]
    machine.cli("stop")
    with contextlib.closing(sqlite3.connect(machine.state / "devplane.db")) as database, database:
        record = json.loads(database.execute("SELECT record FROM work").fetchone()[0])
        for number in range(PIECES):
            name, before = f"w-{number:08x}", number - SIDE_BY_SIDE
            group = record["group"] | {
                "run": {"id": "r-00000000", "file": "tasks.md"},
                "task": {"id": f"T{number}", "boxes": []},
                "after": [{"label": f"T{before}", "ids": [f"w-{before:08x}"]}] * (before >= 0),
            }
            copy = record | {"id": name, "title": f"Mend part-{number:03}", "group": group}
            database.execute(COPY_WORK, (name, number / 1000, json.dumps(copy), model))
            database.execute(COPY_EVENTS, (name, model))
        database.execute("DELETE FROM work WHERE id = ?", (model,))


def measure(board, rounds):
    def search(text):
        return [{"into": ".search input", "typed": text}]

    steps = {
        "A key that does nothing": (["Shift"], "main"),
        "Show the list": (["g", "w"], ROWS.format(PIECES)),
        "Next row": (["j"], ".work-list"),
        "Type a letter that keeps every row": (search("m"), ROWS.format(PIECES)),
        "Filter to one row": (search("part-123"), ROWS.format(1)),
        "Clear the filter": (search(""), ROWS.format(PIECES)),
        "A frame while scrolling": None,
        "Show the run's graph": (["g", "r"], ".graph"),
        "Next task": (["j"], ".graph"),
        "Show the report": (["g", "o"], ".timeline"),
    }
    tools = board.context.new_cdp_session(board.page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def busy():
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return next(each["value"] for each in metrics if each["name"] == "TaskDuration") * 1000

    times = {name: [] for name in steps}
    for _ in range(rounds):
        board.page.evaluate(TIMED, [["g", "s"], ".empty"])
        for name, step in steps.items():
            before = busy()
            took = board.page.evaluate(*((TIMED, list(step)) if step else (SCROLLED, FRAMES)))
            times[name].append((took, (busy() - before) / (1 if step else FRAMES)))
    medians = {
        name: [*map(statistics.median, zip(*each, strict=True))] for name, each in times.items()
    }
    idle = medians["A key that does nothing"][0]
    for name, (took, worked) in medians.items():
        print(f"  {name:<38}{took:7.0f} ms, {took / idle:5.1f} times; {worked:4.0f} ms busy")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=7)
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as top, chromium() as browser:
        machine = Machine(Path(top))
        machine.is_warm = False
        try:
            make_work(machine)
            board = Board(browser).open(machine.json("open")["url"])
            board.press("g", "w")
            board("main:has(.work-row):not(:has-text('Confirming'))").wait_for()
            measure(board, rounds)
            assert board.faults == []
        finally:
            machine.cli("stop")


if __name__ == "__main__":
    main()
