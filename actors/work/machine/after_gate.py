"""From the agent's tree to a commit: what follows a green gate, and a red one."""

from devplane.actors.shared.checks import outcomes
from devplane.actors.shared.system.text import counted, some_of
from devplane.actors.work.machine import events as on
from devplane.actors.work.machine import holding, landing, transitions
from devplane.actors.work.machine.transitions import (
    Transition,
    after,
    begin_step,
    end,
    enter,
    rest,
    set_chore,
)
from devplane.schemas.records import Note
from devplane.schemas.work.checks import Attempt, CommandResult, Flag, GateReport
from devplane.schemas.work.record import Work
from devplane.schemas.work.state import RestingPhase

MAX_ATTEMPTS_KEPT = 200
TOO_LARGE = (
    "{} is too large for the project's history. Delete it, or have git ignore it. If it does "
    "belong there, change nothing, and a person will decide."
)
# A look at the tree cannot find these flags again, so they stand until it changes.
FOUND_BY_GATES = ("base_tests_fail", "changed_during_gate", holding.FLAG)


def seen(work: Work, found: on.Seen) -> Transition:
    checks = work.checks
    if found.uncommittable and not found.blocked:
        return _refuse(work.with_checks(tree=""), found.uncommittable)
    is_same = found.tree == checks.tree or checks.repaired
    if found.base not in ("", work.checkout.base_commit):  # it was judged against another
        work = work.with_holding(tree="").with_checks(reproduced="")
    standing = [flag for flag in checks.flags if flag.kind in FOUND_BY_GATES and is_same]
    work = (
        work.with_checks(tree=found.tree, changed=found.changed, flags=standing + found.flags)
        .with_checkout(base_commit=found.base or work.checkout.base_commit)
        .with_checkout(leftovers=work.checkout.leftovers | found.lagging)
        .with_pipeline(reported=found.findings)
        .with_plan(checkpoints=found.checkpoints)
    )
    if found.blocked:
        return holding.block(work, found.blocked)
    if not checks.only_verifying and not checks.repaired:  # the agent has had another turn
        work = work.with_talk(blocked="")
    # An agent that leaves it as it is has answered, and then the person decides.
    large = [flag.path for flag in found.flags if flag.kind == "too_large"]
    if large and not is_same and _has_round_left(work):
        return _refuse(work, TOO_LARGE.format(some_of(large)))
    repair = work.landing.mending
    is_known_red = repair and repair.red_tree == found.tree and not checks.only_verifying
    if repair and repair.report and is_known_red and not repair.report.altered:
        # It has had its second try, and a third could only pass by luck.
        attempt = Attempt(checks.gate or "check", found.tree, repair.report, green=False)
        return _red(*_record(work.with_checks(verified_tree=""), attempt), may_ignore=False)
    if holding.is_decided(work):
        return holding.decided(work)
    for last in checks.attempts[-1:] if not checks.only_verifying else []:
        if last.tree == found.tree and last.blame and last.blame.unsteady:  # a pass would be luck
            return _red(*_record(work, last), may_ignore=True)
    return _run_gate(work, checks.gate) if checks.gate else _gates_done(work)


def _has_round_left(work: Work) -> bool:
    terms, may_answer = work.terms, not work.checks.only_verifying and not work.step.human
    return (
        may_answer
        and terms.on_fail == "feedback"
        and work.pipeline.rounds < terms.max_feedback_rounds
    )


def _refuse(work: Work, why: str) -> Transition:
    report = GateReport("failed", [CommandResult("git commit", 1, 0, why)], blocked_by="commit")
    attempt = Attempt(work.checks.gate or "commit", "", report, green=False)
    return _red(*_record(work.with_checks(repaired=False), attempt), may_ignore=False)


def _run_gate(work: Work, name: str) -> Transition:
    note = Note("gate", f"{name}: {' && '.join(work.terms.gates[name].run)}")
    return enter(work.with_checks(gate=name), "gate", note)


def _with_attempt(work: Work, attempt: Attempt) -> Work:
    return work.with_checks(attempts=[*work.checks.attempts, attempt][-MAX_ATTEMPTS_KEPT:])


def _record(work: Work, attempt: Attempt) -> tuple[Work, Note]:
    must_fail = outcomes.had_to_fail(attempt, work)
    if attempt.green:
        did = "failed, as it must," if must_fail else "passed"
        note = Note("green", f"{attempt.gate} {did} on tree {attempt.tree[:10]}", "good")
    else:
        lines = [outcomes.summary(attempt.report, must_fail), *outcomes.excerpt(attempt.report)]
        lines += filter(None, [outcomes.lacks(attempt), *outcomes.blamed(attempt)])
        note = Note("red", "\n".join(lines), "bad")
    return _with_attempt(work, attempt), note


