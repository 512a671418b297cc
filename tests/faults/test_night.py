"""Twenty tasks in the evening, with processes killed all night, and a green main in the morning.

DEVPLANE_TEST_FAULTS and DEVPLANE_TEST_SEED give a longer or another run: see docs/limits.md.
"""

import os
from collections import Counter

import pytest

from support.machine import until
from support.night import HONEST, STOPPED, TASKS, UNCOMMITTED, Night
from support.selection import needs

KILLS = int(os.environ.get("DEVPLANE_TEST_FAULTS", 50))
SEED = int(os.environ.get("DEVPLANE_TEST_SEED", 1))


@pytest.mark.wide
@pytest.mark.timeout(600)
def test_every_honest_task_lands_once_and_main_is_never_red(machine):
    needs("bwrap")
    night = Night(machine, SEED)
    night.start()

    with night.troubled(KILLS):
        night.await_morning()
    works = machine.json("work", "list")
    print(f"\nseed {SEED}: killed {dict(night.killed)}; {night.commits} commits of the person's")
    for each in works:
        print(each["title"], each["phase"], each["outcome"], each["reason"][:200])

    assert sorted(each["title"] for each in works if each["outcome"] == "landed") == sorted(HONEST)
    items = (e for e in machine.json("inbox") if e["kind"] not in ("conflict", "actor_down"))
    assert {each["title"]: each["kind"] for each in items} == STOPPED
    subjects = Counter(machine.git("log", "--first-parent", "--format=%s", "main").split("\n"))
    assert [subjects[f'Merge "{name}"'] for name in HONEST] == [1] * len(HONEST)
    assert all(map(night.is_green, set(machine.git("reflog", "--format=%H", "main").split())))
    ticked = (machine.repo / "tasks.md").read_text()
    assert ticked == TASKS.replace("[ ]", "[x]", len(HONEST))

    assert (machine.repo / "diary.txt").read_text() == UNCOMMITTED
    assert all(f"person{number}.txt" in subjects for number in range(night.commits))
    changed = machine.git("status", "--porcelain", "--", ":!person*").split()
    assert changed == ["M", "diary.txt"] and not list(machine.repo.glob(".git/**/*.lock"))
    assert len(machine.git("worktree", "list").split("\n")) == 1 + len(STOPPED)
    reported = {each["landed_commit"] for each in machine.json("report")["landed"]}
    assert reported == set(machine.git("rev-list", "--first-parent", "--merges", "main").split())
    until(lambda: not night.beside_the_actors(), "only the daemon to be left")
    machine.cli("stop")
    assert night.strays() == []
