"""What each vendor's records, and those of the GenAI conventions, say about usage.

Vendors report one request several ways. Each way is a source of its own, and sources are never
added together.
"""

import functools
import hashlib
import re
import time
from collections.abc import Iterable

import ormsgpack

from devplane.actors.telemetry.records import Record
from devplane.schemas.observations import Measure, Observation

VENDORS = ("claude", "codex", "copilot", "gemini", "opencode")
MAX_TOKENS, MAX_USD = 10**12, 10**6
# An id or a name, and so neither prose nor an email address.
NAME = re.compile(r"[\w.:/\[\]=+-]{1,200}(@\d+)?", re.ASCII)

# event: the attributes for input, output and cached tokens, and for dollars
REQUESTS: dict[str, tuple[str, ...]] = {
    "api_request": ("input_tokens", "output_tokens", "cache_read_tokens", "cost_usd"),
    "sse_event": ("input_token_count", "output_token_count", "cached_token_count", ""),
    "websocket_event": ("input_token_count", "output_token_count", "cached_token_count", ""),
    "api_response": ("input_token_count", "output_token_count", "cached_content_token_count", ""),
}
# event: what its vendor counts apart from those three, and the place of the one that it adds to
APART = {
    "api_request": {"cache_creation_tokens": 2},
    "api_response": {"tool_token_count": 0, "thoughts_token_count": 1},
}
GEN_AI = tuple(
    f"gen_ai.usage.{name}"
    for name in ("input_tokens", "output_tokens", "cache_read.input_tokens", "cost")
)
OLDER_GEN_AI = ("gen_ai.usage.prompt_tokens", "gen_ai.usage.completion_tokens", *GEN_AI[2:])
TOTALS = ("invoke_agent", "invoke_workflow", "create_agent", "execute_tool")  # repeat their parts
TOKEN_METRICS = ("claude_code.token.usage", "gemini_cli.token.usage", "gen_ai.client.token.usage")
TOKEN_TYPES = {
    **dict.fromkeys(("input", "tool"), "input"),
    **dict.fromkeys(("output", "thought"), "output"),
    **dict.fromkeys(("cache", "cacheRead", "cacheCreation"), "cached"),
}


def _name(value: object) -> str:
    return _checked(value) if isinstance(value, str) and len(value) < 300 else ""


@functools.lru_cache(1_024)
def _checked(name: str) -> str:
    return name if NAME.fullmatch(name) else ""


def _amount(value: object, most: float) -> float | None:
    """Some vendors send numbers as text."""
    try:
        number = float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return None
    return number if 0 <= number <= most else None


def _tokens(value: object) -> int:
    return 0 if value is None else int(_amount(value, MAX_TOKENS) or 0)


@functools.lru_cache(256)
def _vendor(service: str, event: str) -> str:
    return next(
        (each for each in VENDORS if each in event or each in service), service or "unknown"
    )


def _key(*about: object) -> str:
    """The same for a record that is sent again."""
    try:
        packed = ormsgpack.packb(about)
    except ormsgpack.MsgpackEncodeError:
        packed = ascii(about).encode()
    return hashlib.blake2b(packed, digest_size=12).hexdigest()


def understand(signal: str, records: Iterable[Record]) -> tuple[list[Measure], list[Observation]]:
    measures, answers, now = [], [], time.time()
    for record in records:
        if not record.attributes:
            continue
        get = record.attributes.get
        # Gemini's resource names another session than its records do, so theirs come first.
        session = get("session.id") or get("conversation.id") or get("gen_ai.conversation.id")
        event = str(get("event.name") or record.name)
        kind = event.rpartition(".")[2]
        fields = _fields(signal, record, kind)
        if not fields and kind != "tool_decision":
            continue
        if not (session := _name(session or record.resource.get("session.id"))):
            continue
        at = (_amount(record.nanoseconds, now * 1e9) or now * 1e9) / 1e9
        key = _key(session, event, record.identity, signal == "metrics" or record.attributes)
        if signal != "metrics":  # whose time moves on. Keys in order keep the index cheap to grow.
            key = f"{int(_amount(record.nanoseconds, 2**63) or 0) >> 30:09x}{key}"
        vendor = _vendor(_name(record.resource.get("service.name")), event[:20])
        if not fields:
            if call_id := _name(get("tool_use_id") or get("call_id")):
                answers.append(Observation(key, at, "answered", vendor, session, call_id=call_id))
            continue
        model = _name(get("model") or get("gen_ai.response.model") or get("gen_ai.request.model"))
        measures.append(Measure(key, at, vendor, session, fields[0], model, *fields[1:]))
    return measures, answers


def _fields(
    signal: str, record: Record, kind: str
) -> tuple[str, int, int, int, int, float | None] | None:
    """The source, turns, input, output and cached tokens, and dollars."""
    attributes, get = record.attributes, record.attributes.get
    if signal == "metrics":
        if record.name == "claude_code.cost.usage":
            return record.name, 0, 0, 0, 0, _amount(record.value, MAX_USD)
        which = TOKEN_TYPES.get(str(get("type") or get("gen_ai.token.type")))
        if record.name not in TOKEN_METRICS or not which:
            return None
        count = _tokens(record.value)
        counts = (count * (which == each) for each in ("input", "output", "cached"))
        return record.name, 0, next(counts), next(counts), next(counts), None
    source, names = signal, REQUESTS.get(kind) if signal == "logs" else None
    if names is None and get("gen_ai.operation.name") not in TOTALS:
        source, names = (
            f"gen_ai {signal}",
            OLDER_GEN_AI if OLDER_GEN_AI[0] in attributes else GEN_AI,
        )
    # Codex logs each completion twice, and only one of the two has tokens.
    if names is None or not (
        names[0] in attributes or names[1] in attributes or names[3] in attributes
    ):
        return None
    tokens = [_tokens(get(names[0])), _tokens(get(names[1])), _tokens(get(names[2]))]
    for name, place in APART.get(kind, {}).items():
        tokens[place] += _tokens(get(name))
    return source, 1, tokens[0], tokens[1], tokens[2], _amount(get(names[3]), MAX_USD)
