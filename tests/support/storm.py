"""Hook clients and pieces of work that keep going while the daemon's processes are struck."""

import contextlib
import itertools
import json
import os
import random
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psutil

from devplane.actors.shared.inbox.items import inbox
from devplane.actors.shared.records.database import reading
from devplane.ops.daemon import ACTORS
from devplane.schemas.layout import Layout
from support.machine import is_alive, until

CLIENTS, ITEMS = 8, 10
VICTIMS = [*ACTORS, "supervisor"]
CALLS = {"rm -rf {}": "deny", "git push {}": "ask", "make {}": "allow", "ninja {}": "none"}
CONFIG = """
[gates]
check = ['test -f one -a -f two && ./step check']
[gates.named.first]
run = ['test -f one && ./step first']
[policy]
never_auto = ["Bash(rm -rf *)"]
always_ask = ["Bash(git push *)"]
auto_allow = ["Bash(make *)", "Bash(./step *)"]
[github]
pull_request = true
[pipelines.quick]
steps = [{ role = "one", agent = "one", gate = "first" }, { role = "two", agent = "two" }]
"""
# Each step waits to be let go, so that work is always under way when a fault comes.
STEP = """#!/bin/sh
hold={holds}/$DEVPLANE_WORK_ID.$$; rm -f $hold; mkfifo $hold; read go < $hold
case $1 in one | two) touch $1; esac
echo $1 >> {trails}/"$DEVPLANE_WORK_ID"
"""
STEPS = ["one", "first", "two", "check"]


