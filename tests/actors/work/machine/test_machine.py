"""The state machine, under arbitrary orders of events, commands and crashes."""

import json
import typing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import convert, to_builtins
from msgspec.structs import replace

from devplane.actors.shared import landable, moves
from devplane.actors.work.machine import events as on
from devplane.actors.work.machine import prompts, setbacks, transitions
from devplane.actors.work.machine.advance import advance
from devplane.schemas.errors import UserError
from devplane.schemas.plans import Draft, Revision, Surveyed
from devplane.schemas.work.budget import Bounds, Usage
from devplane.schemas.work.checks import Attempt, CommandResult, Flag, GateReport, Hold, Holding
from devplane.schemas.work.landing import Ask, Landed, Repair, Wait
from devplane.schemas.work.record import Checkout, Verb, Work
from devplane.schemas.work.state import Question
from devplane.schemas.work.talk import Cause, Opened, Setback, TurnResult
from devplane.schemas.work.terms import Findings, Gate, Step, Terms
from support.selection import examples

GATES = {"check": Gate(["true"], 1), "repro": Gate(["false"], 1, "fail")}
FIX, REVIEW = (
    Step("fix", agent="a", gate="check"),
    Step("review", agent="b", findings=Findings("fix", 1)),
)
WEAKENED = "w"  # a tree
PLAN = Step("plan", agent="a", plan=True)
PIPELINES = [
    [FIX],
    [Step("repro", agent="a", gate="repro"), FIX, REVIEW, Step("merge", human=True)],
    [Step("go", human=True), FIX, Step("look", human=True), Step("polish", agent="a")],
    [FIX, REVIEW],
    [PLAN, FIX, REVIEW],
    [Step("repro", agent="a", gate="repro"), PLAN, Step("look", human=True), FIX],
]
terms = st.builds(
    Terms,
    steps=st.sampled_from(PIPELINES),
    agents=st.just({}),
    gates=st.just(GATES),
    on_fail=st.sampled_from(["feedback", "escalate", "ignore"]),
    max_feedback_rounds=st.integers(0, 2),
    bounds=st.sampled_from([Bounds(), Bounds(max_turns=3)]),
    fallback=st.sampled_from([None, on.Heir("spare", [], True)]),
)


def new_work(terms):
    return Work("w-1", "title", "quick", "a", "/r", 0, terms, Checkout("main", "base", "b", "/w"))


def draft(choose):
    return Draft(Revision(choose("xy"), 0, "agent"), [], choose([[], [], [], ["why?"]]))


def has_accepted(work):
    return work.holding.is_approved and not work.holding.holds


def outcome_for(work, choose):
    """Anything that the current stage could really answer."""
    if work.stage == "prepare":
        return on.Prepared("/git", [], None, {})
    if work.stage == "merge":
        conflicts = choose([[], ["file"]])
        return on.BaseMerged("tip", "before", choose("tu"), conflicts, [], [], {}, work.terms)
    if work.stage == "tidy":
        return choose([None, on.Spared("edited")])
    if work.stage == "open":
        opened = Opened("session", reloaded=work.talk.continues and choose([True, False]))
        return choose([opened] * 19 + [Opened("", False, Setback("hung"))])
    if work.stage in ("survey", "unlock"):
        return Surveyed("t", choose("fffg"), "a file")
    if work.stage == "prompt" and work.step.plan:
        assert prompts.for_turn(work, ["message"], "plan")
        turn = TurnResult(
            "finished", Usage(work.talk.conversations[-1].usage.turns + 1), "end_turn"
        )
        return choose([on.Planned(turn, draft=draft(choose))] * 4 + [on.Planned(turn, "a file")])
    if work.stage == "prompt":
        assert prompts.for_turn(work, ["message"])
        transitions.ceiling(work)
        used = Usage(work.talk.conversations[-1].usage.turns + choose([1, 1, 1, 4]))
        return TurnResult(
            choose(["finished"] * 17 + list(typing.get_args(Cause))),
            used,
            choose(["end_turn"] * 9 + ["max_tokens"]),
        )
    if work.stage == "snapshot":
        findings = (
            choose(["", "- bug"]) if work.step.findings and not work.checks.only_verifying else ""
        )
        return choose(
            [
                on.Seen(tree, findings=findings)
                for tree in ("t", "t", "t", "u", "u", WEAKENED, WEAKENED)
            ]
            + [on.Seen("t", blocked="why?")] * (not work.checks.only_verifying)
            + [on.Seen("", uncommittable="no"), on.Seen("v", flags=[Flag("too_large", "dump")])]
        )
    if work.stage in ("gate", "base_tests"):
        green = choose([True, True, False])
        altered = ["file"] if not green and choose([False, False, True]) else []
        report = GateReport("failed", [CommandResult("c", 1, 0, "")], altered=altered)
        name, tree = work.checks.gate if work.stage == "gate" else "base-tests", work.checks.tree
        is_judged = green and name == "check" and not has_accepted(work)
        holding = Holding(tree, [Hold("test_gone", "gone")] * (tree == WEAKENED))
        attempt = Attempt(name, tree, report, green)
        return on.Checked(attempt, holding=holding if is_judged else None)
    if work.stage in ("remove", "restore"):
        return on.Removed(is_kept=True) if work.stage == "remove" else on.Restored([])
    return on.Committed(f"commit of {work.checks.tree}") if work.stage == "commit" else None


