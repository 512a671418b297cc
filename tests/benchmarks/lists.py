"""The lists with 200 pieces of work open and 5,000 ended, and a file of 500 tasks.

One piece is driven to its verdict. The open ones are copies of it, each verified in a worktree
of its own, and the ended ones are copies of its record.
"""

import contextlib
import json
import shutil
import sqlite3
import statistics
import time
from pathlib import Path

from benchmarks.figures import in_f, report, scratch, timed, wall

from devplane.schemas.layout import Layout
from support.machine import FOREVER

OPEN, ENDED, FILES, TASKS = 200, 5_000, 30, 500
SAVE = "INSERT INTO work VALUES (?, 1, ?, ?, 0, ?, '', ?)"


def copy_of(machine, model, name, is_open):
    old, home = json.loads(model), Layout(machine.state)
    record = json.loads(model.replace(old["id"][2:], name[2:]))
    place = record["checkout"]
    if is_open:
        commit = record["checks"]["commit"]
        machine.git("worktree", "add", "-q", "-b", place["branch"], place["worktree"], commit)
        home.make_folder(home.work(name))
        shutil.copy2(Path(place["git_dir"], "index"), home.work(name) / "index")
        record["checks"]["changed"] = [f"src/{name}"]  # or each would conflict with the first
    else:
        record["state"] = {"type": "ended", "phase": "done", "reason": "", "removed": True}
    return record


def fill(machine):
    for number in range(FILES):
        machine.write(f"src/part{number % 5}/file{number}.py", f"NUMBER = {number}\n")
    machine.project(gates={"check": ["seq 100"]})
    machine.script([{"write": "src/made.py", "text": "x"}])
    machine.work("--accept-edits", "--wait")
    machine.cli("stop")
    with contextlib.closing(sqlite3.connect(Layout(machine.state).database)) as database, database:
        [(model,)] = database.execute("SELECT record FROM work")
        for number in range(1, OPEN + ENDED):
            name, at, is_open = f"w-{number:08x}", time.time() - 60 * number, number < OPEN
            record = copy_of(machine, model, name, is_open) | {"created_at": at}
            values = name, at, record["state"]["phase"], not is_open, json.dumps(record)
            database.execute(SAVE, values)
            database.execute("INSERT INTO work_changes VALUES (?, ?)", (name, at))


def lists(machine, rounds):
    machine.cli("start")
    listed = machine.json("work", "list")  # or the daemon would soon take the first look at each
    assert len(listed) == OPEN + ENDED and all(each["verified"] for each in listed)
    verbs = "work list", "inbox", "ls", "explain ls", "--help"
    in_f(machine, {v: ([machine.program, *v.split()], "") for v in verbs}, rounds, at_most=12)
    verbs = "report", "work list --json"
    in_f(machine, {v: ([machine.program, *v.split()], "") for v in verbs}, 3)


def chain(machine, tasks):
    """Until every piece is stored. The first never ends, so the others only wait."""
    name = f"chain{tasks}.md"
    machine.write(name, "".join(f"- [ ] Task {n} of {tasks}\n" for n in range(tasks)))
    run = machine.program, "run", name, "--serial"
    planning = statistics.median(wall(machine, [*run, "--dry-run"]) for _ in range(3))
    starting = timed(lambda: machine.run(*run, "--agent", "stays"))
    machine.cli("run", name, "--cancel")
    return planning, starting


def task_files(machine):
    machine.project(gates={"check": ["true"]})
    machine.agent("stays", FOREVER)
    _, (_, small), (planning, large) = (chain(machine, n) for n in (2, TASKS // 5, TASKS))
    report(f"planning {TASKS} tasks", planning, "s", 1)
    note = f"{large:.1f} s, {small:.1f} s"
    report(f"starting {TASKS} in a chain, against a fifth", large / small, "x", 5.5, note=note)


def measure(machine, options):
    print(f"Lists, with {OPEN} pieces of work open and {ENDED:,} ended")
    fill(machine)
    lists(machine, max(options.rounds // 4, 3))
    machine.cli("stop")
    with scratch(machine.program) as empty:
        task_files(empty)
