"""The state machine's one entry: a piece of work and an event in, the next state out.

The stage says what the daemon must do next, so a restart carries on from whatever was stored.
An outcome that does not carry the current serial is late, and changes nothing.
"""

from msgspec.structs import replace

from devplane.actors.shared import moves
from devplane.actors.shared.checks import outcomes
from devplane.actors.work.machine import (
    after_gate,
    after_turn,
    grouped,
    landing,
    mail,
    planning,
    pulls,
    setbacks,
    transitions,
)
from devplane.actors.work.machine import events as on
from devplane.actors.work.machine.commands import command
from devplane.actors.work.machine.transitions import (
    Transition,
    after,
    await_approval,
    begin_step,
    end,
    enter,
    queue,
    rest,
    set_chore,
)
from devplane.schemas.plans import Surveyed
from devplane.schemas.records import Note
from devplane.schemas.work.landing import Ask, Landed
from devplane.schemas.work.record import Work
from devplane.schemas.work.state import (
    Ended,
    Parked,
    Resting,
    Running,
)
from devplane.schemas.work.talk import NETWORK, Conversation, Opened, Refusal, Setback, TurnResult

MAX_MEDDLED, MAX_REFUSED = 40, 200


def advance(work: Work, event: on.Event) -> Transition:
    """Raises UserError, and changes nothing, for a move that the state does not allow."""
    result, notes = _apply(work, event)
    return (work, []) if result == work else (replace(result, revision=work.revision + 1), notes)


def _apply(work: Work, event: on.Event) -> Transition:
    if isinstance(event, on.OfLanding):
        return landing.hear(work, event)
    if isinstance(event, on.OfGroup):
        return grouped.hear(work, event)
    match event:
        case on.Finished(serial, outcome, at) if serial == work.serial and work.stage != "idle":
            if isinstance(outcome, on.Broke):
                return _broke(work, outcome)
            return _finished(work, outcome, at)
        case on.Commanded() if event.id != work.last_command:
            return command(replace(work, last_command=event.id), event)
        case on.PlanEdited() if event.id != work.last_command:
            return planning.edited(replace(work, last_command=event.id), event)
        case on.PlanApproved() if event.id != work.last_command:
            return planning.approved(replace(work, last_command=event.id), event)
        case on.Critiqued(critique, usd):
            work = work.with_budget(critics_usd=work.budget.critics_usd + usd)
            return work.with_plan(critique=critique), []
        case on.Vanished() if work.checkout.git_dir and work.stage != "remove":
            return _vanished(work, event)
        case on.Restarted():
            return _restarted(work, event)
        case on.Unsaid(message_ids):
            return mail.withdrawn(work, message_ids)
        case on.Refused(refusal):
            return _refused(work, refusal)
        case on.Paused(serial) if serial == work.serial and moves.waits_for_agent(work):
            return setbacks.paused(work, event)
        case on.Unpaused(serial) if serial == work.serial and moves.is_paused(work):
            return queue(work, work.pending or "open")
        case on.Pulled(pull):
            return pulls.heard(work, pull)
    return _meanwhile(work, work.state, event) if isinstance(work.state, Running) else (work, [])


def _meanwhile(work: Work, state: Running, event: on.Event) -> Transition:
    """News from a stage that is still running."""
    notes = []
    match event:
        case on.Reported(serial, usage) if (serial, "prompt") == (work.serial, state.stage):
            work = after_turn.used(work, usage)
        case on.Overdue(serial) if serial == work.serial and not state.stalled:
            notes.append(Note("stalled", f"the gate {work.checks.gate} is still running", "warn"))
            state = replace(state, stalled=True)
        case on.Asked(question) if state.stage == "prompt" and question not in state.questions:
            state = replace(state, questions=[*state.questions, question])
        case on.Answered(question_id) if any(each.id == question_id for each in state.questions):
            left = [each for each in state.questions if each.id != question_id]
            state = replace(state, questions=left, awaits_slot=True)
        case on.Readmitted():
            state = replace(state, awaits_slot=False)
    return replace(work, state=state), notes