def command(key, verb):
    return on.Commanded(key, verb, heir=on.Heir("c", [], True) if verb == "handoff" else None)


def of_landing(work, number, choose):
    commit, ask = work.checks.commit, work.landing.urgent or work.landing.ask
    if not landable.is_queued(work):
        return on.LandingAsked(Ask(choose(["work land", "work apply"]), "dev", number), "main")
    red = GateReport("failed", [CommandResult("c", 1, 0, "")])
    return choose(
        [
            on.Rejected(Repair("conflict", ["file"], before=commit)),
            on.Rejected(Repair("red", report=red, red_tree="t", before=commit)),
            on.Held(choose([None, Wait("an edit")])),
            on.Withdrawn(),
            on.Arrived(Landed(commit, "merge", ask, number)),
        ]
    )


def any_event(work, history, choose):
    expected = [lambda: on.Finished(work.serial, outcome_for(work, choose))] * 12
    return choose(
        [
            *expected,
            lambda: on.Finished(work.serial, on.Broke("crash", "interrupted")),
            *[lambda: command(f"c{len(history)}", choose(typing.get_args(Verb)))]
            * (8 if work.stage == "idle" else 1),
            lambda: choose(history or [on.Answered("p")]),  # anything may be delivered again, late
            *[lambda: on.PlanApproved(f"c{len(history)}", choose("xy"), Surveyed("t", "f"), 0)]
            * (16 if work.attention == "plan_ready" else 1),
            lambda: on.PlanEdited(f"c{len(history)}", choose("xy"), draft(choose)),
            lambda: on.Restarted(),
            lambda: on.Paused(work.serial, choose([None, 9]), "why"),
            lambda: on.Unpaused(work.serial),
            *[lambda: of_landing(work, len(history), choose)] * (12 if work.reviewable else 1),
            lambda: on.Asked(Question("p", 0, "Bash", "x", "why")),
        ]
    )()


@given(terms, st.randoms(use_true_random=False))
@settings(max_examples=examples(1000))
def test_whatever_happens(terms, random):
    work, history = new_work(terms), []
    for _ in range(80):
        event = any_event(work, history, random.choice)
        try:
            after, _ = advance(work, event)
        except UserError:
            assert isinstance(
                event, on.Commanded | on.PlanApproved | on.PlanEdited | on.LandingAsked
            )
            assert not isinstance(event, on.Commanded) or moves.refusal(work, event.verb)
            continue
        history += [event] * (not isinstance(event, on.OfLanding))  # those stay in one process
        if isinstance(event, on.Finished) and event.serial != work.serial:
            assert after is work
        if not isinstance(event, on.LandingAsked | on.Held):
            assert advance(after, event)[0] is after  # delivered twice is delivered once
        check_step(work, event, after)
        check_next_move(after)
        work = after
    assert convert(json.loads(json.dumps(to_builtins(work))), Work) == work


