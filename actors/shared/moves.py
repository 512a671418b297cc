"""Which moves a piece of work allows, and which comes next. Pure.

The state machine, the commands, the inbox, briefs and the board all ask here. What only the disk
can tell, such as whether work is still verified, is checked where the move is carried out.
"""

from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from devplane.actors.shared import landable
from devplane.schemas.errors import UserError
from devplane.schemas.work.landing import Ask
from devplane.schemas.work.record import Verb, Work
from devplane.schemas.work.state import Attention, Ended, Parked, Queued, Resting, Running

Move = Verb | Literal["land", "apply", "withdraw", "pick", "call_off", "edit_plan", "approve_plan"]
# What to do next is a move, or something that needs no leave.
Next = (
    Move | Literal["decide", "wait", "read_plan", "review", "compare", "weigh", "answer", "nothing"]
)

NEEDS_NO_LEAVE: dict[Attention, Next] = {
    "plan_ready": "read_plan",
    "ready_for_review": "review",
    "held": "weigh",
    "blocked": "answer",
}
REMEDIES: dict[Attention, Move] = {
    "human_step": "approve",
    "review_exhausted": "approve",
    "cost_spike": "resume",
    "interrupted": "resume",
    "signed_out": "resume",
    "gate_failed": "retry",
    "run_failed": "retry",
    "worktree_lost": "finish",
    "landing_failed": "retry",
}
COMMANDS: dict[Next, str] = {"read_plan": "plan show", "review": "work diff", "weigh": "work show"}
MAX_REVISIONS = 200


def next_move(work: Work, is_stale: bool = False) -> Next:
    """Never one that it refuses once at rest. `is_stale`: it has changed since it passed."""
    if work.questions:
        return "decide"
    if work.removed:
        return "nothing"
    if not isinstance(work.state, Resting | Ended):
        return "wait"
    work = replace(work, state=replace(work.state, chore=None))  # which is over in a moment
    if landable.is_queued(work) or landable.is_undecided(work):
        return "wait"
    if is_stale and not refusal(work, "verify"):
        return "verify"
    wanted: list[Move] = ["resume"]
    if work.attention == "ready_for_review" and has_rivals_left(work):
        return "compare"
    if attention := work.attention:
        if attention in NEEDS_NO_LEAVE:
            return NEEDS_NO_LEAVE[attention]
        wanted = [REMEDIES[attention]]
    elif work.phase == "done":
        is_in = work.outcome == "landed" or (work.pull and work.pull.state == "merged")
        wanted = [] if is_in else ["apply"]
    return next((move for move in wanted if not refusal(work, move)), "finish")


def command_for(work: Work, move: Next) -> str:
    """For a move that takes no more than the work's id."""
    if move == "answer":
        return f'devplane say {work.id} "…"'
    return f"devplane {COMMANDS.get(move, f'work {move}')} {work.id}"


def require(work: Work, move: Move, rivals: Sequence[Work] = ()) -> None:
    if why := refusal(work, move, rivals):
        raise UserError(why)


def require_as_seen(work: Work, serial: int | None) -> None:
    """`serial` is that of the state which the person saw, if it must still stand."""
    if serial not in (None, work.serial):
        raise UserError(f"{work.id} has moved on since you saw it. Look at it again.")


def refusal(work: Work, move: Move, rivals: Sequence[Work] = ()) -> str:
    """Why the work, as recorded, does not allow the move, and what to do instead. Or ""."""
    if move in ("apply", "land"):
        return _of_landing(work, move)
    if move == "pick":
        return _of_picking(work, rivals)
    if move == "withdraw":
        state = "has landed already" if work.outcome == "landed" else "is not in the queue"
        return "" if work.landing.is_due else f"{work.id} {state}. See `devplane work queue`."
    if move == "call_off":
        is_going = landable.is_under_way(work) or work.landing.is_due
        return "" if is_going else f"{work.id} is not under way."
    if move == "edit_plan":
        return _of_plan_edit(work)
    if move == "approve_plan":
        return _of_plan_approval(work)
    if move == "restore":
        if not work.removed:
            return f"{work.id} is not finished, so there is nothing to restore."
        return f"{work.id} is still under way. Wait for it." if work.stage == "restore" else ""
    if work.removed:
        gone = f"{work.id} is finished, and its worktree has been removed"
        is_moot = move in ("finish", "cancel")
        return "" if is_moot else f"{gone}. Begin anew with `devplane work start`."
    if move == "cancel":
        if work.phase == "done" or work.stage == "remove":
            return f"{work.id} is already done. `devplane work finish {work.id}` tidies up."
        return ""
    if work.attention == "worktree_lost" and move != "finish":
        return f"{work.id} cannot go on: {work.reason}\nRun `devplane work finish {work.id}`."
    if move == "revise":
        return _of_revision(work)
    if move == "say" and has_turn_coming(work):
        return ""
    is_busy = work.active or work.landing.urgent or work.stage == "queued"
    if is_busy or (work.stage == "parked" and move not in ("resume", "handoff")):
        return (
            f"{work.id} is still under way. Wait for it, or run `devplane work cancel {work.id}`."
        )
    return _at_rest(work, move)


