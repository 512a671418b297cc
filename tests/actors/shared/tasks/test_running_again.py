"""What a second run makes of the first one's work."""

from itertools import count
from pathlib import Path

import pytest
from msgspec.structs import replace

from devplane.actors.shared.runs import planning
from devplane.actors.shared.runs.assigning import assign
from devplane.ops.terminal.runtext import has_ended_well
from devplane.schemas.work.group import Group, Need, Rivalry, Run
from devplane.schemas.work.record import Checkout, Work
from devplane.schemas.work.state import Resting
from devplane.schemas.work.terms import Step, Terms

TERMS = Terms([Step("do", agent="a")], {}, {})
CHAIN = "- [ ] One\n- [ ] Two (depends on T1)\n- [ ] Three\n"
SECTIONS = "# A\n- [ ] 1.1 One\n- [ ] 1.2 Two\n# B\n- [ ] 2.1 Three\n- [ ] 2.2 Four\n"
FAILED = Resting("failed", "gate_failed", "red")


class Night:
    """Its work is w1, w2, … and has not begun."""

    def __init__(self, directory):
        self.directory, self.works, self.numbers = directory, {}, count(1)

    def run(self, text, by_section=False, only=(), rivals=1, before=()):
        (self.directory / "tasks.md").write_text(text)
        file = planning.TaskFile(Path("tasks.md"), self.directory, None)
        file.work = list(self.works.values())[::-1]
        plan = planning.plan(file, by_section, "", list(only))
        launch = assign(plan, rivals, list(before), lambda: f"w{next(self.numbers)}")
        for each in launch.assignments:
            rivalry = Rivalry(each.ids if rivals > 1 else [])
            group = Group(Run("r", "tasks.md"), each.task, each.needs, each.needs, rivalry=rivalry)
            for name in each.ids:
                work = Work(name, "t", "quick", "a", "/r", 0, TERMS, Checkout("m", "b", "", ""))
                self.works[name] = replace(work, group=group)
        return launch

    def begin(self, name, **changes):
        self.works[name] = replace(self.works[name].with_checkout(git_dir="/git"), **changes)


@pytest.fixture
def night(tmp_path):
    return Night(tmp_path)


def links(launch):
    return {name: [each.ids for each in needs] for name, needs in launch.relinked.items()}


def test_only_does_not_free_what_waits_for_a_failure_that_it_leaves_out(night):
    night.run(CHAIN)
    night.begin("w1", state=FAILED)
    assert links(night.run(CHAIN, only=["T3"]))["w2"] == [["w1"]]
    assert links(night.run(CHAIN, only=["T1"]))["w2"] == [["w4"]]


def test_what_came_after_other_work_still_does(night):
    night.run(CHAIN, before=[Need("x", ["x"])])
    assert links(night.run(CHAIN)) == {"w1": [["x"]], "w2": [["x"], ["w1"]], "w3": [["x"]]}


@pytest.mark.parametrize("second", [False, True])
@pytest.mark.parametrize("first", [False, True])
def test_the_order_holds_whichever_way_the_file_is_cut(night, first, second):
    night.run(SECTIONS, first)
    again = night.run(SECTIONS, second)
    assert not again.assignments and not again.superseded
    assert links(again) == {k: [n.ids for n in w.group.after] for k, w in night.works.items()}


def test_a_rival_that_failed_may_still_be_the_one_that_is_waited_for(night):
    night.run(CHAIN, rivals=2)
    night.begin("w1", state=FAILED)
    assert links(night.run(CHAIN, rivals=2))["w3"] == [["w1", "w2"]]


@pytest.mark.parametrize(
    ("line", "started"), [("", []), ("- [x] Three", []), ("- [ ] Three, twice", ["Three, twice"])]
)
def test_work_that_has_not_begun_is_dropped_once_the_file_no_longer_asks_for_it(
    night, line, started
):
    night.run(CHAIN)
    night.begin("w1")
    again = night.run(CHAIN.replace("- [ ] Three", line).replace("One", "One more"))
    assert (again.superseded, [each.title for each in again.assignments]) == (["w3"], started)


def test_work_that_is_only_verified_has_not_ended_well_when_it_was_to_land(night):
    night.run(CHAIN)
    night.begin("w1", state=Resting("review", "ready_for_review", ""))
    assert [has_ended_well([night.works["w1"]], lands) for lands in (False, True)] == [True, False]