def check_next_move(work):
    move = moves.next_move(work)
    if work.stage != "idle" and work.landing.ask and move == "wait":
        return  # it joins the queue once its agent has left
    is_going_on = work.phase in ("ready", "implement", "verify") or landable.is_queued(work)
    assert (move in ("wait", "decide")) == is_going_on
    if work.stage == "idle" and move in typing.get_args(Verb):
        assert advance(work, command("next", move))[0].serial > work.serial
    if work.stage == "idle" and work.attention not in ("", "worktree_lost"):
        assert move != "finish"  # which is only the way out when nothing else is allowed


def check_step(before, event, after):
    by_person = isinstance(event, on.Commanded)
    approval = after.plan.approval
    if by_person and event.verb == "handoff" and after is not before:
        assert after.terms.agents["c"] == [] and not after.checks.only_verifying
        assert not after.talk.continues and after.stage in ("queued", "release", "idle")
    if after.stage not in ("queued", "parked", "prepare", "release", "remove", "restore", "idle"):
        assert after.checkout.prepared
    if after.plan_cursor is not None and after.pipeline.cursor >= after.plan_cursor:
        if after.stage in ("gate", "commit") or (after.stage == "prompt" and not after.step.plan):
            assert approval.used and approval.sha256 == after.plan.sha256
        if approval and not before.plan.approval:
            assert isinstance(event, on.PlanApproved) and not after.plan.open_questions
        if approval and not approval.used:
            assert not isinstance(event, on.Restarted)
            assert not (by_person and event.verb in ("resume", "retry") and after is not before)
    if after.checks.verified_tree:
        last = [each for each in after.checks.attempts if each.gate == "check" and each.tree][-1]
        assert last.green and last.tree == after.checks.verified_tree
    if after.checks.verified_tree == WEAKENED != before.checks.verified_tree:
        assert has_accepted(after)
    if after.holding.is_approved and not before.checks.holding.is_approved:
        assert by_person and event.verb == "approve" and before.attention == "held"
    if after.attention == "held":
        assert after.holding.holds and not after.is_green and moves.refusal(after, "apply")
    if after.phase == "done" != before.phase:
        is_told = by_person or isinstance(event, on.Arrived)
        assert is_told or before.stage == "remove" or before.checks.only_verifying == "done"
    if landable.is_queued(after):
        assert after.is_green and (after.reviewable or after.phase == "done")
        assert after.pipeline.cursor == len(after.terms.steps) - 1
    assert after.landing.rounds <= after.terms.max_feedback_rounds
    if after.pipeline.cursor > before.pipeline.cursor and before.step.human:
        assert by_person and event.verb == "approve"
    if (
        after.pipeline.cursor > before.pipeline.cursor
        and before.stage == "commit"
        and not before.checks.only_verifying
    ):
        ran = {each.gate for each in after.checks.attempts if each.tree == after.checks.tree}
        assert not before.step.gate or before.step.gate in ran
    if after.stage == "idle":
        assert not after.talk.agent_live and not after.questions
        assert after.phase in ("review", "human", "done", "failed", "cancelled")
        assert after.attention or after.phase in ("done", "cancelled")  # nothing is stuck unseen
    if after.phase == "review" != before.phase and after.terms.on_fail != "ignore":
        assert after.is_green or by_person
    if after.stage == "prompt" != before.stage and after.terms.bounds.max_turns:
        assert transitions.spent(after).turns < after.terms.bounds.max_turns
    assert after.pipeline.rounds <= after.terms.max_feedback_rounds
    assert after.revision == before.revision + (after is not before)


@given(terms, st.randoms(use_true_random=False))
def test_left_alone_it_always_comes_to_rest(terms, random):
    work = new_work(terms)
    for _ in range(300):
        outcome = outcome_for(work, random.choice)
        if isinstance(outcome, TurnResult):
            outcome = replace(outcome, ending="finished")
        work, _ = advance(work, on.Finished(work.serial, outcome))
    assert work.stage == "idle"


@given(st.sets(st.integers(0, 60)))
def test_no_crash_makes_a_finished_turn_run_again(crashes):
    work, turns = new_work(Terms(PIPELINES[1], {}, GATES)), []
    for number in range(200):
        if number in crashes and work.stage != "idle":
            event = on.Finished(work.serial, on.Broke("crash", "interrupted"))
        elif work.attention == "interrupted" and work.stage == "idle":
            event = on.Commanded(str(number), "resume")
        else:
            event = on.Finished(work.serial, outcome_for(work, lambda options: options[0]))
            turns += [work.step.name] * (work.stage == "prompt")
        work, _ = advance(work, event)
    assert (turns, work.attention) == (["repro", "fix", "review"], "human_step")


