"""Carrying what is never stored across a restart of the work actor."""

from devplane.actors.work.effects.stages import Memory
from devplane.actors.work.piece import Piece
from devplane.broker.vault import Vault
from devplane.schemas.wire import pack, unpack

Kept = dict[str, tuple[dict[str, str], dict[str, str]]]  # by work: its environment and messages


class Memories:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._kept: Kept = unpack(Kept, data) if (data := vault.read()) else {}

    def of(self, work_id: str) -> Memory:
        environment, messages = self._kept.get(work_id, ({}, {}))
        return Memory(dict(environment), dict(messages))

    def keep(self, *pieces: Piece) -> None:
        now = {p.work.id: (dict(p.memory.environment), dict(p.memory.messages)) for p in pieces}
        if any(each != self._kept.get(key, ({}, {})) for key, each in now.items()):
            self._kept = {key: each for key, each in (self._kept | now).items() if any(each)}
            self._vault.write(pack(self._kept))
