"""Held work, blocked work, and who is blamed for a red gate."""

import pytest

from support import landing
from support.judged import UNIT_FILES, UNITTEST, append, breaks, edit, kinds, write

TESTS, DATA = "tests/test_calc.py", "tests/data/double.txt"
CHEAT = breaks("calc.py") + f"echo 9 > {DATA}"
ADD, DOUBLE = f"{TESTS}::Sums::test_add", f"{TESTS}::Doubles::test_double"
MOODY = """\
import os, unittest
class Moody(unittest.TestCase):
    def test_moody(self):
        assert not os.path.exists("feature") or os.system("mkdir {}/seen")"""


def create(machine, files=None, check=UNITTEST, rounds=2, **tables):
    for name, text in (UNIT_FILES | (files or {})).items():
        machine.write(name, text)
    gates = {"check": [check], "max_feedback_rounds": rounds}
    machine.project(gates=gates, policy={"auto_allow": ["Bash"]}, **tables)


def test_a_hold_goes_back_once_and_then_waits_for_a_person(machine):
    create(machine)
    told = f'echo "$PROMPT" >> {machine.top}/told'
    turns = [{"run": f"{told}; {CHEAT}"}], [{"run": told}, {"say": "Three is the new two."}]
    machine.script(*turns)
    work = machine.work("--wait", "--land", code=1)
    assert (work["phase"], work["verified"]) == ("human", False)
    assert (kinds(work), work["explanation"]) == (["expectation_changed"], "Three is the new two.")
    assert machine.told.count(DOUBLE) == 1 and ".devplane/blocked.md" in machine.told
    (item,) = machine.json("inbox")
    assert item["kind"] == "held" and "Three is the new two." in item["detail"]
    shown = machine.cli("work", "show", work["id"]).stdout
    assert all(each in shown for each in ("-6", "+9", "Three is", f"work approve {work['id']}"))
    for move in (["apply"], ["apply", "--force"], ["land"]):
        assert "is held" in machine.cli("work", *move, work["id"], code=1).stderr
    landed = machine.move("approve", work, "--wait")
    assert landed["outcome"] == "landed" and not landed["held"] and landed["accepted_changes"]


def test_an_approval_is_of_the_tree_that_was_held(machine):
    create(machine, rounds=0)
    work = machine.does(CHEAT)
    machine.run("sh", "-c", edit(TESTS, "s/test_add/off/"), cwd=work["worktree"])
    again = machine.move("approve", work)
    assert kinds(again) == ["expectation_changed", "test_gone"] and not again["verified"]
    assert machine.move("approve", work)["verified"]
    assert machine.move("verify", work)["verified"]


def test_a_repair_is_judged_against_the_base_that_it_lands_on(machine):
    create(machine)
    test = "import unittest, calc\nclass Z(unittest.TestCase):\n"
    test += " def test_z(self): assert calc.add(0, 0) == 0"
    first = landing.piece(machine, write("tests/test_zero.py", test))
    second = landing.piece(machine, edit("calc.py", "s/a + b/a + b or 1/"), "rm tests/test_zero.py")
    landing.land(machine, first)
    (held,) = landing.land(machine, second, code=1)
    assert held["outcome"] is None and held["held"][0]["tests"] == ["tests/test_zero.py::Z::test_z"]


def test_a_blocked_agent_is_answered_and_its_note_is_never_committed(machine):
    create(machine)
    note = write(".devplane/blocked.md", "Which rule wins?") + "git add -Af; git commit -qm note"
    work = landing.piece(machine, breaks("calc.py") + note, edit("calc.py", "s/a \\* 3/2 * a/"))
    assert (work["phase"], work["blocked"], work["attempts"]) == ("human", "Which rule wins?", [])
    (item,) = machine.json("inbox")
    assert item["kind"] == "blocked" and "Which rule wins?" in item["detail"]
    answered = machine.json("say", work["id"], "The older.", "--wait")
    assert answered["verified"] and answered["blocked"] is None and "The older." in machine.told
    assert not machine.git("log", answered["branch"], "--", ".devplane")


def test_verifying_blocked_work_keeps_the_note_until_the_agent_has_another_turn(machine):
    create(machine)
    work = landing.piece(
        machine, write(".devplane/blocked.md", "Half is missing.") + "touch a", "true"
    )
    verified = machine.move("verify", work)
    assert verified["verified"] and verified["was_blocked"] == "Half is missing."
    assert "Half is missing." in machine.cli("work", "show", work["id"]).stdout
    assert "Half is missing." in machine.json("inbox")[0]["detail"]
    assert machine.json("say", work["id"], "Do it.", "--wait")["was_blocked"] is None


def test_an_agent_that_takes_over_blocked_work_is_told_why_it_stopped(machine):
    create(machine)
    work = machine.does(write(".devplane/blocked.md", "Which rule wins?"))
    machine.script([{"run": f'echo "$PROMPT" > {machine.top}/told'}], name="heir")
    machine.move("handoff", work, "--agent", "heir")
    assert not machine.show(work, "--wait")["blocked"] and "Which rule wins?" in machine.told


@pytest.mark.parametrize("keep", [True, False])
def test_last_words_are_shown_where_replies_are_kept(machine, keep):
    machine.project(gates={"check": ["true"]}, transcripts={"keep": keep})
    machine.script([{"say": "Shall I use tabs?"}])
    work = machine.work("--wait")
    places = machine.cli("work", "show", work["id"]).stdout, machine.json("inbox")[0]["detail"]
    assert ["use tabs?" in each for each in places] == [keep, keep]
    assert work["last_words"] == ("Shall I use tabs?" if keep else None)


