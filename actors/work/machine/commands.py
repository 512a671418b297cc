"""What a person's commands do to a piece of work. Pure."""

from dataclasses import replace
from typing import Literal

from devplane.actors.work.machine import events as on
from devplane.actors.work.machine import handoff, planning, transitions
from devplane.actors.work.machine.transitions import Move, after, enter, queue, rest
from devplane.schemas.errors import UserError
from devplane.schemas.records import Note
from devplane.schemas.work import Verb, Work


def command(work: Work, event: on.Commanded) -> Move:
    if work.removed:
        if event.verb in ("finish", "cancel"):
            return work, []
        raise UserError(
            f"{work.id} is finished, and its worktree has been removed. Begin anew with `devplane "
            "work start`."
        )
    if event.verb == "cancel":
        if work.phase == "done" or work.stage == "remove":
            raise UserError(
                f"{work.id} is already done. `devplane work finish {work.id}` tidies up."
            )
        return _cancel(work)
    if work.attention == "worktree_lost" and event.verb != "finish":
        raise UserError(
            f"{work.id} cannot go on: {work.reason}\nRun `devplane work finish {work.id}`."
        )
    if event.verb == "say":
        work = replace(work, message_lost=False)
    if event.verb == "revise":
        return planning.revise(_renewed(work))
    if (
        event.verb == "say"
        and work.stage in ("queued", "parked", *transitions.PHASE_OF)
        and not work.only_verifying
    ):
        return replace(work, messages=work.messages + 1), []
    if work.active or (work.stage == "parked" and event.verb not in ("resume", "handoff")):
        raise UserError(
            f"{work.id} is still under way. Wait for it, or run `devplane work cancel {work.id}`."
        )
    if event.verb == "finish":
        return enter(replace(work, forced=event.force), "remove")
    if event.heir:
        note = Note("handoff", f"{event.heir.name} takes over from {handoff.leaving(work)}")
        return after([note], _take_over(handoff.reassigned(work, event.heir)))
    if work.is_plan_locked and (move := _while_plan_locked(work, event.verb)):
        return move
    if event.feedback:
        heard = replace(work, pull_feedback=event.feedback, heard_review=event.review_key)
        note = Note("feedback", "what the pull request says goes back to the agent", "warn")
        return after([note], _reopen(heard, "pull_request"))
    if event.verb == "retry" and work.reviewable and work.terms.pull_request:
        return enter(work, "release")  # which has the github actor look at once
    if event.verb in ("retry", "resume"):
        return _go_on(work, fresh_rounds=event.verb == "retry")
    if not work.prepared:
        raise UserError(f"{work.id} has no working tree yet. Run `devplane work retry {work.id}`.")
    if event.verb == "approve":
        return _approve(work)
    if event.verb == "say":
        return _reopen(work, "message")
    gates = _gates_to_verify(work)
    if not gates or (event.verb == "base_tests" and "check" not in gates):
        raise UserError(
            f"{work.id} started with no [gates] check, so there is nothing to run. To check it as "
            f"it stands, run `devplane verify -- COMMAND` in {work.worktree}."
        )
    if event.verb == "base_tests" and work.terms.sandbox:
        raise UserError(
            "--base-tests would check a sandboxed agent's files out, and set them up, on the host. "
            "Leave the flag out."
        )
    if event.verb == "base_tests":
        return enter(
            work, "base_tests", Note("gate", f"check, with the tests of {work.base_branch}")
        )
    work = replace(work, gate=gates[0], next_gates=gates[1:], only_verifying=work.phase)
    return enter(work, "snapshot")


def _take_over(work: Work) -> Move:
    """A handoff releases no approval. Work that waits for one goes on waiting."""
    if work.attention == "plan_ready" or (work.attention == "human_step" and not work.reviewable):
        return work, []
    if work.is_plan_locked and (move := _while_plan_locked(work, "retry")):
        return move
    return _reopen(work, "continue") if work.reviewable else _go_on(work, fresh_rounds=True)


def _while_plan_locked(work: Work, verb: Verb) -> Move | None:
    """None where the command does what it always does."""
    is_waiting = work.attention == "plan_ready"
    if verb in ("retry", "resume") and not is_waiting:
        if work.step.plan and (work.pending or not work.plan.revisions):
            return None
        return transitions.await_approval(
            _renewed(work), "it was resumed before its run began" * bool(work.plan.approval)
        )
    if verb == "say":
        if work.step.plan and not is_waiting:
            return queue(replace(_renewed(work), occasion="message", messages=0), "open")
        return planning.revise(_renewed(work))
    if verb == "approve" and work.attention == "human_step":
        return None
    raise UserError(
        f"{work.id} is behind its plan, which only a person at a terminal releases: `devplane plan "
        f"approve {work.id}`"
    )


def _gates_to_verify(work: Work) -> list[str]:
    """Each gate that was last red, the gate of the latest agent step, and then `check`."""
    gates, steps = work.terms.gates, work.terms.steps[: work.cursor + 1]
    own = [step.gate for step in steps if not step.human]
    if "check" not in gates:  # then only a step's gate can verify it
        own = [name for name in own if name]
    named = [
        name
        for name in dict.fromkeys([*transitions.red_gates(work), *own[-1:]])
        if name != "check" and name in gates and gates[name].expect == "pass"
    ]
    return named + ["check"] * ("check" in gates)


def _cancel(work: Work) -> Move:
    if work.phase == "cancelled":
        return work, []
    left = f"; {work.pull.url} stays open" if work.pull and work.pull.state == "open" else ""
    return rest(work, "cancelled", "", f"a person cancelled it{left}", transitions.resumes_at(work))


def _go_on(work: Work, fresh_rounds: bool) -> Move:
    if work.attention == "review_exhausted" and work.step.findings:
        names = [step.name for step in work.terms.steps]
        work = replace(
            work, cursor=names.index(work.step.findings.back_to), loops={}, pending="open"
        )
        work = replace(work, continues=False, briefed=False, occasion="task")
    if work.pending is None:
        hint = "approve" if work.attention == "human_step" else "show"
        raise UserError(
            f"{work.id} is in {work.phase}, with nothing to take up again. "
            f"See `devplane work {hint} {work.id}`, or give it more to do with "
            f'`devplane say {work.id} "…"`.'
        )
    if fresh_rounds or work.attention == "gate_failed":
        work = replace(work, rounds=0)
    return queue(_renewed(work), work.pending or "open")


def _renewed(work: Work) -> Work:
    """A person who sends work on past its budget grants it the same again."""
    return replace(work, forgiven=work.usage) if work.attention == "cost_spike" else work


def _approve(work: Work) -> Move:
    if work.reviewable:
        unsent = f"; its last round is only on {work.branch}, not on GitHub" * work.unsent
        return rest(work, "done", "", f"a person approved it; {transitions.verdict(work)}{unsent}")
    if work.attention not in ("human_step", "review_exhausted"):
        raise UserError(
            f"{work.id} is not waiting for approval: {work.reason or work.phase}\n`devplane work "
            f"show {work.id}` says what it needs."
        )
    note = Note("approved", f"a person approved {work.step.name}", "good")
    return after([note], transitions.release_step(replace(work, findings="")))


def _reopen(work: Work, occasion: Literal["message", "pull_request", "continue"]) -> Move:
    rewound = transitions.back_to_author(_renewed(work))
    if rewound is None:
        raise UserError(
            f"{work.id} has not reached an agent that could act on a message. `devplane work show "
            f"{work.id}` says what it needs."
        )
    return queue(replace(rewound, occasion=occasion, messages=0, rounds=0), "open")
