"""Keeping a night's work going when the supervisor dies."""

from devplane.actors.shared import landable
from devplane.actors.shared.records.database import reading
from devplane.broker import succession
from devplane.broker.actor import Actor


class Survivor(Actor):
    """It holds the vault. There are several, since any one may itself be restarting."""

    def orphaned(self) -> None:
        """Nobody is there to start the daemon again, or to give it their shell's variables."""
        with reading(self.layout.database) as reader:
            works = reader.current_work()
        if any(each.terms.unattended and landable.is_under_way(each) for each in works):
            succession.start_heir(self.layout, self.launch.listeners[self.launch.name])