def run(work, verb="", **outcomes):
    """Until it rests. Each stage goes well, unless its first outcome is given."""
    if verb:
        work, _ = advance(work, on.Commanded(f"c{work.revision}", verb))
    while work.stage != "idle":
        outcome = outcomes.pop(work.stage, None) or outcome_for(work, lambda options: options[0])
        work, _ = advance(work, on.Finished(work.serial, outcome))
    return work


def gates_run(work):
    return [each.gate for each in work.checks.attempts]


def test_a_turn_that_ends_over_budget_still_faces_its_steps_gate():
    work = new_work(Terms(PIPELINES[1], {}, GATES, bounds=Bounds(usd=1)))
    work = run(work, prompt=TurnResult("finished", Usage(usd=2), "end_turn"))
    assert work.attention == "cost_spike"
    assert gates_run(run(work, "resume")) == ["repro", "check"]


def test_a_green_check_does_not_stand_in_for_a_steps_own_gate():
    work = run(new_work(Terms(PIPELINES[1], {}, GATES)), prompt=on.Broke("crash"))
    work = run(work, "verify")
    assert (work.step.name, gates_run(work)) == ("repro", ["check"])
    assert gates_run(run(work, "resume")) == ["check", "repro", "check"]


@pytest.mark.parametrize(
    ("rounds", "phase", "gates"), [(0, "failed", []), (1, "review", ["check"])]
)
def test_a_turn_that_is_cut_short_is_taken_up_again_and_never_checked(rounds, phase, gates):
    work = new_work(Terms([FIX], {}, GATES, max_feedback_rounds=rounds))
    work = run(work, prompt=TurnResult("finished", Usage(turns=1), "max_tokens"))
    assert (work.phase, gates_run(work), work.usage.turns) == (phase, gates, rounds + 1)


def at_review(**terms):
    work = new_work(Terms([FIX, Step("go", human=True), REVIEW], {}, GATES, **terms))
    return run(work)


UNAVAILABLE = on.Checked(Attempt("check", "t", GateReport("unavailable", [], "no sandbox"), False))


@pytest.mark.parametrize("ending", [on.Broke("restart", "interrupted"), UNAVAILABLE])
def test_a_verify_that_is_cut_short_does_not_skip_a_review(ending):
    work = run(at_review(), "approve", prompt=on.Broke("crash"))
    work = run(run(work, "verify", gate=ending), "resume")
    assert work.phase == "review" and work.talk.conversations[-1].usage.turns == 1


def test_a_review_that_is_cut_short_passes_nothing_even_over_budget():
    turn = TurnResult("finished", Usage(usd=2), "max_tokens")
    work = run(at_review(bounds=Bounds(usd=1)), "approve", prompt=turn)
    assert "cut short" in work.reason and run(work, "resume").phase != "review"


@pytest.mark.parametrize(("commit", "phase"), [("base", "failed"), ("its own", "done")])
def test_unfinished_work_that_committed_nothing_does_not_count_as_merged(commit, phase):
    work = run(new_work(Terms(PIPELINES[2][1:], {}, GATES)), commit=on.Committed(commit))
    assert advance(work, on.Vanished(merged=True))[0].phase == phase


def in_review():
    return run(new_work(Terms([FIX], {}, GATES)))


@pytest.mark.parametrize(
    ("stored", "remembered", "is_lost"), [("hi", [], False), ("", ["m-c"], False), ("", [], True)]
)
def test_a_restart_loses_only_a_message_that_could_not_be_stored(stored, remembered, is_lost):
    queued, _ = advance(in_review(), on.Commanded("c", "say", message=stored))
    talk = advance(queued, on.Restarted(remembered))[0].talk
    assert (talk.message_lost, not talk.mail) == (is_lost, is_lost)


def test_a_message_waits_until_a_turn_that_carried_it_has_ended():
    work, _ = advance(in_review(), on.Commanded("c", "say", message="hi"))
    work = until_stage(work, "prompt")
    with pytest.raises(UserError, match="has m-c already"):
        advance(work, on.Unsaid(["m-c"]))
    work, _ = advance(work, on.Commanded("d", "say", message="later"))
    work, _ = advance(work, on.Finished(work.serial, TurnResult("lost", Usage())))
    assert [each.text for each in work.talk.mail] == ["hi", "later"]
    assert not run(work).talk.mail


