"""Telemetry against a bare loop, a decision under a flood, and the lists over a million events.

.venv/bin/python tests/benchmarks/watching.py [--devplane PROGRAM] [--rounds N]
"""

import argparse
import contextlib
import json
import sqlite3
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks.hook import wall
from google.protobuf import json_format
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from devplane.ops import launcher
from devplane.schemas.layout import Layout
from support.machine import DATA, Machine
from support.otlp import JSON, PROTOBUF, Exporter
from support.vendors import Agent

REQUESTS, RECORDS, SENDERS, EVENTS = 100, 200, 4, 1_000_000


def bodies(kind, only_usage):
    """Claude Code's captured records, each with a time of its own, from twenty sessions."""
    captured = ExportLogsServiceRequest.FromString((DATA / "otlp/claude-logs.pb").read_bytes())
    pool = [each for group in captured.resource_logs for each in group.scope_logs[0].log_records]
    pool = [each for each in pool if not only_usage or "api_request" in each.body.string_value]
    for number in range(REQUESTS):
        message, now = ExportLogsServiceRequest(), time.time_ns()
        group = message.resource_logs.add(resource=captured.resource_logs[0].resource)
        listed = group.scope_logs.add().log_records
        for at in range(RECORDS):
            listed.append(pool[at % len(pool)])
            listed[-1].time_unix_nano = now + at
            session = next(each for each in listed[-1].attributes if each.key == "session.id")
            session.value.string_value = f"session-{number % 20}"
        is_json = kind == JSON
        yield (
            json.dumps(json_format.MessageToDict(message)).encode()
            if is_json
            else message.SerializeToString()
        )


def bare_rows(body, kind):
    if kind == JSON:
        for each in json.loads(body)["resourceLogs"][0]["scopeLogs"][0]["logRecords"]:
            values = {a["key"]: next(iter(a["value"].values())) for a in each["attributes"]}
            yield int(each["timeUnixNano"]), values
    else:
        for each in (
            ExportLogsServiceRequest.FromString(body).resource_logs[0].scope_logs[0].log_records
        ):
            values = {a.key: getattr(a.value, a.value.WhichOneof("value")) for a in each.attributes}
            yield each.time_unix_nano, values


def bare_loop(path, sent, kind):
    """Decode each request, and insert a row of five fields for each record in one transaction."""
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(
            """PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
            CREATE TABLE IF NOT EXISTS events (at, session, name, tokens, usd)"""
        )
        names = ("session.id", "event.name", "input_tokens", "cost_usd")
        started = time.perf_counter()
        for body in sent:
            with database:
                rows = [(at, *map(values.get, names)) for at, values in bare_rows(body, kind)]
                database.executemany("INSERT INTO events VALUES (?, ?, ?, ?, ?)", rows)
        return time.perf_counter() - started


def ingest(machine, exporter):
    for kind in (PROTOBUF, JSON):
        for only_usage in (False, True):
            pairs = []
            for _ in range(3):
                sent = list(bodies(kind, only_usage))
                bare, started = bare_loop(machine.top / "bare.db", sent, kind), time.perf_counter()
                with ThreadPoolExecutor(SENDERS) as pool:
                    assert set(
                        pool.map(lambda body, k=kind: exporter.post(body, kind=k), sent)
                    ) == {200}
                pairs.append((bare, time.perf_counter() - started))
            bare, ours = map(statistics.median, zip(*pairs, strict=True))
            mix = "only usage records" if only_usage else "the captured mix"
            rate = REQUESTS * RECORDS / ours
            print(
                f"  {kind:<24}{mix:<20}{rate:9,.0f} records/s {bare / ours:5.2f} of the bare loop"
            )


def in_f(machine, commands, rounds):
    python = str(launcher.targets(Layout(machine.state))[0])
    commands = {"F": ([python, "-I", "-S", "-c", "pass"], "")} | commands
    times = {name: [] for name in commands}
    for _ in range(rounds):
        for name, (argv, stdin) in commands.items():
            times[name].append(wall(argv, stdin, machine))
    medians = {name: statistics.median(each) for name, each in times.items()}
    for name, median in medians.items():
        print(f"  {name:<18}{median * 1000:7.1f} ms {median / medians['F']:6.2f} F")


def flood(machine, exporter, rounds):
    call = machine.payload("PreToolUse", "Bash", {"command": "make"})
    hook = {"hook": (["/bin/sh", "-c", machine.hook_command("PreToolUse")], call)}
    print("a decision, in quiet")
    in_f(machine, hook, rounds)
    sent, over = list(bodies(PROTOBUF, True)), threading.Event()

    def send():
        while not over.is_set():
            for body in sent[::10]:
                exporter.post(body, kind=PROTOBUF)

    with ThreadPoolExecutor(SENDERS) as pool:
        for _ in range(SENDERS):
            pool.submit(send)
        print("a decision, under a flood")
        in_f(machine, hook, rounds)
        over.set()
    late = sum(row["late"] for row in machine.json("audit", "--limit", rounds))
    print(f"  {late} of {rounds} records were late")


def fill(machine):
    """A million rows in each table that grows, and 5,000 sessions that have ended."""
    count = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {})"
    now, session = time.time(), "'old' || (i % 5000)"
    record = (
        f"json_object('id', {session}, 'vendor', 'claude', 'state', 'ended', 'started_at', 1, "
        "'updated_at', 1)"
    )
    rows = {
        "events": f"NULL, {now}, 'w-' || (i % 999), 'says', 'words', 'plain'",
        "observations": f"i, {now} - i, {session}, 'ran'",
        "measures": f"i, {now}, 1, 100, 10, 0, 0.01",
        "decisions": f"NULL, {now} - i, 'none', NULL, 'Bash', 'make ' || i, 'why', i, 0, "
        f"'claude', {session}, '/p', '/p', NULL, 1",
        "sessions": f"{session}, 'ended', {now} - i, {record}",
    }
    with contextlib.closing(sqlite3.connect(machine.state / "devplane.db")) as database, database:
        for table, row in rows.items():
            numbers = count.format(5_000 if table == "sessions" else EVENTS)
            database.execute(f"INSERT INTO {table} {numbers} SELECT {row} FROM n")


def lists(machine, rounds):
    machine.cli("stop")
    fill(machine)
    machine.cli("start")
    with contextlib.ExitStack() as stack:
        for number in range(20):
            agent = stack.enter_context(Agent(machine, "claude"))
            agent.shell(f"make {number}", "PermissionRequest" if number < 5 else None)
        assert len(machine.json("inbox")) == 5
        print("twenty live sessions, five waiting, and a million events")
        verbs = (["--help"], ["ls"], ["inbox"], ["explain", "make"])
        in_f(machine, {verb[0]: ([machine.program, *verb], "") for verb in verbs}, rounds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--devplane", type=Path, help="another installation to measure")
    parser.add_argument("--rounds", type=int, default=40)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as top:
        machine = Machine(Path(top))
        machine.program = options.devplane or machine.program
        machine.project()
        machine.cli("connect", "claude", "--yes")
        try:
            exporter = Exporter(machine)
            print("telemetry")
            ingest(machine, exporter)
            flood(machine, exporter, options.rounds)
            lists(machine, options.rounds)
        finally:
            machine.cli("stop")


if __name__ == "__main__":
    main()
