"""Carrying what is never stored across a restart of the work actor."""

import json
import sys
from typing import NamedTuple

from devplane.actors.work.effects.stages import Memory
from devplane.actors.work.piece import Piece
from devplane.broker.vault import Vault
from devplane.schemas.wire import pack, unpack

Kept = dict[str, tuple[str, dict[str, str]]]  # by work: its environment as JSON, and its messages
NOTHING: tuple[str, dict[str, str]] = "{}", {}


class Written(NamedTuple):
    """Most work shares a few environments, so each is written once, and named by its number."""

    shells: list[str]
    works: dict[str, tuple[int, dict[str, str]]]


class Memories:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        shells, works = unpack(Written, data) if (data := vault.read()) else Written([], {})
        self._kept: Kept = {key: (shells[at], said) for key, (at, said) in works.items()}

    def of(self, work_id: str) -> Memory:
        environment, messages = self._kept.get(work_id, NOTHING)
        return Memory(json.loads(environment), dict(messages))

    def keep(self, *pieces: Piece) -> None:
        now = {
            p.work.id: (sys.intern(json.dumps(p.memory.environment)), dict(p.memory.messages))
            for p in pieces
        }
        if any(each != self._kept.get(key, NOTHING) for key, each in now.items()):
            self._kept = {key: each for key, each in (self._kept | now).items() if each != NOTHING}
            shells: dict[str, int] = {}
            works = {
                key: (shells.setdefault(shell, len(shells)), said)
                for key, (shell, said) in self._kept.items()
            }
            self._vault.write(pack((list(shells), works)))
