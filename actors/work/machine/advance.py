"""The work state machine. Pure: no disk, clock or network.

The stage says what the daemon must do next, so a restart carries on from whatever was stored.
An outcome that does not carry the current serial is late, and changes nothing.
"""

from dataclasses import replace

from devplane.actors.shared.checks import outcomes
from devplane.actors.work.machine import events as on
from devplane.actors.work.machine import planning, pulls, transitions
from devplane.actors.work.machine.commands import command
from devplane.actors.work.machine.transitions import Move, after, begin_step, enter, rest
from devplane.schemas.records import Note
from devplane.schemas.work import (
    Attempt,
    CommandResult,
    Conversation,
    Flag,
    GateReport,
    Opened,
    Phase,
    TurnResult,
    Usage,
    Work,
    passed_bound,
)

FIRST_PARK_SECONDS, LONGEST_PARK_SECONDS = 300, 3_600
INTERRUPTED = "interrupted by a restart; its worktree is kept, and `devplane work resume` goes on"
UNCERTAIN = (
    "interrupted part of the way through its plan, and nothing is replayed. Review `devplane work "
    "diff {}` and the log first; `devplane work resume` then goes on from there"
)
MAX_ATTEMPTS_KEPT = 200
# A look at the tree cannot find these flags again, so they stand until it changes.
FOUND_BY_GATES = ("base_tests_fail", "changed_during_gate")


def step(work: Work, event: on.Event) -> Move:
    """Raises UserError, and changes nothing, for a command that the state does not allow."""
    result, notes = _apply(work, event)
    return (work, []) if result == work else (replace(result, revision=work.revision + 1), notes)


def _apply(work: Work, event: on.Event) -> Move:
    match event:
        case on.Finished(serial, outcome, at) if serial == work.serial and work.stage != "idle":
            return (
                _broke(work, outcome)
                if isinstance(outcome, on.Broke)
                else _finished(work, outcome, at)
            )
        case on.Reported(serial, usage, stalled) if (serial, "prompt") == (work.serial, work.stage):
            notes = [Note("stalled", "the agent has gone silent", "warn")] * (
                stalled > work.stalled
            )
            return replace(_used(work, usage), stalled=stalled), notes
        case on.Overdue(serial) if serial == work.serial and not work.stalled:
            note = Note("stalled", f"the gate {work.gate} is still running", "warn")
            return replace(work, stalled=True), [note]
        case on.Commanded() if event.id != work.last_command:
            return command(replace(work, last_command=event.id), event)
        case on.Vanished(merged) if work.git_dir and not work.removed and work.stage != "remove":
            return _vanished(work, merged)
        case on.Restarted():
            return _restarted(work)
        case on.PlanEdited() if event.id != work.last_command:
            return planning.edited(replace(work, last_command=event.id), event)
        case on.PlanApproved() if event.id != work.last_command:
            return planning.approved(replace(work, last_command=event.id), event)
        case on.Critiqued(critique):
            return replace(work, plan=replace(work.plan, critique=critique)), []
        case on.Asked(question) if work.stage == "prompt" and question not in work.questions:
            return replace(work, questions=[*work.questions, question]), []
        case on.Pulled(pull):
            return pulls.heard(work, pull)
        case on.Answered(question_id):
            return replace(work, questions=[q for q in work.questions if q.id != question_id]), []
    return work, []


def _restarted(work: Work) -> Move:
    notes = []
    awaits_its_turn = work.occasion == "message" and work.stage != "prompt"
    if awaits_its_turn or work.messages:
        lost = "a message from `devplane say` was lost in a restart; send it again"
        work, notes = replace(work, messages=0, message_lost=True), [Note("error", lost, "bad")]
    if awaits_its_turn:
        work = replace(work, occasion="continue")
    if work.is_plan_locked and work.plan.approval:
        if work.phase in ("cancelled", "done") or work.attention == "worktree_lost":
            return replace(work, plan=replace(work.plan, approval=None)), notes
        return after(
            notes, transitions.await_approval(work, "Devplane restarted before its run began")
        )
    return work, notes