def _refused(work: Work, refusal: Refusal) -> Transition:
    earlier = work.talk.refused
    is_known = any((each.tool, each.subject) == (refusal.tool, refusal.subject) for each in earlier)
    if is_known or len(earlier) >= MAX_REFUSED:
        return work, []
    is_host = refusal.tool == NETWORK  # a call has its line already, from the decision log
    notes = [Note("refused", f"{refusal.subject}: {refusal.reason}", "warn")] * is_host
    return work.with_talk(refused=[*earlier, refusal]), notes


def _restarted(work: Work, event: on.Restarted) -> Transition:
    work, notes = mail.after_restart(work, event.remembered)
    if work.is_plan_locked and work.plan.approval:
        if isinstance(work.state, Ended) or work.attention == "worktree_lost":
            return work.with_plan(approval=None), notes
        return after(notes, await_approval(work, "Devplane restarted before its run began"))
    return after(notes, landing.restarted(work)) if event.has_shell else (work, notes)


def _finished(work: Work, outcome: on.Outcome, now: float) -> Transition:
    turn = outcome.turn if isinstance(outcome, on.Planned) else outcome
    if isinstance(turn, TurnResult) and turn.meddled:
        meddled = [*work.checkout.meddled, *turn.meddled][-MAX_MEDDLED:]
        note = Note("shared", "\n".join(turn.meddled), "warn")
        return after([note], _by_stage(work.with_checkout(meddled=meddled), outcome, now))
    return _by_stage(work, outcome, now)


def _by_stage(work: Work, outcome: on.Outcome, now: float) -> Transition:
    match work.stage, outcome:
        case "queued", None if not work.awaits_others:
            if work.pending == "open":
                return transitions.prompt(work)
            if not work.step.human:  # whichever gate ran last, the step must pass its own
                work = work.with_checks(gate=work.step.gate)
            return enter(work, work.pending or "snapshot")
        case "parked", None:
            return queue(work, work.pending or "open")
        case "prepare", on.Prepared():
            return _prepared(work, outcome)
        case "merge", on.BaseMerged():
            return landing.merged(work, outcome)
        case "switch", None:
            return transitions.prompt(work.with_talk(agent_live=False))
        case "survey", Surveyed():
            return planning.surveyed(work, outcome)
        case "unlock", Surveyed():
            return planning.unlocked(work, outcome)
        case "open", Opened(setback=Setback() as setback):
            return setbacks.met(work, setback, now)
        case "open", Opened():
            return _opened(work, outcome)
        case "prompt", on.Planned(turn):
            return planning.planned(after_turn.heard(after_turn.used(work, turn.usage)), outcome)
        case "prompt", TurnResult():
            return after_turn.ended(work, outcome, now)
        case "snapshot", on.Seen():
            return after_gate.seen(work, outcome)
        case "gate", on.Checked():
            return after_gate.checked(work, outcome)
        case "commit", on.Committed(commit):
            return after_gate.committed(work, commit)
        case "base_tests", on.Checked(attempt):
            return after_gate.base_tested(work, attempt)
        case "cross", on.Crossed(crossings, lines):
            return set_chore(work.with_rivalry(crossings=crossings, changed_lines=lines), "release")
        case "tidy", None:
            return set_chore(work.with_checkout(forced=False), "remove")
        case "tidy", on.Spared(reason):
            return set_chore(work, "release", Note("kept", f"its worktree stays: {reason}", "warn"))
        case "remove", on.Removed():
            return _removed(work, outcome, now)
        case "restore", on.Restored(included):
            return _restored(work.with_checkout(included=included, forced=False))
        case "release", None:
            return _released(work)
    return work, []


def _broke(work: Work, broke: on.Broke) -> Transition:
    if isinstance(work.state, Resting | Ended):  # only a chore failed, and the work is as it was
        if work.stage == "release":
            return _released(work)
        is_cut_short = (work.stage, broke.kind) == ("remove", "interrupted")
        if is_cut_short and work.outcome == "landed" and not work.checkout.forced:
            return set_chore(work, "tidy")  # which looks again for anything to lose
        return set_chore(work, "release", Note("error", broke.reason, "bad"))
    if broke.kind == "interrupted":
        broke = replace(broke, reason=setbacks.interruption(work, broke.reason))
    return rest(work, "failed", broke.kind, broke.reason, transitions.resumes_at(work))


