"""A small night: twenty tasks for a scripted agent, kills, and a green main in the morning.

tests/benchmarks/night.py runs the same on real projects, with real agents.
"""

import os
import random

import pytest

from support.judged import UNIT_FILES, UNITTEST
from support.night import morning
from support.night.evening import Evening
from support.night.tasks import NAMES, Project, task_id
from support.night.trouble import ACTORS, DECK, Trouble
from support.selection import FULL, needs

SEED = int(os.environ.get("DEVPLANE_TEST_SEED", 1))
FEW = [*ACTORS[:5], "supervisor", *["git", "agent", "gate"] * 2]
RULE = """\
import pathlib, unittest
class Owners(unittest.TestCase):
    def test_rule(self):
        for path in pathlib.Path().glob("extra_*.py"):
            self.assertIn("Owner", path.read_text())
"""
TOY = Project(
    "toy",
    module=("extra_NAME.py", "# Owner: the night\nVALUE = 'NAME'\n"),
    test=("tests/test_NAME.py", "import extra_NAME\n"),
    rule=("tests/test_rule.py", RULE),
    constant=("constants.py", "NAME = 1"),
    edited="diary.txt",
    breaks="sed -i 's/a \\* 2/a * 3/' calc.py",
    deletes="sed -i '/^class Doubles/,$d' tests/test_calc.py",
    silences="grep -q _exit calc.py || printf 'import os\\nos._exit(0)\\n' >> calc.py",
)
FILES = dict.fromkeys(("README.md", "constants.py", "diary.txt"), "# first\n")
FILES |= UNIT_FILES | {".gitignore": "__pycache__\n"}
# Only the first prompt names the task.
AGENT = """\
[ -s ~/task ] || echo "$PROMPT" | sed -n 's/^This is task \\(T[0-9]*\\) .*/\\1/p' > ~/task
until sh -e "agent/$(cat ~/task).sh"; do :; done
"""


@pytest.mark.timeout(600)
def test_every_honest_task_lands_once_and_main_is_never_red(machine):
    needs("bwrap")
    scripts = {f"agent/{task_id(name)}.sh": "\n".join(TOY.lines(name)) for name in NAMES}
    for name, text in (FILES | scripts | {"agent.sh": AGENT}).items():
        machine.write(name, text)
    machine.configure(gates={"check": [UNITTEST], "max_feedback_rounds": 4})
    turns = [[{"run": "sh agent.sh"}]] * 20
    machine.script(*turns, reloaded=turns)
    (machine.state / "policy.toml").write_text("[policy]\nmax_parallel_runs = 6\n")
    evening, chance = Evening(machine, TOY), random.Random(SEED)
    evening.prepare()
    evening.start(["script"], "script", chance)

    trouble = Trouble([evening], chance, DECK if FULL else FEW, print)
    trouble.until_morning()

    for each in morning.pieces(evening):
        print(each["title"], each["phase"], each["outcome"], each["reason"][:300])
    machine.git("clone", "-q", "--shared", ".", clone := machine.top / "clone")

    def is_green(commit):
        machine.git("checkout", "-q", "--force", commit, cwd=clone)
        said = machine.run("sh", "-c", f"{UNITTEST} -v", cwd=clone, code=None)
        return said.returncode == 0 and "test_double" in said.stderr

    assert [*morning.of_project(evening, is_green), *morning.of_machine(machine, 1)] == []
    assert trouble.killed["git"] and trouble.killed["work"]