def refusal_to_land_as_it_is(work: Work) -> str:
    """With no flag accepted, as on the board: a secret or a change of rules needs a terminal."""
    return refusal(work, "land") or landable.holdup(work, Ask("work land"))


def has_rivals_left(work: Work) -> bool:
    rivalry = work.group.rivalry
    return bool(rivalry.ids) and not (rivalry.was_picked or rivalry.lost_to or work.landing.ask)


def has_turn_coming(work: Work) -> bool:
    """Whether a message can simply wait for the agent's next turn."""
    is_going_on = isinstance(work.state, Queued | Running | Parked) and work.stage != "release"
    return is_going_on and not work.checks.only_verifying


def is_paused(work: Work) -> bool:
    """Whether it waits for something that holds up all the work of its agent."""
    is_limited = isinstance(work.state, Parked) and work.state.is_limit
    return is_limited or work.attention == "signed_out"


def waits_for_agent(work: Work) -> bool:
    """Whether it is queued, and its agent comes before any check."""
    is_new = work.pending == "prepare" and not work.checkout.adopted
    return work.stage == "queued" and (is_new or work.pending == "open") and not work.step.human


def is_stranded(work: Work) -> bool:
    """Whether `work resume --all` takes it up."""
    return work.interrupted or work.attention == "signed_out"


def hands_back(work: Work) -> bool:
    """Whether `retry` gives the agent what its pull request says."""
    return work.reviewable and work.terms.pull_request and work.attention != "landing_failed"


def is_planning(work: Work) -> bool:
    return work.step.plan and work.attention != "plan_ready"


def awaits_approval(work: Work) -> bool:
    """Of its plan, or of a human step that has agent steps after it."""
    is_midway = work.attention == "human_step" and not work.reviewable
    return is_midway or work.attention == "plan_ready"


def returns_to_plan(work: Work) -> bool:
    """Whether going on leads back to its plan's approval, rather than to an agent."""
    has_more_to_plan = work.step.plan and (work.pending or not work.plan.revisions)
    return work.is_plan_locked and not has_more_to_plan


def gates_to_verify(work: Work) -> list[str]:
    """Each gate that was last red, the gate of the latest agent step, and then `check`."""
    gates, steps = work.terms.gates, work.terms.steps[: work.pipeline.cursor + 1]
    own = [step.gate for step in steps if not step.human]
    if "check" not in gates:  # then only a step's gate can verify it
        own = [name for name in own if name]
    named = [
        name
        for name in dict.fromkeys([*work.red_gates(), *own[-1:]])
        if name != "check" and name in gates and gates[name].expect == "pass"
    ]
    return named + ["check"] * ("check" in gates)


def _at_rest(work: Work, move: Verb) -> str:
    if move == "finish":
        return ""
    if move == "handoff":
        return _of_handoff(work)
    if work.is_plan_locked:
        if move == "say" and work.checkout.prepared:
            return "" if is_planning(work) else _of_revision(work)
        goes_on = move in ("retry", "resume") and work.attention != "plan_ready"
        if not goes_on and move != "say" and (move, work.attention) != ("approve", "human_step"):
            return (
                f"{work.id} is behind its plan, which only a person at a terminal releases: "
                f"`devplane plan approve {work.id}`"
            )
    if move == "retry" and hands_back(work):
        return ""
    if move in ("retry", "resume"):
        return _of_going_on(work)
    if not work.checkout.prepared:
        return f"{work.id} has no working tree yet. Run `devplane work retry {work.id}`."
    if move == "approve":
        return _of_approval(work)
    if move == "update" and work.group.needs:
        return f"{work.id} is stacked on {work.group.needs[0].label}. Land that first."
    if move == "update":
        return f"{work.id} has landed already." if work.outcome == "landed" else ""
    return _of_reopening(work) if move == "say" else _of_verifying(work, move == "base_tests")


