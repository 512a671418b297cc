"""Finding a piece of work, sending it a person's move, and following what comes of it."""

import os
import secrets
from pathlib import Path

from msgspec.structs import replace

from devplane.actors.shared.projects.repository import find_checkout
from devplane.actors.shared.records.database import reading
from devplane.ops import home
from devplane.ops.control import client
from devplane.ops.control.current import settle_interrupted
from devplane.ops.terminal.follow import Until, follow
from devplane.schemas.errors import UserError
from devplane.schemas.messages import CommandWork
from devplane.schemas.records import Event
from devplane.schemas.work.group import Need
from devplane.schemas.work.record import Verb, Work

MAX_EVENTS = 100_000
AFTER_EVERY_EVENT = 2**62
SENDS_ON = ("retry", "resume", "say", "handoff", "approve")


def find(prefix: str) -> Work:
    settle_interrupted(home.layout())
    with reading(home.layout().database) as reader:
        return reader.find_work(prefix)


def find_settled(prefix: str) -> Work:
    return settled(find(prefix))


def find_all(prefixes: tuple[str, ...]) -> list[Work]:
    """Each once, and settled."""
    settle_interrupted(home.layout())
    with reading(home.layout().database) as reader:
        found = {item.id: item for item in map(reader.find_work, prefixes)}
    return list(map(settled, found.values()))


def settled(item: Work) -> Work:
    """Waits if the work has come to rest, and its agent or its worktree is just leaving."""
    if item.stage in ("release", "tidy") or (item.stage, item.outcome) == ("remove", "landed"):
        return follow(home.layout(), item.id, err=True, after=AFTER_EVERY_EVENT)
    return item


def needs(prefixes: tuple[str, ...]) -> list[Need]:
    from devplane.actors.shared.runs.assigning import needs_on  # most commands read no task file

    found, here = find_all(prefixes) if prefixes else [], find_checkout(Path.cwd())
    return needs_on(found, here.owner if here else None)


def last_sequence() -> int:
    with reading(home.layout().database) as reader:
        return reader.last_sequence()


def history(item: Work, after: int = 0) -> list[Event]:
    with reading(home.layout().database) as reader:
        return reader.events(item.id, after, MAX_EVENTS)


def send(
    prefix: str,
    verb: Verb,
    wait: bool,
    as_json: bool,
    text: str = "",
    force: bool = False,
    agent: str = "",
) -> Work:
    layout, item = home.layout(), find_settled(prefix)
    with reading(layout.database) as reader:
        before = reader.last_sequence()
    request = CommandWork(
        secrets.token_hex(8), item.id, verb, client.shell_environment(), text, force, agent=agent
    )
    item = client.ask(layout, replace(request, caller=os.getpid()))
    if wait or item.stage == "release" or _is_soon_verified(item):
        until: Until = "landed" if wait and verb in SENDS_ON else "resting"
        item = follow(layout, item.id, err=as_json, after=before, until=until)
    if errors := [each.note.text for each in history(item, before) if each.note.label == "error"]:
        raise UserError(errors[-1].partition("\n")[0])
    return item


def _is_soon_verified(item: Work) -> bool:
    """Held work that has just been accepted, with no agent step left to run."""
    is_last = all(step.human for step in item.terms.steps[item.pipeline.cursor + 1 :])
    return item.phase == "verify" and item.holding.is_approved and is_last