def _vanished(work: Work, gone: on.Vanished) -> Transition:
    checkout, commit = work.checkout, work.checks.commit
    if isinstance(work.state, Ended):
        return work, []
    # The base branch holds the commit of work that has changed nothing, however unfinished.
    if gone.merged and not work.active and (commit != checkout.base_commit or work.reviewable):
        work = _by_hand(work, gone.landed_as, 0)
        return end(work, "done", f"merged into {checkout.base_branch}, and its worktree removed")
    if work.attention == "worktree_lost":
        return work, []
    kept = f" What was committed is on {checkout.branch}." if commit else ""
    return rest(
        work, "failed", "worktree_lost", f"its worktree {checkout.worktree} has vanished.{kept}"
    )


def _prepared(work: Work, event: on.Prepared) -> Transition:
    report, checkout = event.setup_report, work.checkout
    work = work.with_checkout(
        git_dir=event.git_dir,
        base_commit=event.base or checkout.base_commit,
        included=event.included,
        setup_report=report,
        leftovers=event.leftovers,
    )
    if report and report.outcome != "passed":
        reason = f"setup failed: {outcomes.summary(report)}"
        return rest(work, "failed", "run_failed", reason, "prepare")
    note = Note(
        "worktree", f"{checkout.branch} from {checkout.base_branch}, in {checkout.worktree}"
    )
    work = work.with_checkout(prepared=True)
    if checkout.adopted:  # the agent is needed only if it is red
        return enter(work.with_checks(gate=work.step.gate), "snapshot", note)
    return after([note], begin_step(work, 0))


def _opened(work: Work, opened: Opened) -> Transition:
    agent, talk = work.step.agent, work.talk
    if not (opened.reloaded and talk.continues):
        conversations = [*talk.conversations, Conversation(agent, opened.id)]
        work = work.with_talk(conversations=conversations, briefed=False)
    elif talk.occasion == "task":  # it was stopped in its first turn, and may not have heard it all
        work = work.with_talk(occasion="continue")
    text = f"{agent} continues its conversation" if opened.reloaded else f"{agent} is working"
    work = work.with_talk(agent_live=True, continues=True)
    return enter(work, transitions.turn_stage(work), Note("agent", text))


def _released(work: Work) -> Transition:
    work = work.with_talk(agent_live=False)
    if isinstance(work.state, Parked):
        return transitions.become(work, replace(work.state, releasing=False))
    return set_chore(work, None)


def _by_hand(work: Work, where: str, now: float) -> Work:
    if not where or work.outcome == "landed" or work.group.rivalry.lost_to:
        return work
    return work.with_landing(landed=Landed(work.checks.commit, where, Ask("by hand"), now))


def _removed(work: Work, removed: on.Removed, now: float) -> Transition:
    """Removing work that was neither merged nor ready for review abandons it."""
    if work.group.rivalry.lost_to:  # even if the winner made the very same change
        removed = replace(removed, is_merged=False)
    merged = not work.checkout.forced and work.checks.commit not in ("", work.checkout.base_commit)
    is_done = merged or work.phase == "done" or work.reviewable
    reason = f"{work.reason}. Its" if work.outcome == "landed" else "finished; its"
    reason = reason if removed.is_merged or work.outcome == "landed" else "discarded; its"
    reason += " worktree was removed"
    if removed.is_kept:
        reason += f"\nWhat no branch holds is kept for now: `devplane work restore {work.id}`"
    work = _by_hand(work, removed.landed_as, now).with_landing(is_discarded=not removed.is_merged)
    work = work.with_talk(last_words="")  # a reply, which must not outlive the transcript
    is_moot = (
        is_done or work.group.rivalry.lost_to or work.attention in ("worktree_lost", "plan_ready")
    )
    if isinstance(work.state, Resting) and not is_moot:
        work = work.with_checkout(rested=replace(work.state, chore=None))
    return end(work, "done" if is_done else "cancelled", reason, work.pending, removed=True)


def _restored(work: Work) -> Transition:
    assert isinstance(work.state, Ended)
    reason = f"restored to {work.checkout.worktree}, without what setup had made"
    if was := work.checkout.rested:
        again = rest(
            work.with_checkout(rested=None), was.phase, was.attention, was.reason, was.pending
        )
        return after([Note("restored", reason)], again)
    return end(work, work.state.phase, reason, work.pending)