def _of_handoff(work: Work) -> str:
    if work.phase == "done":
        return f"{work.id} is done. Start new work instead."
    if awaits_approval(work):
        return ""
    return _of_reopening(work) if work.reviewable else _of_going_on(work)


def _of_going_on(work: Work) -> str:
    if work.pending or work.attention == "review_exhausted" or returns_to_plan(work):
        return ""
    hint = "approve" if work.attention == "human_step" else "show"
    return (
        f"{work.id} is in {work.phase}, with nothing to take up again. See `devplane work {hint} "
        f'{work.id}`, or give it more to do with `devplane say {work.id} "…"`.'
    )


def _of_reopening(work: Work) -> str:
    if work.author_cursor is not None:
        return ""
    return (
        f"{work.id} has not reached an agent that could act on a message. `devplane work show "
        f"{work.id}` says what it needs."
    )


def _of_approval(work: Work) -> str:
    if work.reviewable or work.attention in ("human_step", "review_exhausted", "held"):
        return ""
    return (
        f"{work.id} is not waiting for approval: {work.reason or work.phase}\n`devplane work "
        f"show {work.id}` says what it needs."
    )


def _of_verifying(work: Work, with_base_tests: bool) -> str:
    gates = gates_to_verify(work)
    if not gates or (with_base_tests and "check" not in gates):
        return (
            f"{work.id} started with no [gates] check, so there is nothing to run. To check it as "
            f"it stands, run `devplane verify -- COMMAND` in {work.checkout.worktree}."
        )
    return ""


def _of_landing(work: Work, verb: str) -> str:
    if work.removed:
        return f"{work.id} is finished, so there is nothing left to {verb}."
    if work.outcome == "closed" and work.pipeline.cursor < len(work.terms.steps) - 1:
        return f"{work.id} ended before its last step, so it cannot {verb}. Merge it with git."
    if work.outcome == "landed":
        return f"{work.id} has landed already."
    if work.attention == "held":
        return (
            f"{work.id} is {work.reason}\nRead `devplane work show {work.id}`. To accept that, run "
            f"`devplane work approve {work.id}`."
        )
    if work.active or not work.checks.commit or not (work.reviewable or work.phase == "done"):
        return f"{work.id} is not ready to {verb}. See `devplane work show {work.id}`."
    return ""


def _of_picking(work: Work, rivals: Sequence[Work]) -> str:
    if not work.group.rivalry.ids:
        return f"{work.id} has no rivals. Give `work start` several --agent."
    for each in (w for w in rivals if w.outcome == "landed"):
        return f"its rival {each.id} has landed already"
    if work.removed:
        return f"it was discarded. `devplane work restore {work.id}` brings it back"
    return ""


def _of_plan_change(work: Work) -> str:
    """A plan can be changed until an agent begins to carry it out."""
    if work.removed or not work.plan.revisions or work.attention == "worktree_lost":
        return f"{work.id} has no plan to act on. See `devplane work show {work.id}`."
    if not work.is_plan_locked:
        return f"{work.id} has begun to carry its plan out. Steer it with `devplane say`."
    if work.step.plan and work.stage not in ("idle", "release"):
        return f"{work.id} is still planning. Wait with `devplane work show {work.id} --wait`."
    if work.step.plan and work.phase == "failed":
        return (
            f"{work.id} failed while planning: {work.reason}\nRun `devplane work retry {work.id}`."
        )
    if len(work.plan.revisions) >= MAX_REVISIONS:
        return f"a plan may have {MAX_REVISIONS} revisions. Start new work."
    return ""


def _of_plan_edit(work: Work) -> str:
    cancelled = f"{work.id} is cancelled. Run `devplane work resume {work.id}` first."
    return _of_plan_change(work) or (cancelled if work.phase == "cancelled" else "")


def _of_revision(work: Work) -> str:
    starting = f"{work.id} is about to start. Run `devplane work cancel {work.id}` first."
    return _of_plan_change(work) or (starting if work.active else "")


def _of_plan_approval(work: Work) -> str:
    if work.attention != "plan_ready" or work.stage != "idle":
        state = "is already approved" if work.plan.approval else "is not waiting for approval"
        return f"the plan of {work.id} {state}. See `devplane work show {work.id}`."
    if questions := work.plan.open_questions:
        return (
            f"the plan has open questions, such as: {questions[0]}\nSettle them with "
            f'`devplane plan answer {work.id} "…"` or `devplane plan edit {work.id}`.'
        )
    return ""
