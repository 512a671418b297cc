"""What the queue does next. It follows from what is known, so a restart has nothing to resume.

The pieces are merged one onto another, as a train. Whatever part of it is green lands. If the
whole is red, ever shorter parts are checked until the first car alone is, and only then does it
matter whose fault that is.
"""

from devplane.actors.work.landing.steps import Build, Check, Reject, Step
from devplane.schemas.queue import TRIES, Car, Entry, Move, Queue, Verdict


def next_step(queue: Queue) -> Step | None:
    if queue.moving:
        return queue.moving
    return next(filter(None, (_for_batch(queue, each) for each in batches(queue))), None)


def batches(queue: Queue) -> list[list[Entry]]:
    """Those that can be checked together."""
    free = [each for each in queue.entries if not each.obstacle and each.id not in queue.unrunnable]
    groups: dict[str, list[Entry]] = {}
    for entry in sorted(free, key=lambda each: not each.is_urgent):
        groups.setdefault(entry.id if entry.is_urgent else entry.judge, []).append(entry)
    return list(groups.values())


def train_of(queue: Queue, batch: list[Entry]) -> list[Car] | Build:
    """Less those that conflict with what is ahead of them."""
    cars, onto = [], queue.tip
    for at, entry in enumerate(batch):
        if not (merge := queue.merges.get(f"{onto} {entry.commit}")):
            return Build(onto, batch[at:])
        if not merge.conflicts:
            cars.append(Car(entry, merge))
            onto = merge.commit
    return cars


def known(queue: Queue, judge: str, tree: str) -> Verdict | None:
    """A piece's own pass is the latest word on its tree, until that is the base's."""
    proofs = (each for each in queue.entries if (each.judge, each.proven_tree) == (judge, tree))
    proof = next((Verdict(True, each.proven_in) for each in proofs), None)
    verdict = queue.verdicts.get(f"{judge} {tree}")
    return (verdict or proof) if tree == queue.tree else (proof or verdict)


def red_base(queue: Queue, judge: str) -> Verdict | None:
    verdict = known(queue, judge, queue.tree)
    return verdict if verdict and not verdict.is_green and verdict.tries >= TRIES else None


def rival(queue: Queue, entry: Entry, cars: list[Car]) -> str:
    """A piece that is about to change the same files, after which a repair would be stale."""
    ahead = queue.repairing | {car.entry.id: car.entry.changed for car in cars}
    return next((other for other, files in ahead.items() if {*files} & {*entry.changed}), "")


def _is_green(queue: Queue, car: Car) -> bool | None:
    verdict = known(queue, car.entry.judge, car.merge.tree)
    return verdict.is_green if verdict else None


def _check(queue: Queue, cars: list[Car], like: Entry) -> Check:
    commit, tree = (cars[-1].merge.commit, cars[-1].merge.tree) if cars else (queue.tip, queue.tree)
    verdict = known(queue, like.judge, tree)
    tries = verdict.tries if verdict and not verdict.is_green else 0
    return Check(queue.tip, cars, commit, tree, like, tries)


def _for_batch(queue: Queue, batch: list[Entry]) -> Step | None:
    cars = train_of(queue, batch)
    if isinstance(cars, Build):
        return cars
    if cars and cars[0].merge.commit == queue.tip:  # the base has it already
        return Move(queue.tip, cars[:1], is_green=False)
    if green := [at for at, car in enumerate(cars) if _is_green(queue, car)]:
        return Move(queue.tip, cars[: green[-1] + 1], is_green=True)
    if batch[0].is_urgent:
        return _for_urgent(queue, batch[0], cars)
    if base := red_base(queue, batch[0].judge):
        return _seek_cure(queue, batch, cars, base)
    return _for_conflicts(queue, batch, cars) or _search(queue, cars)


def _for_urgent(queue: Queue, entry: Entry, cars: list[Car]) -> Step:
    if not cars:
        return Reject(entry, "conflict", queue.merges[f"{queue.tip} {entry.commit}"].conflicts)
    if _is_green(queue, cars[0]) is None and entry.judge:
        return _check(queue, cars, entry)
    return Move(queue.tip, cars, is_green=False) if entry.is_forced else _blame(queue, cars[0])


def _for_conflicts(queue: Queue, batch: list[Entry], cars: list[Car]) -> Step | None:
    merged = {car.entry.id for car in cars}
    for entry in (e for e in batch if e.id not in merged and not rival(queue, e, cars)):
        if not (alone := queue.merges.get(f"{queue.tip} {entry.commit}")):
            return Build(queue.tip, [entry])
        if alone.conflicts:
            return _doubt_base(queue, entry) or Reject(entry, "conflict", alone.conflicts)
    return None


def _search(queue: Queue, cars: list[Car]) -> Step | None:
    if not cars:
        return None
    red = [at + 1 for at, car in enumerate(cars) if _is_green(queue, car) is False]
    if red[:1] == [1]:
        return _blame(queue, cars[0])
    length = red[0] // 2 if red else len(cars)
    unsuspected = next((at for at, car in enumerate(cars) if car.entry.id in queue.suspects), 0)
    if red and 0 < unsuspected < red[0]:
        length = unsuspected
    return _check(queue, cars[:length], cars[0].entry)


def _blame(queue: Queue, car: Car) -> Step:
    entry, verdict = car.entry, known(queue, car.entry.judge, car.merge.tree)
    if not verdict or verdict.tries < TRIES:
        return _check(queue, [car], entry)
    if base := red_base(queue, entry.judge):
        return Reject(entry, "red_base", verdict=base)
    return _doubt_base(queue, entry) or Reject(entry, "red", tree=car.merge.tree, verdict=verdict)


def _doubt_base(queue: Queue, like: Entry) -> Check | None:
    """A pass in another environment does not show that this one is sound."""
    verdict = known(queue, like.judge, queue.tree)
    is_sound = verdict and verdict.is_green and verdict.environment == queue.environment
    return None if is_sound else _check(queue, [], like)


def _seek_cure(queue: Queue, batch: list[Entry], cars: list[Car], base: Verdict) -> Step | None:
    """Nobody is blamed or repaired on a red base. Whatever makes it green lands."""
    alone = []
    for entry in batch:
        if isinstance(solo := train_of(queue, [entry]), Build):
            return solo
        if solo and _is_green(queue, solo[0]):
            return Move(queue.tip, solo, is_green=True)
        alone += solo
    if not cars:
        return None
    if not (whole := known(queue, batch[0].judge, cars[-1].merge.tree)):
        return _check(queue, cars, batch[0])
    if base.tests and {*base.tests} <= {*whole.tests}:  # none of them mends those
        return None
    untried = (car for car in alone if _is_green(queue, car) is None)
    return next((_check(queue, [car], car.entry) for car in untried), None)


def is_still_wanted(queue: Queue, check: Check) -> bool:
    """A piece that joins meanwhile waits for the next check, unless it is urgent."""
    present = {(each.id, each.commit, each.judge) for each in queue.entries}
    inside = {(e.id, e.commit, e.judge) for e in (check.like, *(car.entry for car in check.cars))}
    is_overtaken = not check.like.is_urgent and any(each.is_urgent for each in queue.entries)
    return queue.tip == check.tip and inside <= present and not is_overtaken
