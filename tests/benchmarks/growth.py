"""Time, memory and disk for 20 pieces of work and for 200, from a task file until all have landed.

Each size has a home and a repository of its own. The agent writes one file and the gate does next
to nothing, so what grows is Devplane's own cost.
"""

import subprocess

from benchmarks.figures import report, scratch, with_peak

SMALL, LARGE, FILES = 20, 200, 30
TENFOLD = 11  # the large size is run once, so a tenth is allowed for noise


def megabytes(machine):
    """The state folder, the worktrees and checkouts, and the repository."""
    said = subprocess.check_output(["du", "-sk", machine.home, machine.repo], text=True)
    return sum(int(line.split()[0]) for line in said.splitlines()) * 1024 / 1e6


def processor_seconds(machine):
    """The actors' own, with that of the git which they ran."""
    actors = machine.processes()[0].children()
    return sum(sum(each.cpu_times()[:4]) for each in actors)


def prepare(machine, count):
    for number in range(FILES):
        machine.write(f"src/part{number % 5}/file{number}.py", f"NUMBER = {number}\n")
    machine.write("tasks.md", "".join(f"- [ ] Task {number}\n" for number in range(count)))
    machine.project(gates={"check": ["test -d src"]}, policy={"auto_allow": ["Bash", "Edit"]})
    (step := machine.top / "step.sh").write_text('echo made > "src/$DEVPLANE_WORK_ID.txt"')
    machine.script([{"run": f"sh {step}"}])
    machine.work("--land", "--wait")  # which loads all that an actor loads late


def costs(machine, count):
    """By step and by unit. The disk is what has been added since the start."""
    prepare(machine, count)
    steps = {
        "working": [
            "run",
            "tasks.md",
            "--parallel",
            "--agent",
            "script",
            "--accept-edits",
            "--wait",
        ],
        "landing": ["work", "land", "--all", "--wait"],
    }
    found, disk = {}, megabytes(machine)
    place = {"cwd": machine.repo, "env": machine.env, "stdout": subprocess.DEVNULL}
    for step, arguments in steps.items():
        argv, before = [machine.program, *arguments], processor_seconds(machine)
        seconds, peak = with_peak(machine, lambda argv=argv: subprocess.check_call(argv, **place))
        found[step, "time", "s"] = seconds
        found[step, "the daemon's processor time", "s"] = processor_seconds(machine) - before
        found[step, "the daemon's memory", "MB"] = peak
        found[step, "disk", "MB"] = megabytes(machine) - disk
    assert len(list(machine.repo.glob("src/*.txt"))) == count + 1
    assert "[ ]" not in (machine.repo / "tasks.md").read_text()
    return found


def measure(machine, _):
    print(f"{LARGE} pieces of work, against {SMALL}")
    runs = []
    for count in (SMALL, LARGE, SMALL):  # on both sides, since a machine's speed drifts
        with scratch(machine.program) as empty:
            runs.append(costs(empty, count))
    before, large, after = runs
    for (step, what, unit), high in large.items():
        low = (before[step, what, unit] + after[step, what, unit]) / 2
        note = f"{low:.1f} {unit}, {high:.1f} {unit}"
        report(f"{step}: {what}", high / low, "x", TENFOLD, note=note)