def until_stage(work, stage):
    while work.stage != stage:
        work, _ = advance(work, on.Finished(work.serial, outcome_for(work, lambda all: all[0])))
    return work


@pytest.mark.parametrize(
    ("cause", "turns", "attention"),
    [
        ("outage", len(setbacks.OUTAGE_SECONDS) + 1, "run_failed"),
        ("hung", setbacks.MAX_RESTARTS + 1, "run_failed"),
        ("too_long", setbacks.MAX_RESTARTS + 1, "run_failed"),
        ("out_of_memory", setbacks.MAX_RESTARTS + 1, "run_failed"),
        ("lost", setbacks.MAX_LOSSES + 1, "interrupted"),
        ("signed_out", 1, "signed_out"),
    ],
)
def test_a_setback_that_lasts_is_tried_a_bounded_number_of_times(cause, turns, attention):
    work = new_work(Terms([FIX], {}, GATES))
    for _ in range(turns):
        assert not work.attention
        work = until_stage(work, "prompt")
        work, _ = advance(work, on.Finished(work.serial, TurnResult(cause, Usage(), "why")))
    assert work.attention == attention and not work.checks.attempts
    assert len(work.talk.conversations) == (turns if cause in ("hung", "too_long") else 1)
    assert work.talk.mishap == "why" * (cause in ("hung", "out_of_memory"))
    work = run(run(work), "resume")
    assert work.is_green and not work.talk.mishap


def test_a_tree_that_the_queue_found_red_is_verified_no_longer():
    work, _ = advance(in_review(), on.LandingAsked(Ask("work land", "dev", 1), "main"))
    red = GateReport("failed", [CommandResult("c", 1, 0, "")])
    repair = Repair("red", report=red, red_tree=work.checks.tree, before=work.checks.commit)
    work = run(advance(work, on.Rejected(repair))[0], snapshot=on.Seen(work.checks.tree))
    assert not work.checks.attempts[-1].green and not work.is_green


def test_flags_that_a_gate_raised_stand_until_the_tree_changes():
    report = GateReport("failed", [CommandResult("c", 1, 0, "")])
    repair = Attempt("check", "t", replace(report, altered=["a"]), False)
    work = run(in_review(), "verify", gate=on.Checked(repair))
    work = run(work, "base_tests", base_tests=on.Checked(Attempt("base-tests", "m", report, False)))
    assert len(work.checks.flags) == 2 and run(work, "verify").checks.flags == work.checks.flags
    assert not run(work, "verify", snapshot=on.Seen("u")).checks.flags


def test_work_that_is_checked_again_stays_done_unless_it_has_changed():
    done = run(in_review(), "approve")
    assert run(done, "verify").phase == "done"
    assert run(done, "verify", snapshot=on.Seen("u")).phase == "review"


@pytest.mark.parametrize("later", [[FIX], [PLAN, FIX]])
def test_what_follows_a_human_step_waits_for_a_slot(later):
    work = run(new_work(Terms([Step("go", human=True), *later], {}, GATES)))
    assert advance(work, on.Commanded("c", "approve"))[0].stage == "queued"


def test_a_message_that_goes_back_to_the_planner_voids_the_approval():
    work = run(new_work(Terms([FIX, PLAN, REVIEW, Step("polish", agent="a")], {}, GATES)))
    work, _ = advance(work, on.PlanApproved("c", "x", Surveyed("t", "f"), 0))
    work, _ = advance(run(work, prompt=on.Broke("crash")), on.Commanded("d", "say"))
    assert work.step.plan and work.is_plan_locked and not work.plan.fingerprint


def test_a_retry_is_told_of_its_own_gate_and_not_the_base_tests():
    def red(gate):
        report = GateReport("failed", [CommandResult("c", 1, 0, f"said by {gate}")])
        return on.Checked(Attempt(gate, "t", report, False))

    work = run(
        run(in_review(), "verify", gate=red("check")), "base_tests", base_tests=red("base-tests")
    )
    assert "said by check" in prompts.for_turn(work, [])
