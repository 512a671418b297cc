"""Telling what a provider's failure calls for. An error's own fields count before its words."""

import re

from devplane.actors.driver import resets
from devplane.actors.driver.calls import Json, as_object
from devplane.schemas.work.talk import Cause, Setback

AUTHENTICATION_REQUIRED, QUOTA_EXCEEDED = -32000, -32003
# Claude's `errorKind` and Codex's `codexErrorInfo`.
KINDS: dict[str, Cause] = {
    "rate_limit": "usage_limit",
    "billing_error": "usage_limit",
    "usageLimitExceeded": "usage_limit",
    "rateLimitExceeded": "usage_limit",
    "authentication_failed": "signed_out",
    "oauth_org_not_allowed": "signed_out",
    "unauthorized": "signed_out",
    "overloaded": "outage",
    "server_error": "outage",
    "serverOverloaded": "outage",
    "internalServerError": "outage",
    "contextWindowExceeded": "too_long",
    "ContextOverflowError": "too_long",  # opencode's `errorName`
    "ProviderAuthError": "signed_out",
}
STATUSES: dict[int, Cause] = {401: "signed_out", 413: "too_long", 429: "usage_limit"}
STATUSES |= {402: "usage_limit", QUOTA_EXCEEDED: "usage_limit"}
STATUS = r"(?:error|status|code|http)\W{0,4}(?:code\W{1,3})?"
WORDS: dict[Cause, str] = {  # the first that matches
    "too_long": r"(prompt|input|conversation) [ia]s too long|context.(length|window|limit)"
    r"|maximum context|request.too.large|token count .{0,40}exceeds",
    "usage_limit": r"usage.?limit|rate.?limit|quota|\b429\b|too many requests|limit reached"
    r"|(hit|reached) your .{0,40}limit|resource.exhausted|exhausted your"
    r"|out of (extra usage|credits)|credit balance is too low",
    "signed_out": rf"{STATUS}401\b|unauthori[sz]ed|authentication.(error|failed|required)|/login\b"
    r"|(token|session|login|credentials?) (has |have |is |was )?(been )?(expired|revoked)"
    r"|(invalid|incorrect).(x-)?api.key|api key (is )?not valid|(log|sign) in again|invalid_grant",
    "outage": rf"{STATUS}5\d\d\b|overloaded|internal server error|bad gateway|high demand"
    r"|(service|temporarily) unavailable|gateway time|server had an error|timed out|fetch failed"
    r"|connection (error|reset|refused|closed)|stream disconnected|socket hang up|unable to connect"
    r"|\bE(CONN\w+|TIMEDOUT|NOTFOUND|AI_AGAIN)\b",
}
# A reply counts only if it opens like a provider's notice, since agents also write about these.
NOTICE = re.compile(
    r"(Claude (AI )?)?(usage|session|weekly|\d+-hour|(Opus|Sonnet)( weekly)?) limit "
    r"(reached|exceeded)"
    r"|You(.ve| have) (hit|reached|exceeded) your .{0,40}(limit|quota)"
    r"|(You(.re| are) )?out of extra usage|Credit balance is too low|Prompt is too long\W*$"
    r"|API Error: |Error: .{0,200}(\b429\b|rate.?limit|usage.?limit|quota)"
    r"|[^\n]{0,60} · Please run /login",
    re.IGNORECASE,
)
MAX_NOTICE = 600


def of_error(said: str, now: float, code: int = 0, data: object = None) -> Setback | None:
    """None if trying again would not help."""
    fields = as_object(data)
    cause = _by_fields(code, fields) or _by_words(said)
    # Gemini gives 500 for any error of its own, and others ask for a login at a usage limit.
    cause = cause or ("signed_out" if code == AUTHENTICATION_REQUIRED else None)
    cause = cause or ("outage" if 500 <= code < 600 else None)
    if cause is None:
        return None
    named = resets.in_fields(fields, now) or resets.in_words(said, now)
    return Setback(cause, said, named if cause == "usage_limit" else None)


def of_reply(text: str, now: float) -> Setback | None:
    """Some agents end the turn as usual, with the provider's notice for their last words."""
    return of_error(text, now) if len(text) <= MAX_NOTICE and NOTICE.match(text) else None


def _by_fields(code: int, fields: Json) -> Cause | None:
    kind = fields.get("errorKind") or fields.get("codexErrorInfo") or fields.get("errorName")
    for details in as_object(kind).values():
        if isinstance(status := as_object(details).get("httpStatusCode"), int):
            return STATUSES.get(status, "outage" if status >= 500 else None)
    return KINDS.get(str(kind)) or STATUSES.get(code)


def _by_words(said: str) -> Cause | None:
    return next((c for c, words in WORDS.items() if re.search(words, said, re.IGNORECASE)), None)
