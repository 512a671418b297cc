"""An OTLP body, in either encoding, as flat records that hold only allow-listed attributes."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

# Nothing else gets past this file: no account, email, host, prompt, reply or tool output.
ALLOWED = frozenset(
    """service.name event.name event.kind event.sequence event.timestamp session.id conversation.id
    model type token_type request_id tool_use_id call_id
    input_tokens output_tokens cache_read_tokens cache_creation_tokens cost_usd
    input_token_count output_token_count cached_token_count cached_content_token_count
    thoughts_token_count tool_token_count
    gen_ai.conversation.id gen_ai.operation.name gen_ai.request.model gen_ai.response.model
    gen_ai.response.id gen_ai.token.type gen_ai.usage.cost gen_ai.usage.input_tokens
    gen_ai.usage.output_tokens gen_ai.usage.prompt_tokens gen_ai.usage.completion_tokens
    gen_ai.usage.cache_read.input_tokens""".split()
)
SCALARS = frozenset((str, int, float))
MAX_RECORDS = 50_000
MAX_CONTAINERS = 1_000_000  # in JSON, where each `{}` would take thirty times its size
CUMULATIVE = (2, "AGGREGATION_TEMPORALITY_CUMULATIVE")
# signal: the names of its three levels, in JSON and in protobuf
LEVELS = {
    "logs": (
        ("resourceLogs", "scopeLogs", "logRecords"),
        ("resource_logs", "scope_logs", "log_records"),
    ),
    "traces": (
        ("resourceSpans", "scopeSpans", "spans"),
        ("resource_spans", "scope_spans", "spans"),
    ),
    "metrics": (
        ("resourceMetrics", "scopeMetrics", "metrics"),
        ("resource_metrics", "scope_metrics", "metrics"),
    ),
}

Attributes = dict[str, Any]


class TooLargeError(Exception):
    pass


class Record(NamedTuple):
    """A log record, a span, or one point of a metric."""

    resource: Attributes
    attributes: Attributes
    name: str
    nanoseconds: object
    identity: object  # tells it from others; the points of one running total share it
    value: object = None


def read(signal: str, body: bytes, is_json: bool) -> Iterator[Record]:
    """Raises ValueError if the body is not an export request."""
    records = _from_json(signal, body) if is_json else _from_protobuf(signal, body)
    try:
        for number, record in enumerate(records):
            if number >= MAX_RECORDS:
                raise TooLargeError(f"a request may hold {MAX_RECORDS:,} records")
            yield record
    except (TypeError, AttributeError, LookupError, RecursionError, OverflowError):
        raise ValueError(f"it does not have the shape of an OTLP {signal} request") from None


def _list(holder: Any, key: str) -> list[Any]:
    found = holder.get(key)
    if found is not None and not isinstance(found, list):
        raise TypeError(key)
    return found or []


def _json_attributes(holder: Any) -> Attributes:
    return {
        each["key"]: value
        for each in _list(holder, "attributes")
        if each["key"] in ALLOWED
        for value in (each.get("value") or {}).values()
        if type(value) in SCALARS
    }


def _loads(body: bytes) -> Any:
    try:
        return orjson.loads(body)
    except ValueError:  # JavaScript writes half a surrogate pair when it cuts a text short
        return json.loads(body)


def _is_wanted(name: str) -> bool:
    """Claude Code names each event in its body, so most need not be read at all."""
    return not name.startswith("claude_code.") or name.endswith(("api_request", "tool_decision"))


def _from_json(signal: str, body: bytes) -> Iterator[Record]:
    if body.count(b"{") + body.count(b"[") > MAX_CONTAINERS:
        raise TooLargeError(f"a request may hold {MAX_CONTAINERS:,} objects")
    outer, middle, inner = LEVELS[signal][0]
    for group in _list(_loads(body), outer):
        resource = _json_attributes(group.get("resource") or {})
        for each in (each for scope in _list(group, middle) for each in _list(scope, inner)):
            if signal == "logs":
                at = int(each.get("timeUnixNano") or 0) or int(
                    each.get("observedTimeUnixNano") or 0
                )
                name = (each.get("body") or {}).get("stringValue") or each.get("eventName") or ""
                wanted = _json_attributes(each) if _is_wanted(name) else {}
                yield Record(resource, wanted, name[:100], at, at)
            elif signal == "traces":
                identity = str(each.get("traceId", "")).lower(), str(each.get("spanId", "")).lower()
                at = int(each.get("endTimeUnixNano") or 0)
                yield Record(resource, _json_attributes(each), "", at, (*identity, at))
            else:
                data = each.get("sum") or each.get("histogram") or {}
                for point in _list(data, "dataPoints"):
                    at, start = (
                        int(point.get(k) or 0) for k in ("timeUnixNano", "startTimeUnixNano")
                    )
                    value = next(
                        (point[k] for k in ("asDouble", "asInt", "sum") if k in point), None
                    )
                    series = sorted(
                        (a["key"], *map(str, a["value"].values()))
                        for a in _list(point, "attributes")
                    )
                    identity = series, start, data.get("aggregationTemporality") in CUMULATIVE or at  # type: ignore[assignment]
                    yield Record(
                        resource,
                        _json_attributes(point),
                        str(each.get("name")),
                        at,
                        identity,
                        value,
                    )


def _scalar(value: Any) -> object:
    return value.string_value or value.int_value or value.double_value


def _protobuf_attributes(holder: Any) -> Attributes:
    return {key: _scalar(each.value) for each in holder.attributes if (key := each.key) in ALLOWED}


def _from_protobuf(signal: str, body: bytes) -> Iterator[Record]:
    # An idle daemon does without these.
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
    from opentelemetry.proto.collector.metrics.v1 import metrics_service_pb2
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    kinds: dict[str, Any] = {"logs": ExportLogsServiceRequest, "traces": ExportTraceServiceRequest}
    try:
        request = kinds.get(signal, metrics_service_pb2.ExportMetricsServiceRequest).FromString(
            body
        )
    except DecodeError as error:
        raise ValueError(str(error)) from None
    outer, middle, inner = LEVELS[signal][1]
    for group in getattr(request, outer):
        resource = _protobuf_attributes(group.resource)
        for each in (each for scope in getattr(group, middle) for each in getattr(scope, inner)):
            if signal == "logs":
                at = each.time_unix_nano or each.observed_time_unix_nano
                name = each.body.string_value or each.event_name
                wanted = _protobuf_attributes(each) if _is_wanted(name) else {}
                yield Record(resource, wanted, name[:100], at, at)
            elif signal == "traces":
                at = each.end_time_unix_nano
                identity: object = each.trace_id.hex(), each.span_id.hex(), at
                yield Record(resource, _protobuf_attributes(each), "", at, identity)
            else:
                data = each.sum if each.HasField("sum") else each.histogram
                for point in data.data_points:
                    value = point.as_double or point.as_int if each.HasField("sum") else point.sum
                    series = sorted((a.key, str(_scalar(a.value))) for a in point.attributes)
                    at, start = point.time_unix_nano, point.start_time_unix_nano
                    identity = series, start, data.aggregation_temporality in CUMULATIVE or at
                    yield Record(
                        resource, _protobuf_attributes(point), each.name, at, identity, value
                    )
