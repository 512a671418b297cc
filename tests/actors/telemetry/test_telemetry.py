"""The OTLP receiver, with what the real agents export."""

import gzip
import json
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from google.protobuf import json_format
from hypothesis import given, settings
from hypothesis import strategies as st
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from devplane.actors.telemetry import records
from devplane.actors.telemetry.dialects import understand
from support.api import Api
from support.machine import DATA, until
from support.otlp import PROTOBUF, Exporter, attributes, logs, request
from support.selection import examples
from support.vendors import Agent

KINDS = {
    "logs": ExportLogsServiceRequest,
    "metrics": ExportMetricsServiceRequest,
    "traces": ExportTraceServiceRequest,
}


@pytest.fixture
def exporter(machine):
    return Exporter(machine)


def totals(machine):
    names = ("vendor", "turns", "input_tokens", "output_tokens", "cost_usd")
    return sorted(tuple(each[name] for name in names) for each in machine.json("ls", "--all"))


def captured(*names):
    return [
        (name.partition("-")[2].partition(".")[0], (DATA / "otlp" / name).read_bytes())
        for name in names
    ]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["claude-logs.pb", "claude-metrics.pb"], ("claude", 11, 1100, 110, 0.0066)),
        (["claude-metrics.json"], ("claude", None, 1100, 110, 0.0066)),
        (
            ["codex-logs.json", "codex-metrics.json", "codex-traces.json"],
            ("codex", 1, 1000, 50, None),
        ),
        (["copilot-traces.json", "copilot-metrics.json"], ("copilot", 1, 1000, 50, None)),
        (["gemini-logs.json", "gemini-traces.json"], ("gemini", 1, 1000, 50, None)),
        (["gemini-logs.json", "gemini-metrics.json"], ("gemini", 1, 4000, 200, None)),
    ],
)
@pytest.mark.sampled
def test_each_vendors_exports_count_once_however_often_they_come(
    machine, exporter, names, expected
):
    for _ in range(2):
        for signal, body in captured(*names):
            assert (
                exporter.post(body, signal, PROTOBUF if ".pb" in names[0] else "application/json")
                == 200
            )
        assert totals(machine) == [expected]
        machine.kill_actor("telemetry")
    assert machine.json("ls", "--all")[0]["state"] == "unknown"


def test_every_token_is_in_the_totals_once(machine):
    exporter, api = Exporter(machine), Api(machine)
    counts = {"input_token_count": 1000, "output_token_count": 50}
    codex = {"cached_token_count": 800, "tool_token_count": 1050}
    gemini = {"cached_content_token_count": 800, "thoughts_token_count": 7, "tool_token_count": 3}
    sent = {
        "claude": request("claude", cache_read_tokens=600, cache_creation_tokens=200),
        "codex": {"event.name": "codex.sse_event", "session.id": "codex", **counts, **codex},
        "gemini": {"event.name": "gemini_cli.api_response", "session.id": "g", **counts, **gemini},
    }
    for vendor, record in sent.items():
        assert exporter.post(logs(record, record, service=vendor)) == 200
    listed = machine.json("ls", "--all")
    assert {each["vendor"]: (each["cached_tokens"], each["total_tokens"]) for each in listed} == {
        "claude": (1600, 2 * 910),
        "codex": (1600, 2 * 1050),
        "gemini": (1600, 2 * 1060),
    }
    assert api.get("/api/spend")["total"]["tokens"] == 2 * (910 + 1050 + 1060)


@pytest.mark.parametrize("name", [path.name for path in sorted((DATA / "otlp").glob("*.json"))])
def test_both_encodings_say_the_same(name):
    [(signal, body)] = captured(name)
    message = json_format.Parse(body, KINDS[signal](), ignore_unknown_fields=True)

    def read(data, is_json):
        measures, _ = understand(signal, records.read(signal, data, is_json))
        return [(m.vendor, m.session, m.model, m.turns, m.input, m.output, m.usd) for m in measures]

    assert read(message.SerializeToString(), False) == read(body, True)


