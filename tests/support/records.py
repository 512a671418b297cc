"""Records of a run's work, made by hand for what is pure."""

from msgspec.structs import replace

from devplane.schemas.work.checks import Checks
from devplane.schemas.work.group import Group, GroupWait, Need, Run, Task
from devplane.schemas.work.landing import Ask, Landed
from devplane.schemas.work.record import Checkout, Work
from devplane.schemas.work.state import Ended, Queued, Resting
from devplane.schemas.work.terms import Gate, Step, Terms

QUEUED, READY = Queued("prepare"), Resting("review", "ready_for_review", "it passed")
FAILED = Resting("failed", "gate_failed", "`make` exited with status 2", "open")
TERMS = Terms([Step("implement", agent="a", gate="check")], {"a": []}, {"check": Gate(["make"], 0)})


def task(number, state=QUEUED, run="r-1"):
    place = Checkout("main", "base", f"devplane/task-{number}", f"/trees/{number}")
    work = Work(f"w-{number}", f"Task {number}", "quick", "a", "/src/shop", 0, TERMS, place, state)
    if state != QUEUED:
        green = "tree" * (state != FAILED)
        checks = Checks(tree="tree", verified_tree=green, commit="c", changed=[f"file{number}"])
        work = replace(work, checks=checks).with_checkout(git_dir="/git", prepared=True)
    return replace(work, group=Group(Run(run, "tasks.md"), Task(f"T{number}", []))) if run else work


def landed(work, tree="landed", commands=("make",), is_green=True, at=10):
    ask = Ask("work land", "dev")
    record = Landed(work.checks.commit, f"of {tree}", ask, at, list(commands), tree, is_green)
    work = replace(work, state=Ended("done", "landed", removed=True))
    return work.with_landing(landed=record).with_group(wait=None, needs=[])


def waiting_for(work, *others):
    needs = [Need(each.group.task.id, [each.id]) for each in others]
    return work.with_group(after=needs, needs=needs, wait=GroupWait("it waits", True, True))