def _finished(work: Work, outcome: on.Outcome, now: float) -> Move:
    match work.stage, outcome:
        case "queued", None:
            if work.pending == "open":
                return transitions.prompt(work)
            if not work.step.human:  # whichever gate ran last, the step must pass its own
                work = replace(work, gate=work.step.gate)
            return enter(work, work.pending or "snapshot")
        case "parked", None:
            return transitions.queue(work, "open")
        case "prepare", on.Prepared():
            return _prepared(work, outcome)
        case "switch", None:
            return transitions.prompt(replace(work, agent_live=False))
        case "survey", on.Surveyed():
            return planning.surveyed(work, outcome)
        case "unlock", on.Surveyed():
            return planning.unlocked(work, outcome)
        case "prompt", on.Planned(turn):
            work = replace(_used(work, turn.usage), briefed=True, occasion="continue", parks=0)
            return planning.planned(work, outcome)
        case "open", Opened():
            return _opened(work, outcome)
        case "prompt", TurnResult(ending="lost"):
            return _broke(work, on.Broke(INTERRUPTED, "interrupted"))
        case "prompt", TurnResult():
            return _turn_ended(_used(work, outcome.usage), outcome, now)
        case "snapshot", on.Seen():
            return _seen(work, outcome)
        case "gate", on.Checked():
            return _checked(work, outcome)
        case "commit", on.Committed(commit) if (work.only_verifying, commit) == (
            "done",
            work.commit,
        ):
            return rest(work, "done", "", f"checked again; {transitions.verdict(work)}")
        case "commit", on.Committed(commit):
            return _committed(replace(work, commit=commit))
        case "base_tests", on.Checked(attempt):
            flags = [flag for flag in work.flags if flag.kind != "base_tests_fail"]
            flags = [Flag("base_tests_fail", ".")] * (not attempt.green) + flags
            work, note = _record(replace(work, flags=flags), attempt)
            return enter(work, "release", note)
        case "remove", None:
            # Removing work that was neither merged nor ready for review abandons it.
            merged = not work.forced and work.commit not in ("", work.base_commit)
            is_done = merged or work.phase == "done" or work.reviewable
            phase: Phase = "done" if is_done else "cancelled"
            return rest(
                replace(work, removed=True), phase, "", "finished; its worktree was removed"
            )
        case "release", None:
            return enter(replace(work, agent_live=False), "parked" if work.wake_at else "idle")
    return work, []


def _broke(work: Work, broke: on.Broke) -> Move:
    if work.stage == "release" and not work.wake_at:
        return enter(replace(work, agent_live=False), "idle")
    if work.stage in ("remove", "base_tests"):  # the work itself is as it was
        return enter(work, "release", Note("error", broke.reason, "bad"))
    if (
        broke.kind == "interrupted"
        and work.plan.approval
        and work.phase == "implement"
        and not work.is_plan_locked
    ):
        broke = replace(broke, reason=UNCERTAIN.format(work.id))
    return rest(work, "failed", broke.kind, broke.reason, transitions.resumes_at(work))


def _vanished(work: Work, merged: bool) -> Move:
    if work.phase in ("done", "cancelled"):
        return work, []
    # The base branch holds the commit of work that has changed nothing, however unfinished.
    if merged and not work.active and (work.commit != work.base_commit or work.reviewable):
        return rest(work, "done", "", f"merged into {work.base_branch}, and its worktree removed")
    kept = f" What was committed is on {work.branch}." if work.commit else ""
    reason = f"its worktree {work.worktree} has vanished.{kept}"
    return (
        (work, [])
        if work.attention == "worktree_lost"
        else rest(work, "failed", "worktree_lost", reason)
    )


def _used(work: Work, usage: Usage) -> Work:
    return replace(
        work, conversations=[*work.conversations[:-1], replace(work.conversations[-1], usage=usage)]
    )


def _prepared(work: Work, event: on.Prepared) -> Move:
    report = event.setup_report
    work = replace(
        work,
        git_dir=event.git_dir,
        included=event.included,
        setup_report=report,
        leftovers=event.leftovers,
    )
    if report and report.outcome != "passed":
        return rest(
            work, "failed", "run_failed", f"setup failed: {outcomes.summary(report)}", "prepare"
        )
    note = Note("worktree", f"{work.branch} from {work.base_branch}, in {work.worktree}")
    return after([note], begin_step(replace(work, prepared=True), 0))


