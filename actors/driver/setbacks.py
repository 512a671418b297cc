"""What an agent's failure means for its work: a setback that may pass, or the end."""

import time

from msgspec.structs import replace

from devplane.actors.driver import troubles
from devplane.actors.driver.process import AgentError, AgentProcess, SignedOutError
from devplane.actors.shared.system import starvation
from devplane.schemas.errors import UserError
from devplane.schemas.text import well_formed
from devplane.schemas.work.talk import Setback

MAX_QUOTED = 400


class Setbacks:
    def __init__(self, process: AgentProcess, is_unattended: bool) -> None:
        self._process, self._is_unattended = process, is_unattended
        self.begin()

    def begin(self) -> None:
        self._kills = starvation.watch.kills()

    def of_error(self, error: UserError) -> Setback:
        """Raises it again, unless it is one."""
        if isinstance(error, SignedOutError):
            return Setback("signed_out", str(error))
        if isinstance(error, AgentError):
            if found := troubles.of_error(error.said, time.time(), error.code, error.data):
                return self._told(found)
        if starvation.watch.kills() > self._kills:
            return Setback("out_of_memory", f"{starvation.REASON}, and the agent was ended")
        # Most agents run behind a launcher or an adapter, which tells of a kill in its own way.
        if self._is_unattended and (isinstance(error, AgentError) or self._process.has_ended):
            return Setback("killed", str(error))
        if isinstance(error, AgentError):
            advice = "Check its settings and its login, then run `devplane work retry`."
            raise UserError(f"{error}\n{advice}") from None
        raise error

    def of_reply(self, text: str) -> Setback | None:
        found = troubles.of_reply(well_formed(text).strip(), time.time())
        return found and self._told(found)

    def _told(self, setback: Setback) -> Setback:
        said = " ".join(setback.detail.split())
        if setback.cause == "signed_out":
            return replace(setback, detail=self._process.signed_out(said))
        detail = self._process.quoted(said)[:MAX_QUOTED]
        is_long = setback.cause == "too_long"
        return replace(
            setback, detail=f"its conversation is too long ({detail})" if is_long else detail
        )
