"""Claude Code's hook dialect."""

from devplane.hookclient.engine.model import ALLOW, ASK, DENY, Verdict

BEFORE_CALL, BEFORE_PROMPT = "PreToolUse", "PermissionRequest"
EVENTS = (BEFORE_CALL, BEFORE_PROMPT)


def explanation(verdict: Verdict) -> str:
    action = "denied this" if verdict.verdict == DENY else "asks first"
    return f"Devplane {action} ({verdict.rule}): {verdict.reason}."


def answer(event: str, verdict: Verdict) -> dict[str, object]:
    """What to print. PreToolUse never grants: that would also skip the vendor's own checks."""
    output: dict[str, object]
    if event == BEFORE_CALL and verdict.verdict in (DENY, ASK):
        output = {
            "permissionDecision": verdict.verdict,
            "permissionDecisionReason": explanation(verdict),
        }
    elif event == BEFORE_PROMPT and verdict.verdict == DENY:
        output = {"decision": {"behavior": DENY, "message": explanation(verdict)}}
    elif event == BEFORE_PROMPT and verdict.verdict == ALLOW:
        output = {"decision": {"behavior": ALLOW}}
    else:
        return {}
    return {"hookSpecificOutput": {"hookEventName": event, **output}}
