"""`devplane work list`, over records that are put straight into the database."""

import contextlib
import json
import sqlite3
import time

import pytest
from msgspec import to_builtins
from msgspec.structs import replace

from devplane.actors.shared.records.database import MIGRATIONS
from devplane.schemas.work.state import Resting
from support.records import FAILED, landed, task

HOUR = 3600


def store(machine, migrations):
    """Two open pieces of last week, and forty that landed, one in each half hour."""
    now, held = time.time(), Resting("human", "held", "")
    elsewhere = replace(task(101, held), repository=str(machine.repo), agent="other")
    works = [replace(each, created_at=now - 170 * HOUR) for each in (task(100, FAILED), elsewhere)]
    works += [replace(landed(task(n)), created_at=now - (n + 0.5) * HOUR / 2) for n in range(40)]
    machine.state.mkdir(mode=0o700)
    with contextlib.closing(sqlite3.connect(machine.state / "devplane.db")) as database, database:
        database.execute("CREATE TABLE migrations (name TEXT PRIMARY KEY)")
        for name in migrations:
            database.executescript(MIGRATIONS[name])
            database.execute("INSERT INTO migrations VALUES (?)", [name])
            for work in works * (name == "work"):
                record = json.dumps(to_builtins(work.with_checkout(git_dir="")))
                values = work.id, work.created_at, work.phase, work.removed, record
                database.execute("INSERT INTO work VALUES (?, 1, ?, ?, 0, ?, '', ?)", values)


def numbers(machine, *flags):
    lines = machine.cli("work", "list", *flags).stdout.splitlines()
    return sorted(int(line.split()[0][2:]) for line in lines if line.startswith("w-"))


@pytest.mark.parametrize("migrations", [[*MIGRATIONS], ["decisions", "work"]])
def test_open_and_recent_work_is_shown_and_json_has_it_all(machine, migrations):
    store(machine, migrations)
    assert numbers(machine) == [*range(20), 100, 101]
    assert "20 more ended earlier" in machine.cli("work", "list").stdout
    assert len(numbers(machine, "--all")) == len(machine.json("work", "list")) == 42


def test_filters_narrow_the_table_and_the_json(machine):
    store(machine, MIGRATIONS)
    assert numbers(machine, "--open") == [100, 101]
    assert numbers(machine, "--phase", "held", "--phase", "failed") == [100, 101]
    assert numbers(machine, "--project", ".") == numbers(machine, "--agent", "other") == [101]
    assert numbers(machine, "task 39") == [39] and numbers(machine, "--since", "1h") == [0, 1]
    assert len(machine.json("work", "list", "--phase", "landed")) == 40
    assert machine.cli("work", "list", "nothing").stdout == "No work matches.\n"
    assert "'held'" in machine.cli("work", "list", "--phase", "hold", code=2).stderr
