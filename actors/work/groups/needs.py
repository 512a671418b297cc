"""Work that comes after other work: when it may start, from what, and when it may land."""

from devplane.actors.shared import landable
from devplane.actors.shared.system.text import some_of
from devplane.actors.work.groups.rivals import contenders
from devplane.actors.work.machine import events as on
from devplane.schemas.work.group import GroupWait, Need
from devplane.schemas.work.record import Work

TROUBLES = {"held": "is held", "blocked": "is blocked", "landing_failed": "could not land"}


def standing(work: Work, works: dict[str, Work]) -> on.Stands:
    group = work.group
    has_begun = bool(work.checkout.git_dir) or work.stage == "prepare"
    needs = [_as_stacked(each, group.stack, works) if has_begun else each for each in group.needs]
    pending = [(need, [works[each] for each in need.ids if each in works]) for need in needs]
    pending = [(need, some) for need, some in pending if not any(map(_is_on_base, some))]
    left = [need for need, _ in pending]
    if has_begun:
        is_due = work.landing.ask and work.attention == "ready_for_review"
        return on.Stands(left, group.stack, _wait(pending, True, False) if is_due else None)
    if work.landing.ask or group.rivalry.ask:
        return on.Stands(left, [], _wait(pending, True, True))
    commits = [_to_stack_on(some, work.terms.sandbox) for _, some in pending]
    unready = [each for each, commit in zip(pending, commits, strict=True) if not commit]
    return on.Stands(left, [] if unready else commits, _wait(unready, False, True))


def _as_stacked(need: Need, stack: list[str], works: dict[str, Work]) -> Need:
    """It holds one rival's commits, and would bring them in on top of another that had landed."""
    beneath = [each for each in need.ids if each in works and works[each].checks.commit in stack]
    return Need(need.label, beneath or need.ids)


def _is_finished(work: Work) -> bool:
    return work.is_through and not work.active


def _is_on_base(work: Work) -> bool:
    """Work that found nothing to change leaves nothing to wait for."""
    is_empty = not work.checks.changed and not work.group.needs and not work.group.rivalry.ids
    return work.outcome == "landed" or (is_empty and _is_finished(work))


def _to_stack_on(rivals: list[Work], is_confined: bool) -> str:
    """What was written in a sandbox runs outside one only after it has landed."""
    left = contenders(rivals)
    if len(left) != 1 or (left[0].terms.sandbox and not is_confined):
        return ""
    return left[0].checks.commit if _is_finished(left[0]) else ""


def _wait(
    pending: list[tuple[Need, list[Work]]], lands: bool, is_for_start: bool
) -> GroupWait | None:
    if not pending:
        return None
    goal = " to land" * lands
    for need, some in pending:
        if not any(landable.is_going_on(each) or each.wake_at for each in some):
            left = contenders(some) or some
            name = need.label + "".join(f" ({w.id})" for w in left[:1] if w.id != need.label)
            return GroupWait(
                f"it waits for {name}{goal}, which {_trouble(left)}", True, is_for_start
            )
    labels = some_of([need.label for need, _ in pending])
    return GroupWait(f"it waits for {labels}{goal}", False, is_for_start)


def _trouble(rivals: list[Work]) -> str:
    if sum(map(_is_finished, rivals)) and rivals[1:]:
        return "needs `devplane work pick`"
    for work in rivals:
        if work.stage == "queued":
            return "waits too"
        if work.removed or work.phase == "cancelled":
            return f"was {work.outcome or 'cancelled'}"
        if work.attention in TROUBLES:
            return TROUBLES[work.attention]
        if _is_finished(work) and not work.landing.ask:
            return "is not in the queue"
        return "failed" if work.phase == "failed" else "needs you"
    return "is gone"
