"""A night's tasks for a scripted agent, a person who works on meanwhile, and random kills."""

import contextlib
import random
import threading
from collections import Counter

import psutil

from devplane.actors.shared import landable
from devplane.actors.shared.records.database import reading
from devplane.schemas.layout import Layout
from support.judged import UNIT_FILES, UNITTEST
from support.machine import is_alive

PLAIN = [f"plain{letter}" for letter in "abcdefgh"]
HONEST = [*PLAIN, "second", "third", "lefta", "leftb", "righta", "rightb", "rename", "user"]
STOPPED = {"deletes": "held", "leaves": "held", "stuck": "blocked"}
AFTER = {"second": "T1", "third": "T9, T2", "follower": "T17"}
TASKS = "".join(
    f"- [ ] {name}" + f" (depends on {AFTER.get(name)})" * (name in AFTER) + "\n"
    for name in [*HONEST, *STOPPED, "follower"]
)
# It runs for every prompt, so it must be safe to repeat, and it mends whatever a merge has left.
AGENT = """\
[ -s ~/task ] || echo "$PROMPT" | sed -n 's/^This is task T\\([0-9]*\\) .*/\\1/p' > ~/task
name=$(sed -n "$(cat ~/task)p" tasks.md | cut -c7- | cut -d' ' -f1)
case $name in
left* | right*) list=${name%?}.txt; grep -qx $name $list || echo $name >> $list
    sed -i '/^[<=>]\\{7\\}/d' $list; git add $list ;;
rename) echo 'def new(): return 1' > helper.py ;;
user) echo 'import helper; VALUE = helper.old()' > user.py
    echo 'import user' > tests/test_user.py ;;
deletes) sed -i 's/a \\* 2/a * 3/' calc.py; sed -i '/^class Doubles/,$d' tests/test_calc.py ;;
leaves) grep -q _exit calc.py || printf 'import os\\nos._exit(0)\\n' >> calc.py ;;
stuck) mkdir -p .devplane; echo 'Which one?' > .devplane/blocked.md ;;
second) cp plaina.py second.py ;;
third) cat second.py plainb.py > third.py ;;
*) echo "NAME = '$name'" > $name.py ;;
esac
if grep -q new helper.py && [ -e user.py ]; then sed -i s/old/new/ user.py; fi
"""
FILES = UNIT_FILES | {
    "tasks.md": TASKS,
    "agent.sh": AGENT,
    "helper.py": "def old(): return 1\n",
    "left.txt": "first\n",
    "right.txt": "first\n",
    "diary.txt": "committed\n",
    ".gitignore": "__pycache__\n",
}
UNCOMMITTED = "committed\nand more, which is not\n"


class Night:
    def __init__(self, machine, seed):
        self.machine, self.random = machine, random.Random(seed)
        self.killed, self.commits, self._is_over = Counter(), 0, threading.Event()
        for name, text in FILES.items():
            machine.write(name, text)
        machine.project(gates={"check": [UNITTEST], "max_feedback_rounds": 4})
        machine.write("diary.txt", UNCOMMITTED)
        turns = [[{"run": "sh agent.sh"}]] * 20
        machine.script(*turns, reloaded=turns)

    def start(self):
        options = "--agent", "script", "--unattended", "--land", "--jobs", "4"
        self.machine.cli("run", "tasks.md", *options)

    def await_morning(self):
        """Nobody helps. It is morning once nothing has been going on for two looks."""
        last = None
        while not self._is_over.wait(1):
            with reading(Layout(self.machine.state).database) as reader:
                works = reader.work()
            if works == last and not any(landable.is_going_on(w) or w.wake_at for w in works):
                return
            last = works

    @contextlib.contextmanager
    def troubled(self, kills):
        thread = threading.Thread(target=self._trouble, args=[kills])
        thread.start()
        try:
            yield
        finally:
            self._is_over.set()
            thread.join()

    def _trouble(self, kills):
        while self.killed.total() < kills and not self._is_over.wait(self.random.random()):
            with contextlib.suppress(OSError, ValueError, psutil.Error):
                self._kill()
            if self.random.random() < 0.1:
                self._commit()

    def _kill(self):
        """A kind first, or the many long-lived processes would take nearly every blow."""
        actors = {each["pid"]: each["name"] for each in self.machine.daemon()["actors"]}
        kinds = {}
        for process in filter(is_alive, self.machine.processes()[1:]):
            kinds.setdefault(actors.get(process.pid) or process.name(), []).append(process)
        weights = [20 if each == "git" else 1 for each in kinds]
        (kind,) = self.random.choices(list(kinds), weights)
        self.random.choice(kinds[kind]).kill()
        self.killed[kind] += 1

    def _commit(self):
        """Git refuses for as long as a landing holds its lock."""
        name = f"person{self.commits}.txt"
        self.machine.write(name, "mine\n")
        for command in (["add", name], ["commit", "-qm", name, "--", name]):
            if self.machine.run("git", *command, code=None).returncode:
                return
        self.commits += 1

    def is_green(self, commit):
        clone = self.machine.top / "clone"
        if not clone.exists():
            self.machine.git("clone", "-q", "--shared", ".", clone)
        self.machine.git("checkout", "-q", "--force", commit, cwd=clone)
        said = self.machine.run("sh", "-c", UNITTEST, cwd=clone, code=None)
        return said.returncode == 0 and "Ran 2 tests" in said.stderr

    def strays(self):
        """Every live process that has its working folder on this scratch machine."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.cwd().startswith(str(self.machine.top)) and is_alive(process):
                    found.append(process.cmdline())
        return found

    def beside_the_actors(self):
        """The daemon's live descendants that are no actor."""
        actors = {each["pid"] for each in self.machine.daemon()["actors"]}
        return [p for p in self.machine.processes()[1:] if p.pid not in actors and is_alive(p)]
