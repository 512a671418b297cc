"""Timing things side by side, and holding each figure to its goal."""

import contextlib
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

import psutil

from support.machine import Machine

missed = []


def report(name, value, unit, at_most=None, at_least=None, note=""):
    holds = (at_most is None or value <= at_most) and (at_least is None or value >= at_least)
    goal = f"at most {at_most:g}" if at_most else f"at least {at_least:g}" if at_least else ""
    print(
        f"  {name:<44}{value:8.2f} {unit:<7}{goal:<14}{'' if holds else 'MISSED':<8}{note}".rstrip()
    )
    sys.stdout.flush()
    if not holds:
        missed.append(name)


@contextlib.contextmanager
def scratch(program):
    with tempfile.TemporaryDirectory() as top:
        machine = Machine(Path(top))
        machine.program, machine.is_warm = program, False
        try:
            yield machine
        finally:
            machine.cli("stop")


def timed(action, *arguments):
    started = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - started


def with_peak(machine, action):
    """The seconds that it takes, and the daemon's highest PSS meanwhile, in MB."""
    daemon = machine.daemon()
    pids = filter(None, [daemon["pid"], *(each["pid"] for each in daemon["actors"])])
    processes, over, samples = [psutil.Process(pid) for pid in pids], threading.Event(), []

    def sample():
        while not samples or not over.wait(0.1):
            samples.append(sum(each.memory_full_info().pss for each in processes) / 1e6)

    (sampler := threading.Thread(target=sample)).start()
    try:
        seconds = timed(action)
    finally:
        over.set()
        sampler.join()
    return seconds, max(samples)


def wall(machine, argv, stdin=""):
    with tempfile.TemporaryFile() as file:
        file.write(stdin.replace("toolu_", f"toolu_{time.time_ns()}").encode())
        file.seek(0)
        place = {"env": machine.env, "cwd": machine.repo}
        return timed(
            lambda: subprocess.check_call(argv, stdin=file, stdout=subprocess.DEVNULL, **place)
        )


def floor_of(machine):
    """The command whose wall time is F."""
    return [machine.program.with_name("python"), "-I", "-S", "-c", "pass"]


def in_f(machine, contenders, rounds, at_most=None):
    """Contenders take turns within each round, so a busy machine slows them all alike."""
    contenders = {"F": (floor_of(machine), ""), **contenders}
    times = {name: [] for name in contenders}
    for _ in range(rounds):
        for name, (argv, stdin) in contenders.items():
            times[name].append(wall(machine, argv, stdin))
    floor = statistics.median(times.pop("F"))
    for name, each in times.items():
        median = statistics.median(each)
        report(name, median / floor, "F", at_most, note=f"{median * 1000:.1f} ms")
    return floor
