"""The work state machine. Pure: no disk, clock or network.

The next effect follows from the state alone, so a restart carries on from whatever was stored.
An event that does not answer the current effect is stale and changes nothing.
"""

from dataclasses import replace

from devplane.actors.work import events as on
from devplane.actors.work import prompts
from devplane.schemas.records import Note, Phase, Work

RUNNING = ("ready", "implement", "verify")

Step = tuple[Work, list[Note]]


def next_effect(work: Work) -> on.Effect | None:
    if not work.active:
        return None
    if work.phase == "ready":
        return on.Prepare()
    if work.phase == "implement":
        return on.Prompt(work.turn, prompts.for_turn(work)) if work.session else on.OpenSession()
    if work.phase == "verify":
        return on.Commit(work.result_tree) if work.result_tree else on.Check(work.turn)
    return on.Release()


def step(work: Work, event: on.Event) -> Step:
    after, notes = _apply(work, event)
    return (work, []) if after == work else (replace(after, revision=work.revision + 1), notes)


def _apply(work: Work, event: on.Event) -> Step:
    running = work.phase in RUNNING
    match event, next_effect(work):
        case on.Prepared(), on.Prepare():
            return _prepared(work, event)
        case on.SessionOpened(session), on.OpenSession():
            return replace(work, session=session, turn=1), [
                Note("agent", f"{work.agent} is working")
            ]
        case on.TurnEnded(turn), on.Prompt(current) if turn == current:
            return _turn_ended(work, event)
        case on.Checked(turn), on.Check(current) if turn == current:
            return _checked(work, event)
        case on.Committed(commit), on.Commit():
            return _end(replace(work, commit=commit), "review", _review_reason(work))
        case on.Released(), on.Release():
            return replace(work, active=False), []
        case on.Broke(reason), _ if running:
            return _end(work, "failed", reason)
        case on.Cancelled(), _ if work.phase not in ("done", "cancelled"):
            return _end(work, "cancelled", "a person cancelled it")
        case on.Asked(question), _ if running and question not in work.questions:
            subject = question.subject.removeprefix(work.worktree + "/")
            note = Note("waiting", f"{question.tool} {subject}  ({question.id})", "warn")
            return replace(work, questions=[*work.questions, question]), [note]
        case on.Answered(question_id), _:
            return replace(work, questions=[q for q in work.questions if q.id != question_id]), []
    return work, []


def _end(work: Work, phase: Phase, reason: str) -> Step:
    good = phase == "review" and work.passed
    note = Note(phase, reason, "good" if good else "bad" if phase == "failed" else "warn")
    return replace(work, phase=phase, reason=reason, questions=[]), [note]


def _prepared(work: Work, event: on.Prepared) -> Step:
    report = event.setup_report
    work = replace(work, git_dir=event.git_dir, setup_report=report, leftovers=event.leftovers)
    if report and report.outcome != "passed":
        return _end(work, "failed", f"setup failed: {prompts.summary(report)}")
    where = f"{work.branch} from {work.base_branch}, in {work.worktree}"
    return replace(work, phase="implement"), [Note("worktree", where)]


def _turn_ended(work: Work, event: on.TurnEnded) -> Step:
    result, notes = event.result, []
    if result.reply and work.terms.keep_transcript:
        notes.append(Note("says", result.reply))
    if result.stop_reason != "end_turn":
        notes.append(Note("agent", f"the turn stopped early: {result.stop_reason}", "warn"))
    if work.terms.check:
        notes.append(Note("gate", f"running {' && '.join(work.terms.check)}"))
    return replace(work, phase="verify", cost_usd=result.cost_usd, questions=[]), notes


def _checked(work: Work, event: on.Checked) -> Step:
    terms, attempt = work.terms, event.attempt
    work = replace(
        work, leftovers=event.leftovers, settled_tree=event.settled_tree, flags=event.flags
    )
    if not terms.check:
        return replace(work, result_tree=attempt.tree), []
    work = replace(work, attempts=[*work.attempts, attempt])
    if attempt.report.outcome == "passed":
        green = Note("green", f"every check passed on tree {attempt.tree[:10]}", "good")
        return replace(work, result_tree=attempt.tree, passed=True), [green]
    summary = prompts.summary(attempt.report)
    red = Note("red", f"{summary}\n{prompts.last_lines(attempt.report)}".strip(), "bad")
    if terms.on_fail == "ignore":
        return replace(work, result_tree=attempt.tree), [red]
    if terms.on_fail == "feedback" and work.turn <= terms.max_feedback_rounds:
        rounds = f"round {work.turn} of {terms.max_feedback_rounds}"
        back = Note("feedback", f"the failure goes back to the agent ({rounds})", "warn")
        return replace(work, phase="implement", turn=work.turn + 1), [red, back]
    if terms.on_fail == "escalate":
        work, notes = _end(work, "human", f"the checks failed: {summary}")
    else:
        work, notes = _end(
            work, "failed", f"the checks still fail, with no feedback round left: {summary}"
        )
    return work, [red, *notes]


def _review_reason(work: Work) -> str:
    if work.passed:
        return "the checks passed on exactly the tree that was committed"
    if work.terms.check:
        return 'unverified: the checks failed, and on_fail is "ignore"'
    return "unverified: devplane.toml has no [gates] check"