def test_running_totals_and_deltas_add_up_differently(machine, exporter):
    for session, temporality in (("deltas", 1), ("totals", 2)):
        for at, value in ((2, 1.0), (4, 4.0), (3, 2.0)):
            point = {"startTimeUnixNano": "1", "timeUnixNano": str(at), "asDouble": value}
            point["attributes"] = attributes({"session.id": session})
            data = {"aggregationTemporality": temporality, "dataPoints": [point]}
            metric = {"name": "claude_code.cost.usage", "sum": data}
            exporter.post(
                {"resourceMetrics": [{"scopeMetrics": [{"metrics": [metric]}]}]}, "metrics"
            )
    assert {each["id"]: each["cost_usd"] for each in machine.json("ls", "--all")} == {
        "deltas": 7,
        "totals": 4,
    }


def test_a_driven_conversations_cost_is_not_added_to_its_telemetry(machine, exporter):
    machine.project()
    machine.script([{"cost": 0.5}])
    work = machine.work("--wait")
    exporter.post(logs(request(work["session"]), request(work["session"])))
    assert totals(machine) == [("script", 2, 200, 20, 0.5)]


def test_gzip_and_chunks_and_the_answer_in_the_requests_own_type(machine, exporter):
    packed = gzip.compress(json.dumps(logs(request())).encode())
    kind = "application/json; charset=utf-8"
    assert exporter.post([packed[:9], packed[9:]], kind=kind, Content_Encoding="gzip") == 200
    assert exporter.answer == b"{}" and totals(machine) == [("claude", 1, 100, 10, 0.25)]
    assert (exporter.post(b"", "traces", PROTOBUF), exporter.answer) == (200, b"")
    assert exporter.response.getheader("Content-Type") == PROTOBUF


def test_nothing_off_the_allow_list_reaches_the_disk(machine, exporter):
    keys = "user.email user.account_uuid organization.id prompt prompt_text response output new.key"
    private = dict.fromkeys(keys.split(), "CANARY")
    body = logs(request(**private), request(model="CANARY says"), request("CANARY@example.invalid"))
    body["resourceLogs"][0]["resource"]["attributes"] += attributes(private)
    body["resourceLogs"][0]["scopeLogs"][0]["logRecords"][0]["body"] = {"stringValue": "CANARY"}
    assert exporter.post(body) == 200 and exporter.post(b'{"CANARY') == 400
    assert totals(machine) == [("claude", 2, 200, 20, 0.5)]
    files = [path for path in machine.state.rglob("*") if path.is_file()]
    assert not [path for path in files if b"CANARY" in path.read_bytes()]


def test_what_is_refused_and_with_which_status(machine, exporter):
    good, post = logs(request()), exporter.post
    assert post(good, Origin="https://a.example") == post(good, Origin="null") == 403
    assert post(good, Sec_Fetch_Site="cross-site") == post(good, Host="a.example") == 403
    assert (post(good, "decide"), post(None, method="GET")) == (404, 405)
    assert post(good, kind="text/plain") == post(good, Content_Encoding="br") == 415
    malformed = [
        b"",
        b"[]",
        b'{"resourceLogs": 1}',
        b'{"resourceLogs": [1]}',
        b"[" * 100_000,
        b"\xff",
    ]
    assert [post(each) for each in malformed] == [400] * len(malformed)
    assert "message" in json.loads(exporter.answer)
    assert post(b"\xff\xff", kind=PROTOBUF) == post(good, Content_Encoding="gzip") == 400
    assert post(None, Content_Length=str(10**12)) == post([b" " * 10**6] * 9) == 413
    assert totals(machine) == [] and machine.actor("telemetry")["restarts"] == 0


def test_bodies_that_unpack_to_far_more_stay_under_the_memory_cap(machine, exporter):
    def field(number, data):
        size, length = len(data), b""
        while size > 127:
            length, size = length + bytes([size & 127 | 128]), size >> 7
        return bytes([number << 3 | 2]) + length + bytes([size]) + data

    assert exporter.post(gzip.compress(bytes(300_000_000), 1), Content_Encoding="gzip") == 413
    assert exporter.post(b'{"resourceLogs":[' + b"{}," * 2_500_000 + b"{}]}") == 413
    assert exporter.post(field(1, field(2, b"\x12\x00" * 3_900_000)), kind=PROTOBUF) in (400, 413)
    with open(f"/proc/{machine.actor('telemetry')['pid']}/status") as status:
        peak = next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    assert peak < 250_000 and exporter.post(logs(request())) == 200