def checked(work: Work, result: on.Checked) -> Transition:
    attempt, name = result.attempt, work.checks.gate
    if attempt.report.detail:  # the gate said nothing about the tree, so the agent is not told
        reason = f"the gate {name} was {attempt.report.outcome}: {attempt.report.detail}"
        work = _with_attempt(work, attempt).with_checks(verified_tree="")
        return rest(work, "failed", "gate_failed", reason, transitions.resumes_at(work))
    altered, is_first = attempt.report.altered, not work.checks.repaired
    seconds = work.budget.gate_seconds + sum(each.seconds for each in attempt.report.results)
    work, note = _record(
        work.with_budget(gate_seconds=seconds).with_checks(repaired=False), attempt
    )
    if work.red_gates(attempt.tree):
        work = work.with_checks(verified_tree="").with_holding(tree="")
    elif work.terms.verifies(name):
        work = work.with_checks(verified_tree=attempt.tree)
    if altered and is_first:
        flags = work.checks.flags + [Flag("changed_during_gate", path) for path in altered]
        work = work.with_checks(flags=list(dict.fromkeys(flags)), repaired=True)
        text = (
            f"{name} changed {some_of(altered)}; that is taken into the commit, and checked again"
        )
        return enter(work, "snapshot", Note("repaired", text, "warn"))
    if result.lack:  # no agent could mend that
        stop = rest(work, "failed", "gate_failed", result.lack, transitions.resumes_at(work))
        return after([note], stop)
    if not attempt.green:
        return _red(work, note, may_ignore=True)
    work, flakes = transitions.flaked(work, result.flaky)
    work, notes = holding.judged(work, result.holding) if result.holding else (work, [])
    following = holding.challenge(work) if holding.may_challenge(work) else _gates_done(work)
    return after([*flakes, note, *notes], following)


def base_tested(work: Work, attempt: Attempt) -> Transition:
    flags = [flag for flag in work.checks.flags if flag.kind != "base_tests_fail"]
    flags = [Flag("base_tests_fail", ".")] * (not attempt.green) + flags
    work, note = _record(work.with_checks(flags=flags), attempt)
    return set_chore(work, "release", note)


def _gates_done(work: Work) -> Transition:
    """Whatever the last agent step was for, `check` has the last word on the tree."""
    gates, name = work.terms.gates, work.checks.gate
    if work.checks.next_gates:
        gate, *later = work.checks.next_gates
        return enter(work.with_checks(gate=gate, next_gates=later), "snapshot")
    is_last = all(each.human for each in work.terms.steps[work.pipeline.cursor + 1 :])
    meant_to_fail = bool(name) and gates[name].expect == "fail"
    is_settled = name == "check" or work.is_green or meant_to_fail or work.pipeline.reported
    if not is_last or "check" not in gates or is_settled:
        return enter(work, "commit")
    return enter(work.with_checks(gate="check"), "snapshot") if name else _run_gate(work, "check")


def _red(work: Work, note: Note, may_ignore: bool) -> Transition:
    terms, rounds, summary = work.terms, work.pipeline.rounds, note.text.partition("\n")[0]
    work, lacks = work.with_talk(occasion="feedback"), outcomes.lacks(work.checks.attempts[-1])
    summary += f"; {lacks}" * bool(lacks)
    summary += "".join(f"; {each}" for each in outcomes.blamed(work.checks.attempts[-1]))

    def stop(phase: RestingPhase, what: str) -> Transition:
        return after([note], rest(work, phase, "gate_failed", f"{what}: {summary}", "open"))

    if work.checks.only_verifying and not work.landing.is_updating:
        return stop("failed", "the checks fail")
    if terms.on_fail == "ignore" and may_ignore:  # an update still passes no step
        return enter(work.with_checks(next_gates=[]), "commit", note)
    work = work.with_checks(only_verifying=None, next_gates=[])
    if terms.on_fail == "escalate":
        return stop("human", "the checks failed")
    if rounds >= terms.max_feedback_rounds:
        return stop("failed", "the checks still fail, with no feedback round left")
    which = f"round {rounds + 1} of {terms.max_feedback_rounds}"
    back = Note("feedback", f"the failure goes back to the agent ({which})", "warn")
    return after([note, back], transitions.prompt(work.with_pipeline(rounds=rounds + 1)))


def committed(work: Work, commit: str) -> Transition:
    work = landing.mended(work, commit)
    if work.holding.holds:
        work = work.with_checks(commit=commit)
        return transitions.deliver_messages(work) if work.talk.mail else holding.hold(work)
    if (work.checks.only_verifying, commit) == ("done", work.checks.commit):
        return end(work, "done", f"checked again; {transitions.verdict(work)}")
    work = work.with_checks(commit=commit)
    if any(outcomes.had_to_fail(each, work) and each.green for each in work.checks.attempts[-1:]):
        work = work.with_checks(reproduced=commit)
    if work.checks.only_verifying or work.step.human:
        return _after_verifying(work)
    if work.talk.mail:
        return transitions.deliver_messages(work)
    rule, name, pipeline = work.step.findings, work.step.name, work.pipeline
    if not rule or not pipeline.reported:
        return begin_step(work.with_pipeline(findings="", reported=""), pipeline.cursor + 1)
    note, loops = Note("findings", pipeline.reported, "warn"), pipeline.loops.get(name, 0)
    work = work.with_pipeline(findings=pipeline.reported, reported="")
    if loops >= rule.max:
        reason = f"{name} still has findings after {counted(loops, 'round')} of changes"
        return after([note], rest(work, "human", "review_exhausted", reason))
    work = work.with_pipeline(loops=pipeline.loops | {name: loops + 1})
    return after([note], begin_step(work, work.terms.cursor_of(rule.back_to)))


def _after_verifying(work: Work) -> Transition:
    """A green gate moves work on only from the last agent step. It never skips a step."""
    cursor = work.pipeline.cursor
    if work.step.human:
        return begin_step(work, cursor)
    if work.pipeline.findings and work.step.findings:
        return rest(work, "human", "review_exhausted", f"{work.step.name} still has findings")
    is_last = all(each.human for each in work.terms.steps[cursor + 1 :])
    if is_last and not transitions.is_verifying_unreviewed(work):
        return begin_step(work, cursor + 1)
    verdict = transitions.verdict(work) if work.red_gates(work.checks.tree) else "the checks pass"
    reason = f"{verdict}, and the pipeline stands at {work.step.name}"
    return rest(work, "human", "interrupted", reason, "open" if work.step.findings else "snapshot")
