"""Budgets, the queue, stalls and usage limits."""

import pytest

from devplane.actors.driver.meter import Meter
from devplane.schemas.work.budget import Bounds, Usage
from support.machine import FOREVER, until

GREEN, BASH = {"check": ["true"]}, {"auto_allow": ["Bash"]}


@pytest.mark.parametrize(
    ("budget", "steps", "name"),
    [
        (
            {"max_turns": 3, "default_usd": 0},
            [{"run": f"touch {n}"} for n in range(9)],
            "max_turns",
        ),
        ({"max_runtime": "1s"}, [{"run": FOREVER}], "max_runtime"),
        ({"default_usd": 50, "quick_usd": 1}, [{"cost": 1.5}, {"run": FOREVER}], "quick_usd"),
    ],
)
def test_a_bound_stops_work_during_its_turn(machine, budget, steps, name):
    machine.project(gates=GREEN, budget=budget, policy=BASH)
    machine.script(steps, reloaded=[[]])
    work = machine.work("--wait")
    [item] = machine.json("inbox")
    assert (work["phase"], work["attempts"], item["kind"]) == ("human", [], "cost_spike")
    assert name in item["detail"]
    if name == "max_turns":
        assert len(machine.json("audit")) == 2  # the prompt was the first turn
    if name != "max_runtime":
        assert machine.move("resume", work, "--wait")["verified"]


def test_an_unreported_cost_is_unknown_and_a_dollars_only_budget_warns(machine):
    machine.project(gates=GREEN, budget={"default_usd": 5})
    machine.script([])
    assert (
        "dollars alone" in machine.cli("work", "start", "x", "--agent", "script", "--wait").stderr
    )
    [work] = machine.json("work", "list")
    assert (
        work["cost_usd"] is None and "cannot fire" in machine.cli("work", "show", work["id"]).stdout
    )


def test_waiting_for_a_person_is_neither_runtime_nor_silence():
    now = [0]
    meter = Meter(lambda: now[0])
    meter.begin(Usage(seconds=1), Bounds(max_runtime=10))
    now[0] = 5
    with meter.waiting():
        now[0] = 1000
        assert (meter.usage.seconds, meter.silence, meter.passed) == (6, 0, "")
    now[0] = 1005
    assert (meter.usage.seconds, meter.silence, meter.passed) == (11, 5, "max_runtime")


@pytest.mark.parametrize(("reports", "total"), [([3, 4], 4), ([0.5, 1], 3)])
def test_cost_carries_across_a_reload_however_the_agent_counts(reports, total):
    meter = Meter()
    meter.begin(Usage(usd=2), Bounds())
    for each in reports:
        meter.note_cost(each)
    assert meter.usage.usd == total


def test_work_past_the_limit_queues_in_order(machine):
    machine.project(gates=GREEN, policy=BASH | {"max_parallel_runs": 1})
    machine.script([{"run": machine.held("first")}], name="first")
    machine.script([{"run": f"echo $DEVPLANE_WORK_ID >> {machine.top}/order"}])
    machine.work(agent="first")
    machine.await_process("first")
    queued = [machine.work() for _ in range(3)]
    assert all(each["queued"] and each["phase"] == "ready" for each in queued)
    machine.move("cancel", queued.pop(1))
    machine.release("first")
    assert machine.show(queued[-1], "--wait")["verified"]
    assert (machine.top / "order").read_text().split() == [each["id"] for each in queued]


def test_a_usage_limit_is_never_done_and_the_work_resumes_by_itself(machine):
    machine.project(gates=GREEN, policy=BASH)
    machine.script(
        [{"say": "You've hit your limit. Try again in 1s"}], reloaded=[[{"run": "touch made"}]]
    )
    work = machine.work()
    done = until(lambda: (now := machine.show(work))["verified"] and now)
    assert (len(done["attempts"]), done["changed"]) == (1, ["made"])
    assert "parked" in [event["label"] for event in machine.json("tail", work["id"])]


def test_a_turn_that_ends_on_a_call_which_the_budget_refused_is_not_finished(machine):
    machine.project(gates={"check": ["test -f made"]}, budget={"default_usd": 1}, policy=BASH)
    turn = [{"cost": 2}, {"run": "touch made"}, {"say": "I could not."}]
    machine.script(turn, reloaded=[[{"run": "touch made"}]])
    done = machine.move("resume", machine.work("--wait"), "--wait")
    assert [each["green"] for each in done["attempts"]] == [True]
