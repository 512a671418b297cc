"""What was said to and by a driven agent, on its way to the store."""

import secrets

from devplane.actors.shared.plans.revisions import MAX_BYTES
from devplane.actors.shared.system.known_secrets import KnownSecrets
from devplane.broker.endpoint import Endpoint
from devplane.schemas.errors import UserError
from devplane.schemas.messages import AddNotes
from devplane.schemas.records import Note
from devplane.schemas.text import well_formed

MAX_TURN_CHARACTERS = 1_000_000
MAX_LAST_WORDS = 2_000


class Transcript:
    def __init__(self, bus: Endpoint, work_id: str, keep: bool) -> None:
        self._bus, self._work_id, self._keep = bus, work_id, keep
        self.known = KnownSecrets({})  # until its agent starts
        self._notes: list[Note] = []
        self._unsent, self._room = "", MAX_TURN_CHARACTERS
        self.last_words = ""  # since the last tool call, and in memory only
        self.final_message, self._message_is_over = "", True

    def prompted(self, text: str) -> None:
        self.final_message = ""
        self._room, self.last_words = MAX_TURN_CHARACTERS, ""
        if self._keep:
            self._notes.append(Note("prompt", well_formed(text), "quiet"))

    def said(self, text: str) -> None:
        if self._message_is_over and text.strip():
            self.final_message, self._message_is_over = "", False
        self.final_message += text[: MAX_BYTES + 1 - len(self.final_message)]
        self.last_words += text[: MAX_LAST_WORDS - len(self.last_words)]
        if self._keep and self._room > 0:
            self._unsent += well_formed(text[: self._room])
            self._room -= len(text)
            if self._room <= 0:
                self._unsent += "\n[… the rest of this turn's text is left out]"

    def warn(self, text: str) -> None:
        self._notes.append(Note("warning", text, "warn"))

    def acted(self) -> None:
        self.last_words, self._message_is_over = "", True
        self._take(len(self._unsent))

    def _take(self, count: int) -> None:
        if text := self._unsent[:count].strip():
            self._notes.append(Note("says", self.known.hide(text)))
        self._unsent = self._unsent[count:]

    async def flush(self, whole: bool = True) -> None:
        """Unless `whole`, a paragraph that is still arriving is held back."""
        self._take(len(self._unsent) if whole else max(self._unsent.rfind("\n\n"), 0))
        notes, self._notes = self._notes, []
        if notes:
            try:
                await self._bus.request(AddNotes(secrets.token_hex(16), self._work_id, notes))
            except UserError:
                self._notes = (notes + self._notes)[-1_000:]  # for when the store is back
