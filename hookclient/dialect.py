"""What every vendor's hook dialect provides. Rules use Claude Code's tool names throughout."""

from devplane.hookclient.engine.model import ASK, DENY, Call, Verdict
from devplane.hookclient.system import getenv

BEFORE_CALL, BEFORE_PROMPT = "PreToolUse", "PermissionRequest"
Json = dict[str, object]

NOTICES = {
    "permission_prompt": "permission",
    "ToolPermission": "permission",
    "elicitation_dialog": "question",
    "idle_prompt": "stopped",
}


class Dialect:
    vendor = title = ""
    # The vendor's events that wait for a verdict, each with the channel that it is logged under.
    deciding: dict[str, str]
    # Its other events, each with the kind of observation that it is.
    observed: dict[str, str]
    project_variable = ""

    def __init__(self, payload: Json) -> None:
        self.payload, self.text = payload, Call("", payload).text
        is_planning = self.text("permission_mode") == "plan"
        self.no_grants = "the session is only planning" if is_planning else ""

    def event(self, installed_for: str) -> str:
        return installed_for

    def session(self) -> str:
        return self.text("session_id") or self.text("sessionId")

    def cwd(self) -> str:
        return self.text("cwd")

    def started_in(self) -> str:
        """The session's first folder, whose rules it cannot shed by moving."""
        return getenv(self.project_variable)

    def is_attended(self) -> bool:
        """Whether its own prompt stays usable while the hook waits for an answer from elsewhere."""
        return False

    def parameters(self, given: object) -> Json:
        if isinstance(given, dict):
            return given
        self.no_grants = "the call has no input"
        return {}

    def calls(self) -> list[Call]:
        """All that the call amounts to. The strictest verdict on any of them stands."""
        tool = self.text("tool_name")
        return [Call(tool, self.parameters(self.payload.get("tool_input")))] if tool else []

    def observation(self, event: str) -> str:
        kind = self.observed.get(event, "")
        return NOTICES.get(self.text("notification_type"), "") if kind == "notice" else kind

    def honoured(self, channel: str, verdict: Verdict) -> Verdict:
        """The verdict as this vendor is able to carry it out."""
        return verdict

    def answer(self, channel: str, verdict: Verdict) -> Json:
        """What to print. Each vendor ignores the others' formats, and then runs the call."""
        raise NotImplementedError

    def refused_instead(self, verdict: Verdict) -> Verdict:
        if verdict.verdict != ASK:
            return verdict
        cannot = f"a hook cannot make {self.title} ask, so it is refused. Ask the person to do it"
        return Verdict(DENY, verdict.rule, f"{verdict.reason}. That needs approval, and {cannot}")


def explanation(verdict: Verdict) -> str:
    action = "denied this" if verdict.verdict == DENY else "asks first"
    return f"Devplane {action} ({verdict.rule}): {verdict.reason}."
