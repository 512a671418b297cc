"""What the queue learns: a queue and an event in, the next queue out."""

from msgspec import Struct
from msgspec.structs import replace

from devplane.actors.work.landing import lines, plan
from devplane.actors.work.landing.steps import Check
from devplane.schemas.queue import TRIES, Entry, Merge, Move, Queue, Verdict
from devplane.schemas.work.checks import GateReport

MAX_VERDICTS, MAX_REPORTS = 1_000, 25


class Looked(Struct, frozen=True):
    """The branch and the work, as they are now."""

    tip: str
    tree: str
    environment: str
    entries: list[Entry]  # in the order in which they were asked for
    repairing: dict[str, list[str]] = {}


class Built(Struct, frozen=True):
    merges: dict[str, Merge]


class Checked(Struct, frozen=True):
    check: Check
    is_green: bool
    report: GateReport | None = None
    tests: list[str] = []
    named: list[str] = []  # the pieces whose files the failure names


class Unrunnable(Struct, frozen=True):
    """The check said nothing about the tree, as when it ran out of memory."""

    check: Check
    why: str


class Retried(Struct, frozen=True):
    """Those on which the check could not run get another try."""


class Settled(Struct, frozen=True):
    """The move is over, whichever way it went. Its work knows."""


class Troubled(Struct, frozen=True):
    """A step could not be done."""


class Emptied(Struct, frozen=True):
    """No work is left in it."""


class Doubted(Struct, frozen=True):
    """A person has asked again, and may have mended the machine on which the base was red."""


Event = (
    Looked | Built | Checked | Unrunnable | Retried | Move | Settled | Troubled | Emptied | Doubted
)


def advance(queue: Queue, event: Event) -> Queue:
    result = _apply(queue, event)
    step = plan.next_step(result)
    result = replace(result, lines=lines.of(result, step), doing=lines.doing(result, step))
    return queue if result == queue else replace(result, revision=queue.revision + 1)


def _apply(queue: Queue, event: Event) -> Queue:
    match event:
        case Looked():
            return _looked(queue, event)
        case Built(merges):
            return replace(queue, merges=queue.merges | merges)
        case Checked():
            return _checked(queue, event)
        case Unrunnable():
            return _unrunnable(queue, event)
        case Retried():
            verdicts = {key: each for key, each in queue.verdicts.items() if each.tries}
            return replace(queue, unrunnable={}, verdicts=verdicts)
        case Move():
            return _moving(queue, event)
        case Settled():
            return replace(queue, moving=None)
        case Troubled():  # git may have collected a merge that nothing refers to
            return replace(queue, merges={})
        case Emptied():
            return _looked(queue, Looked(queue.tip, queue.tree, queue.environment, []))
        case Doubted():
            return _without_reds(queue)


def _without_reds(queue: Queue) -> Queue:
    return replace(queue, verdicts={k: v for k, v in queue.verdicts.items() if v.is_green})


def _looked(queue: Queue, seen: Looked) -> Queue:
    if seen.environment != queue.environment:
        queue = _without_reds(queue)
    places = {(each.id, each.commit): at for at, each in enumerate(queue.entries)}
    entries = sorted(seen.entries, key=lambda e: places.get((e.id, e.commit), len(places)))
    # A merge with a tick cannot land once a person edits the task file, and so is made anew.
    ticked = {each.id: each.ticks for each in queue.entries}
    commits = {each.commit for each in entries if ticked.get(each.id, each.ticks) == each.ticks}
    reached, merges = {seen.tip}, {}
    for key, merge in queue.merges.items():  # each comes after the one that it is built on
        if key.partition(" ")[0] in reached and key.partition(" ")[2] in commits:
            merges[key] = merge
            reached.add(merge.commit)
    # Once one of them has left, the failure that named them is explained.
    is_explained = not {*queue.suspects} <= {each.id for each in entries}
    return replace(
        queue,
        tip=seen.tip,
        tree=seen.tree,
        environment=seen.environment,
        entries=entries,
        repairing=seen.repairing,
        merges=merges,
        unrunnable={e.id: why for e in entries if (why := queue.unrunnable.get(e.id))},
        suspects=[] if is_explained else queue.suspects,
    )


def _remember(queue: Queue, key: str, verdict: Verdict) -> Queue:
    older = [each for each in queue.verdicts.items() if each[0] != key][-MAX_VERDICTS:]
    reported = [name for name, each in older if each.report]
    forgotten = {*reported[:-MAX_REPORTS]}
    return replace(queue, verdicts={k: v for k, v in older if k not in forgotten} | {key: verdict})


def _checked(queue: Queue, result: Checked) -> Queue:
    check, tries = result.check, result.check.tries + 1
    report = result.report if tries >= TRIES and not result.is_green else None
    verdict = Verdict(result.is_green, queue.environment, tries, result.tests, report)
    queue = _remember(
        replace(queue, runs=queue.runs + 1), f"{check.like.judge} {check.tree}", verdict
    )
    inside = [car.entry.id for car in check.cars]
    suspects = [each for each in inside if each in result.named]
    # One hint for each failure, so that wrong ones cost at most one run.
    if result.is_green or queue.suspects or not 0 < len(suspects) < len(inside):
        return queue
    entries = sorted(queue.entries, key=lambda e: (e.id not in inside, e.id in suspects))
    return replace(queue, entries=entries, suspects=suspects)


def _unrunnable(queue: Queue, event: Unrunnable) -> Queue:
    """Several are halved as if they were red. One is set aside, and nobody is blamed."""
    check, queue = event.check, replace(queue, runs=queue.runs + 1)
    if not check.cars[1:]:
        return replace(queue, unrunnable=queue.unrunnable | {check.cars[0].entry.id: event.why})
    verdict = Verdict(False, queue.environment, tries=0)
    return _remember(queue, f"{check.like.judge} {check.tree}", verdict)


def _moving(queue: Queue, move: Move) -> Queue:
    """A piece's own pass must outlast its leaving the queue, since it is then the base's."""
    last = move.cars[-1]
    if verdict := plan.known(queue, last.entry.judge, last.merge.tree):
        queue = _remember(queue, f"{last.entry.judge} {last.merge.tree}", verdict)
    return replace(queue, moving=move)
