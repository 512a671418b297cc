"""Telemetry against a bare loop, a decision under a flood, and the lists over a million events."""

import contextlib
import json
import sqlite3
import statistics
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from benchmarks.figures import in_f, report
from google.protobuf import json_format
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from support.machine import DATA
from support.otlp import JSON, PROTOBUF, Exporter
from support.vendors import Agent

REQUESTS, RECORDS, SENDERS, EVENTS, SESSIONS = 100, 200, 4, 1_000_000, 50


def bodies(kind, only_usage, requests=REQUESTS):
    """Claude Code's captured records, each with a time of its own, from twenty sessions."""
    captured = ExportLogsServiceRequest.FromString((DATA / "otlp/claude-logs.pb").read_bytes())
    pool = [each for group in captured.resource_logs for each in group.scope_logs[0].log_records]
    pool = [each for each in pool if not only_usage or "api_request" in each.body.string_value]
    for number in range(requests):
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
            mix = "only usage" if only_usage else "the captured mix"
            note = f"{REQUESTS * RECORDS / ours:,.0f} records/s"
            name = f"telemetry, {'JSON' if kind == JSON else 'protobuf'}, {mix}"
            report(name, bare / ours, "x bare", at_least=0.5, note=note)


def flood(machine, exporter, rounds):
    call = machine.payload("PreToolUse", "Bash", {"command": "make"})
    hook = ["/bin/sh", "-c", machine.hook_command("PreToolUse")], call
    sent, over = list(bodies(PROTOBUF, True)), threading.Event()

    def send():
        while not over.is_set():
            for body in sent[::10]:
                exporter.post(body, kind=PROTOBUF)

    with ThreadPoolExecutor(SENDERS) as pool:
        for _ in range(SENDERS):
            pool.submit(send)
        in_f(machine, {"a decision under a telemetry flood": hook}, rounds)
        over.set()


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
        f"'claude', {session}, '/p', '/p', NULL, 1, NULL",
        "sessions": f"{session}, 'ended', {now} - i, {record}",
    }
    with contextlib.closing(sqlite3.connect(machine.state / "devplane.db")) as database, database:
        for table, row in rows.items():
            numbers = count.format(5_000 if table == "sessions" else EVENTS)
            database.execute(f"INSERT INTO {table} {numbers} SELECT {row} FROM n")


@contextlib.contextmanager
def crowd(machine):
    """A million events behind it, and fifty live sessions of which five wait."""
    machine.cli("start")
    machine.cli("stop")
    fill(machine)
    machine.cli("start")
    with contextlib.ExitStack() as stack:
        for number in range(SESSIONS):
            agent = stack.enter_context(Agent(machine, "claude"))
            agent.shell(f"make {number}", "PermissionRequest" if number < 5 else None)
        assert machine.inbox_kinds().count("permission") == 5
        yield


def measure(machine, options):
    print("Watching")
    machine.project()
    machine.cli("connect", "claude", "--yes")
    exporter = Exporter(machine)
    ingest(machine, exporter)
    flood(machine, exporter, options.rounds)
    with crowd(machine):
        verbs = (["--help"], ["ls"], ["inbox"], ["explain", "make"])
        commands = {
            f"{verb[0]}, 50 sessions, a million events": ([machine.program, *verb], "")
            for verb in verbs
        }
        in_f(machine, commands, options.rounds // 4, at_most=12)
