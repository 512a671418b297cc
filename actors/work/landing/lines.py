"""Where each piece stands in the queue, in words."""

from devplane.actors.shared.checks import outcomes
from devplane.actors.shared.system.text import counted, some_of
from devplane.actors.work.landing import plan
from devplane.actors.work.landing.steps import Build, Check, Step
from devplane.schemas.queue import Entry, Line, Move, Queue, Verdict


def of(queue: Queue, step: Step | None) -> list[Line]:
    aboard = {car.entry.id for car in step.cars} if isinstance(step, Move | Check) else set()
    rivals = _rivals(queue)
    return [_line(queue, e, step, e.id in aboard, rivals.get(e.id, "")) for e in queue.entries]


def _rivals(queue: Queue) -> dict[str, str]:
    """For each piece that a conflict leaves out of its train, any other that it waits for."""
    found: dict[str, str] = {}
    for batch in plan.batches(queue):
        if not isinstance(cars := plan.train_of(queue, batch), Build):
            merged = {car.entry.id for car in cars}
            found |= {e.id: plan.rival(queue, e, cars) for e in batch if e.id not in merged}
    return found


def doing(queue: Queue, step: Step | None) -> str:
    if not isinstance(step, Check):
        return ""
    ids, again = [car.entry.id for car in step.cars], ", once more" * bool(step.tries)
    what = f"{len(ids)} pieces together" if ids[1:] else "".join(ids)
    return f"{what} on {queue.branch}{again}" if ids else f"{queue.branch} by itself{again}"


def red_base(queue: Queue, verdict: Verdict | None) -> str:
    said = f": {outcomes.summary(verdict.report)}" if verdict and verdict.report else ""
    tests = f" ({some_of(verdict.tests, 3)})" if verdict and verdict.tests else ""
    return f"{queue.branch} is red by itself, at {queue.tip[:10]}{said}{tests}"


def _line(queue: Queue, entry: Entry, step: Step | None, is_aboard: bool, rival: str) -> Line:
    if isinstance(step, Move | Check) and is_aboard:
        if isinstance(step, Move):
            return Line(entry.id, "landing")
        others = len(step.cars) - 1
        company = f"with {counted(others, 'other')}" if others else "alone"
        again = ", again, in case the failure was a flake" * bool(step.tries)
        return Line(entry.id, "checking", f"{company} on {queue.branch}{again}")
    if why := entry.obstacle or queue.unrunnable.get(entry.id):
        return Line(entry.id, "waiting", why)
    if not step and (base := plan.red_base(queue, entry.judge)):
        return Line(entry.id, "paused", red_base(queue, base))
    if isinstance(step, Check) and not step.cars:
        return Line(entry.id, "queued", f"{queue.branch} is being checked by itself")
    if rival:
        return Line(entry.id, "queued", f"it conflicts, and is repaired once {rival} has landed")
    return Line(entry.id, "queued", "behind what is being checked" * isinstance(step, Check))
