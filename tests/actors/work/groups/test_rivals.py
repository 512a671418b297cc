"""Several agents on one task."""

import pytest

from support.judged import UNIT_FILES, UNITTEST, append, write

TEST = """\
import unittest, calc
class Half(unittest.TestCase):
    def test_{0}(self):
        self.assertEqual(calc.half({1}), {2})"""
RIGHT = append("calc.py", "def half(a): return a / 2") + write(
    "tests/test_b.py", TEST.format("odd", 3, 1.5)
)
ROUGH = append("calc.py", "def half(a): return a // 2") + write(
    "tests/test_a.py", TEST.format("even", 4, 2)
)


def rivals(machine, lines, *flags, check=UNITTEST, code=0):
    for name, text in UNIT_FILES.items():
        machine.write(name, text)
    gates = {"check": [check], "max_feedback_rounds": 0}
    machine.project(gates=gates, policy={"auto_allow": ["Bash"]})
    for number, line in enumerate(lines):
        (file := machine.top / f"{number}.sh").write_text(line)
        machine.script([{"run": f"sh {file}"}], name=f"a{number}")
    agents = [word for number in range(len(lines)) for word in ("--agent", f"a{number}")]
    return machine.json("work", "start", "halve", *agents, *flags, "--wait", code=code)


def test_rivals_are_tried_on_each_others_tests_and_one_is_picked(machine):
    rough, right = rivals(machine, [ROUGH, RIGHT])
    assert "conflict" not in machine.inbox_kinds()
    best, worst = machine.move("compare", rough)
    assert (best["id"], best["size"]) == (right["id"], {"files": 2, "added": 5, "removed": 0})
    assert best["on_new_tests"][rough["id"]]["passed"] == 1
    assert worst["on_new_tests"][right["id"]]["failing"] == ["tests/test_b.py::Half::test_odd"]
    assert "0 of 1 pass" in machine.cli("work", "compare", rough["id"]).stdout
    assert (
        "only one of rivals" in machine.cli("work", "land", rough["id"], right["id"], code=1).stderr
    )
    machine.move("pick", rough)
    assert machine.show(right)["outcome"] == "discarded" and machine.show(rough)["verified"]
    assert not machine.move("restore", right)["removed"]


def test_exactly_one_lands_even_if_another_made_the_same_change(machine):
    works = rivals(machine, ["echo > calc.py", ROUGH, RIGHT, RIGHT], "--land")
    assert [each["outcome"] for each in works] == ["discarded", "discarded", "landed", "discarded"]
    assert machine.inbox_kinds() == [] and len(machine.git("worktree", "list").splitlines()) == 1


@pytest.mark.wide
def test_the_next_best_takes_the_place_of_one_that_cannot_land(machine):
    moves_main = f"cd {machine.repo}; echo theirs > one; git add one; git commit -qm theirs"
    lines = [f"echo mine > one; {moves_main}", "printf 'a\\nb\\n' > two"]
    works = rivals(machine, lines, "--land", check="true")
    assert [each["outcome"] for each in works] == ["discarded", "landed"]


def test_where_none_is_verified_none_lands_or_is_discarded(machine):
    works = rivals(machine, ["touch bad"] * 2, "--land", check="! test -e bad", code=1)
    assert [each["phase"] for each in works] == ["failed"] * 2
    assert machine.inbox_kinds() == ["gate_failed"] * 2
