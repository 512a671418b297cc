"""Landing twenty pieces: runs of the check, and the time from asking until all is over.

A person's commit renames something first, so no piece has been checked on the base as it is. The
bad piece uses the old name. `--mergetrain` gives that program the same branches and check.
"""

import os
import shutil
import statistics
import time
from pathlib import Path

from benchmarks.figures import report, scratch, timed

from support.landing import RENAME, USE_OLD, person_commits, runs

PIECES, BAD = 20, 13
CHECK = (
    "git rev-parse HEAD^{{tree}} >> {top}/runs; sleep {seconds}; "
    "for n in $(ls uses); do test -f api/$n || {{ {say}; exit 1; }}; done"
)
# name: (whether one is bad, what a failure says, the most runs)
CASES = {
    "all good": (False, ":", 2),
    "one bad, silent": (True, ":", 12),
    "one bad, named": (True, "echo FAILED uses/$n", 12),
}


def prepare(machine, has_bad, say, seconds):
    """Returns the pieces, verified."""
    for name in ("api/old", "api/kept", "uses/kept"):
        machine.write(name, "one\n")
    check = CHECK.format(top=machine.top, say=say, seconds=f"$(cat {machine.top}/seconds)")
    gate = f"gates:\n  - name: check\n    run: '{check}'\n"
    reuse = "deploy:\n  reuse:\n    enabled: true\n"  # or it checks a green train twice
    machine.write(".mergetrain.yaml", f"version: 2\nproject:\n  name: bench\n{gate}{reuse}")
    machine.write(".gitignore", ".mergetrain/\n")
    (machine.top / "seconds").write_text("0")
    machine.project(
        gates={"check": [check], "max_feedback_rounds": 0}, policy={"auto_allow": ["Bash"]}
    )
    lines = [USE_OLD if has_bad and n == BAD else f"touch piece{n}" for n in range(PIECES)]
    works = [machine.does(line) for line in lines]
    person_commits(machine, RENAME)
    (machine.top / "seconds").write_text(str(seconds))
    runs(machine)
    return works


def with_devplane(machine, works, has_bad):
    """Its runs, and its seconds to land and then to remove the worktrees."""
    asked = time.time()
    machine.cli("work", "land", "--all", "--wait", code=int(has_bad))
    ended, landed = time.time(), [machine.show(each)["landed"] for each in works]
    assert len(list(machine.repo.glob("piece*"))) == PIECES - has_bad
    last = max(each["at"] for each in landed if each)
    return len(runs(machine)), last - asked, ended - last


def ready_mergetrain(machine, program, works, has_bad):
    """In a clone, with a remote. What it returns gives the runs, and seconds to queue and land."""
    machine.git("clone", "-q", "--bare", ".", remote := machine.top / "remote")
    machine.git("clone", "-q", remote, clone := machine.top / "clone")
    for work in works:
        place = machine.top / work["id"]
        machine.git("worktree", "add", "-q", place, work["branch"], cwd=clone)

    def enqueue():
        for work in works:
            names = "--task", work["id"], "--branch", work["branch"]
            machine.run(
                program, "enqueue", *names, "--worktree", machine.top / work["id"], cwd=clone
            )

    def deploy():
        keyboard, terminal = os.openpty()  # at which it asks
        os.write(keyboard, b"y\n" * 2)
        line = f"{program} deploy > {os.ttyname(terminal)}"
        # With a bad piece, the first call may only validate the others.
        for _ in range(2):
            machine.run("sh", "-c", line, cwd=clone, stdin=terminal, code=None)
            landed = machine.git("ls-tree", "--name-only", "main", cwd=remote).count("piece")
            if landed == PIECES - has_bad:
                return os.close(keyboard), os.close(terminal)
        raise AssertionError(f"mergetrain landed {landed} pieces")

    def land():
        seconds = timed(enqueue), timed(deploy)
        return len(runs(machine)), *seconds

    return land


def race(program, rival, case, seconds, goes_first):
    """What Devplane took, and what mergetrain did."""
    has_bad, say, _ = case
    with scratch(program) as machine:
        works = prepare(machine, has_bad, say, seconds)
        other = ready_mergetrain(machine, rival, works, has_bad) if rival else lambda: ()
        if goes_first:
            return with_devplane(machine, works, has_bad), other()
        theirs = other()
        return with_devplane(machine, works, has_bad), theirs


def means(rounds):
    return [statistics.mean(each) for each in zip(*rounds, strict=True)]


def measure(first, options):
    print(f"Landing {PIECES} pieces, with a check of {options.check_seconds:g} s")
    rival = options.mergetrain and Path(shutil.which(options.mergetrain)).absolute()
    for name, case in CASES.items():
        orders = (True, False) if rival else (True,)
        rounds = [race(first.program, rival, case, options.check_seconds, each) for each in orders]
        (count, landing, tidying), theirs = map(means, zip(*rounds, strict=True))
        note = f"{landing:.1f} s to land, {tidying:.1f} s to tidy"
        report(name, count, "runs", case[2], note=note)
        if rival:
            note = "it: {:g} runs, {:.1f} s to queue, {:.1f} s to land".format(*theirs)
            ratio = (landing + tidying) / sum(theirs[1:])
            report(f"{name}, against mergetrain", ratio, "x", 1, note=note)