def _opened(work: Work, opened: Opened) -> Move:
    agent = work.step.agent
    if not (opened.reloaded and work.continues):
        conversations = [*work.conversations, Conversation(agent, opened.id)]
        work = replace(work, conversations=conversations, briefed=False)
    elif work.occasion == "task":  # it was stopped in its first turn, and may not have heard it all
        work = replace(work, occasion="continue")
    text = f"{agent} continues its conversation" if opened.reloaded else f"{agent} is working"
    return enter(
        replace(work, agent_live=True, continues=True),
        transitions.turn_stage(work),
        Note("agent", text),
    )


def _turn_ended(work: Work, result: TurnResult, now: float) -> Move:
    if result.ending == "usage_limit":
        delay = min(FIRST_PARK_SECONDS * 2 ** min(work.parks, 10), LONGEST_PARK_SECONDS)
        wake_at = result.retry_at if result.retry_at and result.retry_at > now else now + delay
        reason = (
            f"parked by {work.step.agent}'s usage limit, and resumes by itself: {result.detail}"
        )
        work = replace(
            work,
            phase="ready",
            reason=reason,
            wake_at=wake_at,
            pending="open",
            parks=work.parks + 1,
        )
        return enter(work, "release", Note("parked", reason, "warn"))
    work = replace(work, briefed=True, occasion="continue", parks=0, pull_feedback="")
    if result.ending == "bound":
        return transitions.over_budget(work, result.detail, "open")
    notes = []
    if result.detail != "end_turn":
        if work.step.findings:  # no gate checks a review, and its silence would count as clean
            reason = f"{work.step.name} was cut short ({result.detail}), so it has passed nothing"
            return rest(work, "failed", "run_failed", reason, "open")
        notes.append(Note("agent", f"the turn stopped early: {result.detail}", "warn"))
    if bound := passed_bound(transitions.spent(work), work.terms.bounds):
        return after(notes, transitions.over_budget(work, bound, "snapshot"))
    if work.messages:
        return after(notes, transitions.prompt(replace(work, occasion="message", messages=0)))
    return enter(replace(work, gate=work.step.gate), "snapshot", *notes)


def _seen(work: Work, seen: on.Seen) -> Move:
    if seen.uncommittable:
        result = CommandResult("git add --all", 1, 0, seen.uncommittable)
        attempt = Attempt(work.gate or "commit", "", GateReport("failed", [result]), green=False)
        return _red(*_record(replace(work, tree=""), attempt), may_ignore=False)
    standing = [
        flag for flag in work.flags if flag.kind in FOUND_BY_GATES and seen.tree == work.tree
    ]
    work = replace(
        work,
        tree=seen.tree,
        leftovers=seen.leftovers,
        changed=seen.changed,
        flags=standing + seen.flags,
        reported=seen.findings,
        plan=replace(work.plan, checkpoints=seen.checkpoints),
    )
    return _run_gate(work, work.gate) if work.gate else _gates_done(work)


def _run_gate(work: Work, name: str) -> Move:
    note = Note("gate", f"{name}: {' && '.join(work.terms.gates[name].run)}")
    return enter(replace(work, gate=name), "gate", note)


def _record(work: Work, attempt: Attempt) -> tuple[Work, Note]:
    must_fail = outcomes.had_to_fail(attempt, work)
    if attempt.green:
        did = "failed, as it must," if must_fail else "passed"
        note = Note("green", f"{attempt.gate} {did} on tree {attempt.tree[:10]}", "good")
    else:
        lines = [outcomes.summary(attempt.report, must_fail), *outcomes.excerpt(attempt.report)]
        note = Note("red", "\n".join(lines), "bad")
    return replace(work, attempts=[*work.attempts, attempt][-MAX_ATTEMPTS_KEPT:]), note


