"""A run is announced once, when it ends."""

from msgspec.structs import replace

from devplane.actors.notifier import runs
from devplane.actors.shared.inbox.work import work_items
from devplane.schemas.work.state import Ended, Question, Queued, Resting, Running
from support.records import FAILED, landed, task, waiting_for


def look(endings, works, *times):
    """As the actor does it, which does not see work that ended and is not new."""

    def load(run):
        return [each for each in works if each.group.run.id == run]

    return [
        (notice.title, notice.body)
        for now in times
        for notice in endings.due([w for w in works if w.is_open or now < 150], load, now)
    ]


def test_one_notice_comes_at_the_end_and_another_only_if_it_goes_on():
    first, second = task(1, FAILED), task(2, Running("prompt"))
    third, endings = waiting_for(task(3), first), runs.Endings({})
    assert look(endings, [first, second, third], 1, 10, 5000) == []
    over = [first, landed(second), third]
    assert look(runs.Endings(endings.seen), over, 5001, 5004) == [  # also across a restart
        (
            "Devplane: tasks.md has ended in shop",
            "1 landed, 1 needs you, 1 waiting. Run `devplane report`.",
        )
    ]
    assert len(look(endings, over, 5001, 5004, 5010, 9000, 9010)) == 1
    tidied = replace(first, state=replace(FAILED, chore="remove"))
    assert look(endings, [tidied], 9011) + look(endings, over, 9012, 9020) == []
    assert look(endings, [replace(first, state=Queued("open")), *over[1:]], 9100) == []
    [(_, body)] = look(endings, list(map(landed, over)), 9200, 9203, 9210)
    assert body.startswith("3 landed.")


def test_a_run_that_ended_between_two_looks_is_told_once():
    assert len(look(runs.Endings({}), [landed(task(1))], 3, 6, 9, 140, 145, 400, 410)) == 1


def test_a_pause_between_two_tasks_is_no_end():
    endings, resting = runs.Endings({}), task(1, Resting("review", "ready_for_review", ""))
    assert look(endings, [resting], 1, 2) + look(endings, [resting, task(2)], 3, 9) == []


def test_two_runs_of_one_file_end_as_one():
    endings, early = runs.Endings({}), task(1, FAILED)
    late = task(2, run="r-2")
    assert look(endings, [early, late], 1, 5, 9) == []
    [(_, body)] = look(endings, [early, replace(late, state=Ended("cancelled", ""))], 10, 13, 20)
    assert body.startswith("1 needs you, 1 cancelled.")


def test_only_what_keeps_a_run_from_ending_is_announced_by_itself():
    asking = task(1, Running("prompt", [Question("p-1", 0, "Bash", "make", "")]))
    lapsed, alone = task(2, Resting("human", "signed_out", "")), task(4, FAILED, run="")
    items = work_items([asking, lapsed, task(3, FAILED), alone], set(), None)
    told = [each for each in items if not runs.is_left_to_the_end(each, {"w-1", "w-2", "w-3"})]
    assert sorted((each.work_id, each.kind) for each in told) == [
        ("w-1", "permission"),
        ("w-2", "signed_out"),
        ("w-4", "gate_failed"),
    ]
