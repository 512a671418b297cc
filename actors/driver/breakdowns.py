"""Noticing that the model's request failed, which Codex and Copilot report as a finished turn."""

from devplane.actors.driver.calls import Json, as_object
from devplane.schemas.text import well_formed

MAX_SAID = 1_000


class Breakdown:
    """Follows one prompt's updates. Both agents give the error as their last piece of text."""

    def __init__(self, agent: str) -> None:
        self._agent, self._last_text, self._codex_status = agent, "", ""

    def follow(self, update: Json) -> None:
        kind = update.get("sessionUpdate")
        if kind == "agent_message_chunk":
            self._last_text = str(as_object(update.get("content")).get("text", ""))[:MAX_SAID]
        elif kind == "tool_call":
            self._last_text = ""
        elif status := as_object(as_object(update.get("_meta")).get("codex")).get("threadStatus"):
            self._codex_status = str(as_object(status).get("type"))

    @property
    def error(self) -> str:
        """In the agent's words, or "" if the turn did not end on one."""
        by_copilot = self._agent == "copilot" and self._last_text.startswith("Error: ")
        if by_copilot or self._codex_status == "systemError":
            return well_formed(self._last_text).strip() or "it gave no reason"
        return ""