def _checked(work: Work, checked: on.Checked) -> Move:
    attempt, gates = checked.attempt, work.terms.gates
    if attempt.report.detail:  # the gate said nothing about the tree, so the agent is not told
        reason = f"the gate {work.gate} was {attempt.report.outcome}: {attempt.report.detail}"
        attempts = [*work.attempts, attempt][-MAX_ATTEMPTS_KEPT:]
        work = replace(work, attempts=attempts, verified_tree="")
        return rest(work, "failed", "gate_failed", reason, transitions.resumes_at(work))
    flags = list(
        dict.fromkeys(work.flags + [Flag("changed_during_gate", path) for path in checked.altered])
    )
    seconds = work.gate_seconds + sum(result.seconds for result in attempt.report.results)
    work, note = _record(
        replace(work, leftovers=checked.leftovers, flags=flags, gate_seconds=seconds), attempt
    )
    if transitions.red_gates(work, attempt.tree):
        work = replace(work, verified_tree="")
    elif gates[work.gate].expect == "pass" and (work.gate == "check" or "check" not in gates):
        work = replace(work, verified_tree=attempt.tree)
    return after([note], _gates_done(work)) if attempt.green else _red(work, note, may_ignore=True)


def _gates_done(work: Work) -> Move:
    """Whatever the last agent step was for, `check` has the last word on the tree."""
    if work.next_gates:
        gate, *later = work.next_gates
        return enter(replace(work, gate=gate, next_gates=later), "snapshot")
    gates = work.terms.gates
    is_last = all(each.human for each in work.terms.steps[work.cursor + 1 :])
    meant_to_fail = bool(work.gate) and gates[work.gate].expect == "fail"
    if (
        is_last
        and "check" in gates
        and work.gate != "check"
        and not (work.is_green or meant_to_fail or work.reported)
    ):
        return (
            enter(replace(work, gate="check"), "snapshot")
            if work.gate
            else _run_gate(work, "check")
        )
    return enter(work, "commit")


def _red(work: Work, note: Note, may_ignore: bool) -> Move:
    terms, summary = work.terms, note.text.partition("\n")[0]
    work = replace(work, occasion="feedback")
    if work.only_verifying:
        return after(
            [note], rest(work, "failed", "gate_failed", f"the checks fail: {summary}", "open")
        )
    if terms.on_fail == "ignore" and may_ignore:
        return enter(work, "commit", note)
    if terms.on_fail == "escalate":
        return after(
            [note], rest(work, "human", "gate_failed", f"the checks failed: {summary}", "open")
        )
    if work.rounds >= terms.max_feedback_rounds:
        reason = f"the checks still fail, with no feedback round left: {summary}"
        return after([note], rest(work, "failed", "gate_failed", reason, "open"))
    rounds = f"round {work.rounds + 1} of {terms.max_feedback_rounds}"
    back = Note("feedback", f"the failure goes back to the agent ({rounds})", "warn")
    return after([note, back], transitions.prompt(replace(work, rounds=work.rounds + 1)))


def _committed(work: Work) -> Move:
    if work.only_verifying or work.step.human:
        return _after_verifying(work)
    if work.messages:
        return transitions.prompt(replace(work, occasion="message", messages=0))
    rule = work.step.findings
    if not rule or not work.reported:
        return begin_step(replace(work, findings="", reported=""), work.cursor + 1)
    note, loops = Note("findings", work.reported, "warn"), work.loops.get(work.step.name, 0)
    work = replace(work, findings=work.reported, reported="")
    if loops >= rule.max:
        reason = (
            f"{work.step.name} still has findings after {loops} round{'s' * (loops != 1)} of "
            "changes"
        )
        return after([note], rest(work, "human", "review_exhausted", reason))
    work = replace(work, loops=work.loops | {work.step.name: loops + 1})
    return after(
        [note], begin_step(work, [each.name for each in work.terms.steps].index(rule.back_to))
    )


def _after_verifying(work: Work) -> Move:
    """A green check moves work on only from the last agent step. It never skips a step."""
    later = work.terms.steps[work.cursor + 1 :]
    if work.step.human:
        return begin_step(work, work.cursor)
    if work.findings and work.step.findings:
        return rest(work, "human", "review_exhausted", f"{work.step.name} still has findings")
    if all(each.human for each in later) and not transitions.is_verifying_unreviewed(work):
        return begin_step(work, work.cursor + 1)
    reason = f"the checks pass, and the pipeline stands at {work.step.name}"
    return rest(work, "human", "interrupted", reason, "open" if work.step.findings else "snapshot")