class Storm:
    """The seed fixes the faults and how many decisions lie between them, not the interleaving."""

    def __init__(self, machine, github, seed):
        self.machine, self.github, self.random = machine, github, random.Random(seed)
        self.home, self.trails = Layout(machine.state), machine.top / "trails"
        self.holds, self.luck = machine.top / "holds", random.Random(seed)
        self.decided, self.slowest = {}, 0.0  # call id: verdict
        self.struck, self.resumed = Counter(), Counter()
        self._calm, self._tasks = threading.Event(), []
        self._prepare()

    def _prepare(self):
        machine = self.machine
        self.trails.mkdir()
        self.holds.mkdir()
        machine.write("devplane.toml", CONFIG)
        machine.write("step", STEP.format(holds=self.holds, trails=self.trails)).chmod(0o755)
        for name in ("one", "two"):
            steps = [{"say": "at it"}, {"run": f"./step {name}"}]
            machine.script(steps, name=name, reloaded=[steps])
        received = self.github.bare / "hooks/post-receive"
        received.write_text(f"#!/bin/sh\ncat >> {machine.top}/pushes\n")
        received.chmod(0o755)
        machine.commit()
        self.github.has_main(machine)
        machine.cli("trust", "--yes")
        machine.cli("connect", "claude", "--yes")
        machine.cli("start")

    def run(self, faults):
        self._start(ITEMS)
        with ThreadPoolExecutor(CLIENTS + 1) as pool:
            self._tasks = [pool.submit(self._decide, number) for number in range(CLIENTS)]
            self._tasks.append(pool.submit(self._keep_tending))
            try:
                for victim, how in itertools.islice(self._plan(), faults):
                    self._let_go(0.5)
                    self._pass_decisions(self.random.randrange(1, 30))
                    self._strike(victim, how)
            finally:
                self._calm.set()
            for task in self._tasks:
                task.result()
        until(
            lambda: self._let_go(1) or not self._tend(),
            "every piece of work to reach its pull request",
        )

    def _plan(self):
        """Every process is killed, and frozen, once in each round."""
        while True:
            faults = list(itertools.product(VICTIMS, ("kill", "freeze")))
            faults.append((self.random.choice(list(ACTORS)), "freeze for good"))
            self.random.shuffle(faults)
            yield from faults

    def _await(self, condition):
        def holds():
            for task in filter(lambda each: each.done(), self._tasks):
                task.result()
            return condition()

        return until(holds)

    def _pass_decisions(self, count):
        goal = len(self.decided) + count
        self._await(lambda: len(self.decided) >= goal)

    def _let_go(self, share):
        for hold in self.holds.iterdir():
            if self.luck.random() < share:
                with contextlib.suppress(OSError):  # it has been killed, or is not yet waiting
                    pipe = os.open(hold, os.O_WRONLY | os.O_NONBLOCK)
                    hold.unlink()
                    with open(pipe, "w") as file:
                        file.write("go\n")

    def _find(self, name):
        with contextlib.suppress(OSError, psutil.Error):
            daemon = self.machine.daemon()
            pid = daemon["pid"] if name == "supervisor" else self.machine.actor(name)["pid"]
            found = pid and psutil.Process(pid)
            if found and is_alive(found) and found.cwd() == str(self.machine.state):
                return found
        return None

    def _strike(self, name, how):
        length = self.random.randrange(1, 60)
        victim = self._await(lambda: self._find(name))
        self.struck[name, how] += 1
        with contextlib.suppress(psutil.NoSuchProcess):
            victim.send_signal(signal.SIGKILL if how == "kill" else signal.SIGSTOP)
            if how == "freeze":
                try:
                    self._let_go(0.3)
                    self._pass_decisions(length)
                finally:
                    victim.resume()

    def _decide(self, client):
        machine, choose = self.machine, random.Random(client).choice
        for number in itertools.count():
            if self._calm.is_set():
                return
            call_id, (shape, wanted) = f"c{client}-{number}", choose(list(CALLS.items()))
            call, started = ("Bash", {"command": shape.format(call_id)}), time.monotonic()
            where = {"session_id": f"client-{client}"}
            early = machine.hook("PreToolUse", *call, tool_use_id=call_id, **where)
            self.slowest = max(self.slowest, time.monotonic() - started)
            assert early.get("permissionDecision") == (
                wanted if wanted in ("deny", "ask") else None
            )
            if wanted != "deny":
                late = machine.hook("PermissionRequest", *call, **where).get("decision", {})
                assert late.get("behavior") == ("allow" if wanted == "allow" else None)
            self.decided[call_id] = wanted

    def work(self):
        with reading(self.home.database) as reader:
            return reader.work()

    def _keep_tending(self):
        while not self._calm.wait(0.2):
            self._start(ITEMS - self._tend())

    def _start(self, count):
        self._at_once([["work", "start", "do it"]] * count)

    def _at_once(self, commands):
        """A fault may make any of them fail."""
        with ThreadPoolExecutor(ITEMS) as pool:
            list(pool.map(lambda each: self.machine.cli(*each, code=None), commands))

    def _tend(self):
        """Do as a person would with the inbox. Returns how much work is unfinished."""
        with reading(self.home.database) as reader:
            everything, items = reader.work(), inbox(reader, self.home)
        for work in everything:
            assert work.active or any(each.work_id == work.id for each in items), work
            assert work.attention in ("", "interrupted", "ready_for_review"), work.reason
        due = [e for e in items if e.kind == "interrupted" or e.command == "devplane start"]
        self.resumed.update(each.work_id for each in due)
        self._at_once([each.command.split()[1:] for each in due])
        return sum(not (each.pull and each.pull.described) or each.active for each in everything)

    def pushes(self):
        lines = (self.machine.top / "pushes").read_text().splitlines()
        return Counter(line.rpartition(" refs/heads/")[2] for line in lines)

    def trail(self, work):
        return (self.trails / work.id).read_text().split()

    def strays(self):
        """Every process that was started on this scratch machine and still lives."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.environ().get("HOME") == str(self.machine.home) and is_alive(process):
                    found.append(process)
        return found

    def hook_timeout(self):
        hooks = json.loads(self.machine.settings.read_text())["hooks"]
        return hooks["PreToolUse"][-1]["hooks"][0]["timeout"]
