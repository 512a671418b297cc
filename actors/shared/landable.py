"""Whether a piece of work may land, as it is recorded. Pure."""

from devplane.actors.shared.system.text import some_of
from devplane.schemas.work.checks import Flag
from devplane.schemas.work.landing import Ask, Repair
from devplane.schemas.work.record import Work

# Work with one of these lands only when a person has accepted that very flag.
GRAVE_FLAGS = {
    "secret_added": "{} seems to hold a secret, which would stay in your history",
    "too_large": "{} is too large to go into your history unasked",
    "host_would_run": "it changes what your machine may run unasked ({})",
    "base_undone": "its repair undoes all that the base had changed ({})",
}
# The file that judges the next piece must not change without a person naming this one.
UNNAMED = GRAVE_FLAGS | {"config_edited": "it changes {}"}


def grave_flags(work: Work) -> list[Flag]:
    return [flag for flag in work.checks.flags if flag.kind in UNNAMED]


def _is_flagged_and_untried(work: Work) -> bool:
    """0.1.0 noted no judge, and called work verified however it had weakened its checks."""
    attempts = work.checks.attempts
    return bool(work.checks.flags and attempts) and not attempts[-1].judge


def holdup(work: Work, ask: Ask) -> str:
    """Why work that has come to rest does not land at that wish, and what to do. Or ""."""
    if ask.is_forced:
        return ""
    if not work.is_green:
        return f"it is not verified. To land it regardless: devplane work apply {work.id} --force"
    is_named = ask.means in ("work land", "work apply")
    if not work.checks.changed and not is_named:
        return "it changes nothing"
    if not is_named and _is_flagged_and_untried(work):
        return (
            "it is flagged, and was verified before changes to the checks were put to the test. "
            f"Run `devplane work verify {work.id}`"
        )
    waiting = [flag for flag in grave_flags(work) if flag not in ask.accepted]
    if not (kinds := dict.fromkeys(flag.kind for flag in waiting)):
        return ""
    # Every one is named, since one word accepts them all.
    why = "; ".join(
        UNNAMED[kind].format(some_of([flag.path for flag in waiting if flag.kind == kind], 5))
        for kind in kinds
    )
    option = " --accept-flags" * any(kind in GRAVE_FLAGS for kind in kinds)
    how = "add --force" if ask.is_urgent else f"run `devplane work land {work.id}{option}`"
    return f"{why}. Read `devplane work diff {work.id}`, then {how}"


def is_queued(work: Work) -> bool:
    """Whether it is in the landing queue, and not out of it for a repair or a person."""
    ask = work.landing.ask
    if work.stage != "idle" or work.landing.urgent:
        return work.stage == "idle"
    is_ready = work.attention == "ready_for_review" and not work.group.needs
    return ask is not None and is_ready and not holdup(work, ask)


def is_repairing(work: Work) -> bool:
    return bool(work.landing.ask and work.landing.mending) and work.stage != "idle"


def is_going_on(work: Work) -> bool:
    """Whether something will happen to it soon, with no person's help."""
    return work.active or (is_queued(work) and not work.landing.wait) or is_undecided(work)


def is_undecided(work: Work) -> bool:
    """Whether it is at rest only until its rivals, or the work beneath it, are through."""
    wait, ask = work.group.wait, work.landing.ask
    if work.removed or (wait and (wait.is_stuck or wait.is_for_start)):
        return False
    if work.group.needs and ask:
        return work.attention == "ready_for_review" and not holdup(work, ask)
    return wait is not None


def is_under_way(work: Work) -> bool:
    """Whether something will happen to it, sooner or later, unless it is stopped."""
    return work.stage != "idle" or is_going_on(work)


def trouble_of(work: Work, repair: Repair) -> str:
    branch, since = work.checkout.base_branch, some_of([f'"{t}"' for t in repair.others], 3)
    after_what = f", after {since}" * bool(since)
    if repair.conflicts:
        return f"it conflicts with {branch} in {some_of(repair.conflicts)}{after_what}"
    return f"it is red together with {branch}{after_what}"


def why_not(work: Work) -> str:
    """Of work that was to land, and has stopped."""
    if wait := work.landing.wait:
        return f"it waits: {wait.reason}"
    is_ready = work.attention == "ready_for_review"
    if is_ready and work.group.wait:
        return work.group.wait.reason
    why = holdup(work, work.landing.ask) if is_ready and work.landing.ask else ""
    return f"it has not landed: {why}" if why else work.reason