def test_amounts_that_cannot_be_are_not_counted(machine, exporter):
    odd = [request(usd=each, input_tokens=each) for each in ("NaN", "1e999", -1, "x", 10**400)]
    assert exporter.post(logs(*odd)) == 200 and totals(machine) == [("claude", 5, None, 50, None)]


KEYS = "resourceLogs scopeLogs logRecords resourceSpans scopeSpans spans resourceMetrics".split()
KEYS += "scopeMetrics metrics sum dataPoints attributes key value body timeUnixNano".split()
LEAVES = st.none() | st.floats() | st.integers() | st.sampled_from(["session.id", "", "\ud800"])
TREES = st.recursive(
    LEAVES, lambda each: st.lists(each) | st.dictionaries(st.sampled_from(KEYS), each)
)


@settings(max_examples=examples(300))
@given(TREES, st.sampled_from(list(KINDS)))
def test_any_json_is_understood_or_refused_as_malformed(tree, signal):
    outer, middle, inner = records.LEVELS[signal][0]
    body = json.dumps({outer: [{middle: [{inner: [tree]}]}]}).encode()
    try:
        found = understand(signal, records.read(signal, body, True))
    except ValueError:
        found = [], []
    assert found == ([], [])


def test_an_export_is_acknowledged_only_once_stored(machine, exporter):
    store, body = psutil.Process(machine.actor("store")["pid"]), logs(request())
    store.suspend()
    assert exporter.post(body) == 503 and exporter.response.getheader("Retry-After")
    store.resume()
    assert exporter.post(body) == 200 and totals(machine) == [("claude", 1, 100, 10, 0.25)]


def test_decisions_go_on_and_are_all_kept_under_a_flood(connected, exporter):
    connected.configure(policy={"never_auto": ["Bash(rm *)"]})
    with ThreadPoolExecutor(4) as pool:
        sent = pool.map(lambda n: exporter.post(logs(*[request(f"s{n}")] * 500)), range(24))
        assert [connected.verdict(f"rm {n}") for n in range(20)] == ["deny"] * 20
        assert set(sent) == {200}
    assert len(connected.json("audit")) == 20
    assert sum(each["turns"] or 0 for each in connected.json("ls", "--all")) == 12_000


def test_a_budget_raises_a_cost_spike_and_an_answer_clears_a_prompt(connected, exporter):
    connected.configure(budget={"default_usd": 1})
    with Agent(connected, "claude") as agent:
        agent.shell("make", tool_use_id="call")
        agent.shell("make", "PermissionRequest")
        exporter.post(logs(request(agent.id, 0.75)))
        until(lambda: connected.inbox_kinds() == ["permission"])
        answer = {"event.name": "tool_decision", "session.id": agent.id, "tool_use_id": "call"}
        exporter.post(logs(request(agent.id, 0.75), answer))
        assert connected.inbox_kinds() == ["cost_spike"] and agent.row()["cost_usd"] == 1.5


def test_a_cost_with_a_gap_is_shown_as_a_least_amount(machine):
    machine.cli("connect", "claude", "--yes")
    exporter = Exporter(machine)
    with Agent(machine, "claude") as busy, Agent(machine, "claude") as later:
        busy.send("UserPromptSubmit")
        exporter.post(logs(request(busy.id)))
        assert not busy.row()["usage_is_partial"]
        machine.cli("stop")
        later.send("SessionStart")
        exporter = Exporter(machine)
        until(lambda: busy.row()["usage_is_partial"])
        later.send("UserPromptSubmit")
        exporter.post(logs(request(later.id)))
        assert (later.row()["cost_usd"], later.row()["usage_is_partial"]) == (0.25, False)
        assert machine.cli("ls", "--all").stdout.count("$0.25 or more") == 1
        total = Api(machine).get("/api/spend")["total"]
        assert (total["usd"], total["unknown"]) == (0.5, 1)


def test_so_is_that_of_a_session_that_began_while_nothing_listened(connected):
    with Agent(connected, "claude") as agent:
        agent.send("UserPromptSubmit")
        agent.send("Stop")
        Exporter(connected).post(logs(request(agent.id)))
        assert until(lambda: agent.row()["usage_is_partial"])
