"""Claude Code's hook dialect."""

from devplane.hookclient.dialect import BEFORE_CALL, BEFORE_PROMPT, Dialect, Json, explanation
from devplane.hookclient.engine.model import ALLOW, ASK, DENY, Verdict
from devplane.hookclient.system import getenv

EVENTS = (BEFORE_CALL, BEFORE_PROMPT)
# Never WorktreeCreate: a hook on it replaces Claude Code's own way of making a worktree.
OBSERVED = {
    "SessionStart": "started",
    "UserPromptSubmit": "prompted",
    "PostToolUse": "ran",
    "PostToolUseFailure": "ran",
    "Notification": "notice",
    "Stop": "stopped",
    "StopFailure": "failed",
    "SubagentStop": "delegated",
    "SessionEnd": "ended",
}


def answer(event: str, verdict: Verdict) -> Json:
    """PreToolUse never grants: that would also skip the vendor's own checks."""
    output: Json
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


class Claude(Dialect):
    vendor, title, project_variable = "claude", "Claude Code", "CLAUDE_PROJECT_DIR"
    deciding, observed = {event: event for event in EVENTS}, OBSERVED

    def event(self, installed_for: str) -> str:
        return self.text("hook_event_name") if self.payload else installed_for

    def is_attended(self) -> bool:
        # Under `claude -p`, and for a subagent, it does nothing more until the hook has ended.
        return getenv("CLAUDE_CODE_SESSION_ATTENDED") == "1" and not self.text("agent_id")

    def answer(self, channel: str, verdict: Verdict) -> Json:
        return answer(channel, verdict)


DIALECT = Claude
