"""Landing twenty pieces: runs of the check, and the time from asking until all is over.

A person's commit renames something first, so no piece has been checked on the base as it is. The
bad piece uses the old name. `--mergetrain` gives that program the same branches and check.
"""

import os
import shutil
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
    machine.write(".mergetrain.yaml", f"version: 2\nproject:\n  name: bench\n{gate}")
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


def with_mergetrain(machine, program, works):
    """In a clone, with a remote to push to. Returns its seconds to queue, and to land."""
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
            if "piece0" in machine.git("ls-tree", "--name-only", "main", cwd=remote):
                return os.close(keyboard), os.close(terminal)
        raise AssertionError("mergetrain landed nothing")

    return timed(enqueue), timed(deploy)


def measure(first, options):
    print(f"Landing {PIECES} pieces, with a check of {options.check_seconds:g} s")
    rival = options.mergetrain and Path(shutil.which(options.mergetrain)).absolute()
    for name, (has_bad, say, most) in CASES.items():
        with scratch(first.program) as machine:
            works = prepare(machine, has_bad, say, options.check_seconds)
            queueing, theirs = with_mergetrain(machine, rival, works) if rival else (0, 0)
            their_runs, asked = len(runs(machine)), time.time()
            ours = timed(lambda: machine.cli("work", "land", "--all", "--wait", code=int(has_bad)))  # noqa: B023
            assert len(list(machine.repo.glob("piece*"))) == PIECES - has_bad
            moved = max((machine.show(each)["landed"] or {"at": 0})["at"] for each in works) - asked
            note = f"{ours:.1f} s, of which {ours - moved:.1f} s after the last had landed"
            report(name, len(runs(machine)), "runs", most, note=note)
            if rival:
                note = f"it: {their_runs} runs, {queueing:.1f} s to queue, {theirs:.1f} s to land"
                report(f"{name}, against mergetrain", ours / (queueing + theirs), "x", 1, note=note)
