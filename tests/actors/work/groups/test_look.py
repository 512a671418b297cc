"""The groups' pure look, against the real state machine, under arbitrary orders."""

from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from devplane.actors.shared import landable
from devplane.actors.work.groups.look import look
from devplane.actors.work.groups.needs import standing
from devplane.actors.work.machine import events as on
from devplane.actors.work.machine.advance import advance
from devplane.schemas.work.budget import Usage
from devplane.schemas.work.checks import Attempt, CommandResult, GateReport
from devplane.schemas.work.group import Group, GroupWait, Need, Rivalry, Run
from devplane.schemas.work.landing import Ask, Landed, Repair
from devplane.schemas.work.record import Checkout, Work
from devplane.schemas.work.state import Ended
from devplane.schemas.work.talk import Opened, TurnResult
from devplane.schemas.work.terms import Gate, Step, Terms
from support.selection import examples

TERMS = Terms([Step("do", agent="a", gate="check")], {}, {"check": Gate(["c"], 1)})
TERMS = replace(TERMS, max_feedback_rounds=0)
ASK, REPORT = Ask("work start --land", "dev"), GateReport("failed", [CommandResult("c", 1, 0, "")])


def night(random, run):
    works, tasks = {}, []
    for task in range(random.randint(1, 5)):
        ids = [f"w-{task}{rival}" for rival in range(random.choice([1, 1, 3]))]
        needs = [Need(each[0], each) for each in tasks if random.random() < 0.4]
        wait = on.UNKNOWN if needs else GroupWait("rivals") if ids[1:] else None
        rivalry = Rivalry(ids, ASK) if ids[1:] else Rivalry()
        group = Group(run, None, needs, needs, wait=wait, rivalry=rivalry)
        for name in ids:
            work = Work(
                name, "t", "quick", "a", "/r", len(works), TERMS, Checkout("m", "b", "", "")
            )
            works[name] = replace(work, group=group).with_landing(ask=None if ids[1:] else ASK)
        tasks.append(ids)
    return works, tasks


def next_event(work, random):
    if landable.is_queued(work):
        conflict = on.Rejected(Repair("conflict", ["f"], before=work.checks.commit))
        return random.choice([on.Arrived(Landed(work.checks.commit, "c", ASK))] * 4 + [conflict])
    if work.stage == "idle" or work.awaits_others:
        return None
    outcomes = {
        "prepare": on.Prepared("/git", [], None, {}),
        "open": Opened("s", False),
        "prompt": TurnResult("finished", Usage(1, 1, 1), "end_turn"),
        "snapshot": on.Seen(work.id, changed=["f"]),
        "gate": on.Checked(Attempt("check", work.id, REPORT, random.random() < 0.8)),
        "commit": on.Committed(work.id),
        "cross": on.Crossed({}, 1),
        "remove": on.Removed(True, work.outcome == "landed"),
    }
    return on.Finished(work.serial, outcomes.get(work.stage))


def play(works, random, now=0):
    """A look may come at any moment, or late."""
    for _ in range(3_000):
        due = look(works, now)
        own = [(name, e) for name, work in works.items() if (e := next_event(work, random))]
        if not due and not own:
            return
        for name, event in (
            due if due and (not own or random.random() < 0.5) else [random.choice(own)]
        ):
            works[name] = advance(works[name], event)[0]
            if works[name].stage == "prepare":
                for need in works[name].group.after:
                    assert any(works[each].outcome == "landed" for each in need.ids)
    raise AssertionError("it never came to rest")


@given(st.randoms(use_true_random=True))
@settings(max_examples=examples(300))
def test_at_most_one_rival_lands_and_only_dependents_of_a_failure_wait(random):
    works, tasks = night(random, Run("r", "tasks.md"))
    play(works, random)
    assert not any(map(landable.is_going_on, works.values()))
    landed = {name for name, work in works.items() if work.outcome == "landed"}
    for ids in tasks:
        rivals = [works[each] for each in ids]
        is_free = all(landed & {*need.ids} for need in rivals[0].group.after)
        assert len(landed & {*ids}) <= 1 and all(w.awaits_others != is_free for w in rivals)
        if landed & {*ids}:
            assert all(each.removed for each in rivals)
        elif is_free:
            assert {each.attention for each in rivals} <= {"gate_failed", "landing_failed"}


@given(st.randoms(use_true_random=True))
@settings(max_examples=examples(50))
def test_past_its_time_a_run_leaves_nothing_running_or_waiting(random):
    works, _ = night(random, Run("r", "tasks.md", until=10))
    play(works, random, now=10)
    assert all(each.stage == "idle" and not landable.is_going_on(each) for each in works.values())


def test_work_stacked_on_one_rival_does_not_bring_it_in_after_another_has_landed():
    def piece(name):
        work = Work(name, "t", "quick", "a", "/r", 0, TERMS, Checkout("m", "b", "", ""))
        return work.with_checks(commit=name).with_checkout(git_dir="/git")

    winner = replace(piece("b"), state=Ended("done", "")).with_landing(landed=Landed("b", "c", ASK))
    works = {"a": piece("a"), "b": winner}
    for beneath, left in (("a", [Need("T1", ["a"])]), ("b", [])):
        top = piece("top").with_group(needs=[Need("T1", ["a", "b"])], stack=[beneath])
        assert standing(top, works).needs == left