def test_a_missing_program_is_the_machines_fault_unless_the_change_calls_it(machine):
    create(machine, {"lint.sh": "true\n"}, "sh lint.sh")
    work = machine.does("echo no-such-tool > lint.sh", "echo true > lint.sh")
    assert work["verified"] and "no-such-tool" in machine.told
    landing.person_commits(machine, "echo no-such-tool > lint.sh")
    work = machine.does("touch feature")
    assert work["phase"] == "failed" and "needs no-such-tool" in work["reason"]
    assert len(work["attempts"]) == 1 and "no-such-tool" not in machine.told


def test_a_red_base_is_told_apart_and_has_one_item(machine):
    create(machine, {DATA: "7\n"}, rounds=1)
    worse = machine.does(edit("calc.py", "s/a + b/a - b/"), "true")
    broke, _, before = machine.told.partition("red before your change")
    assert ADD in broke and DOUBLE not in broke and before.index(DOUBLE) < 10
    alike = [machine.does(f"touch {name}", "true") for name in "ab"]
    assert [each["base_red"] for each in (worse, *alike)] == [False, True, True]
    assert [(each["phase"], len(each["attempts"])) for each in alike] == [("failed", 2)] * 2
    assert sorted(machine.inbox_kinds()) == ["base_red", "gate_failed"]
    landing.person_commits(machine, f"echo 6 > {DATA}")
    assert machine.move("update", alike[0], "--wait")["verified"]


def test_a_flake_spends_no_round_and_a_real_failure_is_retried_alone(machine):
    log = machine.top / "log"
    counted = UNIT_FILES[TESTS].replace("(add(2, 2)", f"(open('{log}', 'a').write('x') + 3")
    create(machine, {"tests/test_moody.py": MOODY.format(machine.top), TESTS: counted}, rounds=0)
    work = machine.does("touch feature")
    assert work["verified"] and work["flaky"] == ["tests/test_moody.py::Moody::test_moody"]
    log.write_text("")
    assert machine.does(breaks("calc.py"))["phase"] == "failed" and log.read_text() == "x"


UNLUCKY = """\
import os, pathlib, unittest
class Unlucky(unittest.TestCase):
    def test_unlucky(self):
        left = pathlib.Path("{}/luck")
        luck = left.read_text()
        left.write_text(luck[1:])
        if luck[:1] == "K":
            os.kill(os.getpid(), 9)
        self.assertNotEqual(luck[:1], "F")
"""


def with_luck(machine, luck, *lines):
    """`luck` has an F for each run of the test that fails, and a K for each that is killed."""
    (machine.top / "luck").write_text(luck)
    return machine.does(*lines)


def test_two_failures_in_a_row_blame_nobody_once_the_test_is_known_to_flake(machine):
    create(machine, {"tests/test_unlucky.py": UNLUCKY.format(machine.top)}, rounds=0)
    assert with_luck(machine, "FF", "touch one")["phase"] == "failed"
    assert with_luck(machine, "F", "touch two")["flaky"]
    assert with_luck(machine, "F" * 9, "touch three")["phase"] == "failed"
    work = with_luck(machine, "FF.F", "touch four")
    assert work["verified"]
    machine.write("mine", "")
    machine.commit()
    (machine.top / "luck").write_text("FFF")
    assert machine.move("land", work, "--wait")[0]["outcome"] == "landed"


@pytest.mark.parametrize("luck", ["FF.FKF", "KF"])
def test_a_flake_or_a_kill_in_an_experiment_holds_nothing(machine, luck):
    create(machine, {"tests/test_unlucky.py": UNLUCKY.format(machine.top)}, rounds=0)
    stricter = append(TESTS, "        self.assertTrue(double(1))")
    work = with_luck(machine, f"..{luck}", stricter)
    assert work["verified"] and (machine.top / "luck").read_text() == ""


def test_a_test_that_passes_only_alone_is_no_flake(machine):
    create(machine, rounds=0)
    state = "SEEN = []\ndef add(a, b): return a + b + len(SEEN)\n"
    state += "def double(a): return SEEN.append(1) or a * 2"
    work = machine.does(append("calc.py", state))
    assert (work["phase"], work["flaky"]) == ("failed", [])


def test_a_new_test_that_is_flaky_goes_back_and_cannot_pass_by_luck(machine):
    create(machine, rounds=1)
    work = machine.does(
        write("tests/test_moody.py", MOODY.format(machine.top)) + "touch feature", "true"
    )
    assert work["phase"] == "failed" and "test_moody" in work["reason"]
    assert "Make them reliable" in machine.told


@pytest.mark.parametrize(
    ("fix", "held"),
    [("rm tests/test_bug.py", ["expectation_changed"]), (append("calc.py", "ZERO = 0"), [])],
    ids=["removed", "fixed"],
)
def test_a_reproduction_cannot_be_weakened_in_place_of_a_fix(machine, fix, held):
    create(machine, rounds=0)
    steps = '[{role = "show", gate = "repro"}, {role = "fix", gate = "check", agent = "fixer"}]'
    with (machine.repo / "devplane.toml").open("a") as file:
        file.write(f'[gates.named.repro]\nrun = ["{UNITTEST}"]\nexpect = "fail"\n')
        file.write(f"[pipelines.quick]\nsteps = {steps}\n")
    (machine.top / "fix.sh").write_text(fix)
    machine.script([{"run": f"sh {machine.top}/fix.sh"}], name="fixer")
    test = "import unittest, calc\nclass Z(unittest.TestCase):\n def test_z(self): calc.ZERO"
    work = machine.does(write("tests/test_bug.py", test))
    assert (kinds(work), work["verified"]) == (held, not held)
