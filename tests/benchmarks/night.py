"""Twenty tasks on each of two real projects, for real agents, with processes killed all night.

    python tests/benchmarks/night.py [--seed 1 2 3] [--keep FOLDER]

It fetches the projects with pip and npm. The night itself is sealed: no network, an empty home, a
dummy key and a scripted model. It exits 1 unless the morning is as it should be.
"""

import argparse
import contextlib
import copy
import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

import night_projects as projects
from night_model import LIMITED, NightModel

from support import agents, sealed
from support.machine import DEVPLANE, Machine, toml
from support.night import morning
from support.night.evening import Evening
from support.night.trouble import DECK, Trouble
from support.servers import Server

LEAST_KILLS = 50


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, nargs="+", default=[1])
    parser.add_argument("--agent", nargs="+", default=agents.NAMES, choices=agents.NAMES)
    parser.add_argument("--keep", type=Path, help="for the downloads, and what each night leaves")
    parser.add_argument("--calm", action="store_true", help="kill nothing")
    given = parser.parse_args()
    if os.environ.get(sealed.INSIDE):
        return night(given.keep / "night", given.seed[0], given.agent, [] if given.calm else DECK)
    if not shutil.which("bwrap") or not (sealed.AGENTS / "node_modules/.bin/claude").exists():
        return "This needs bubblewrap and the pinned agents. Run .ci/install-agents first."
    with tempfile.TemporaryDirectory() as scratch:
        folder = (given.keep or Path(scratch)).resolve()
        fetch(folder)
        return int(any([seal_and_run(folder, seed) for seed in given.seed]))  # noqa: C419


def fetch(folder):
    """A virtual environment works only where it was made, which is where each night has it."""
    if not (folder / "fetched").exists():
        print(f"fetching {projects.PYTHON_RELEASE} and {projects.NODE_RELEASE}", flush=True)
        shutil.rmtree(top := folder / "night", ignore_errors=True)
        top.mkdir(parents=True)
        projects.fetch_python(top, DEVPLANE)
        projects.fetch_node(top, DEVPLANE)
        top.rename(folder / "fetched")


def seal_and_run(folder, seed):
    top, left = folder / "night", folder / f"seed-{seed}"
    for each in (top, left):
        shutil.rmtree(each, ignore_errors=True)
    shutil.copytree(folder / "fetched", top, symlinks=True)
    command = [sys.executable, __file__, *sys.argv[1:], "--seed", str(seed), "--keep", str(folder)]
    with sealed.seal(command, writable=[top]) as argv:
        code = subprocess.run(argv, stdin=subprocess.DEVNULL).returncode
    top.rename(left)
    return code


def night(top, seed, names, deck):
    began, chance = time.monotonic(), random.Random(seed)

    def tell(text):
        print(f"seed {seed}, {time.monotonic() - began:4.0f} s: {text}", flush=True)

    model, machine = NightModel([projects.NODE, projects.PYTHON]), Machine(top)
    with Server() as registry, contextlib.closing(model):
        registry.files = projects.registry_files(top, registry.url)
        furnish(machine, model, registry)
        evenings = [evening_of(machine, each) for each in model.projects.values()]
        for evening in evenings:
            evening.prepare()
        for evening in evenings:
            evening.start(names, LIMITED, chance)
        trouble = Trouble(evenings, chance, deck, tell)
        trouble.until_morning()
        tell("morning")
        print(machine.cli("report").stdout, flush=True)
        works = machine.json("work", "list")
        faults = list(_missing_trouble(trouble, works))
        for evening in evenings:
            found = morning.of_project(evening, Clone(evening).is_green)
            faults += [f"{evening.project.name}: {each}" for each in found]
        faults += morning.of_machine(machine, len(evenings))
    landed = Counter(each["agent"] for each in works if each["outcome"] == "landed")
    tell(f"landed {dict(landed)}; killed {dict(trouble.killed)}")
    checked = sum(len(morning.commits_of_main(each)) for each in evenings)
    own, flaky = sum(len(each.commits) for each in evenings), sum(bool(w["flaky"]) for w in works)
    tell(f"{checked} commits of main checked, {own} of them the person's; {flaky} met the flake")
    tell("\n  ".join(["FAILED", *faults]) if faults else "passed")
    return int(bool(faults))


def _missing_trouble(trouble, works):
    if trouble.killed.total() < min(LEAST_KILLS, trouble.size):
        yield f"only {trouble.killed.total()} kills hit"
    if spared := set(trouble.deck) - set(trouble.killed):
        yield f"nothing hit {', '.join(spared)}"
    if not trouble.was_parked:
        yield "no work was parked by the usage limit"
    if not any(each["flaky"] for each in works):
        yield "no work met the flaky test"


def furnish(machine, model, registry):
    """The home of a person who has each agent, and lets them reach the registry."""
    machine.is_warm = False
    machine.env |= model.environment | {"PATH": sealed.PATH, "SHELL": "/bin/bash"}
    for name in agents.NAMES:
        agents.point_at(model, machine, name)
    del machine.env["npm_config_offline"]
    (machine.home / ".npmrc").write_text(f"registry={registry.url}/\naudit=false\nfund=false\n")
    machine.env |= {"PIP_INDEX_URL": f"{registry.url}/simple", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    machine.state.mkdir(mode=0o700)
    settings = {"policy": {"max_parallel_runs": 6}, "sandbox": {"hosts": [registry.address]}}
    (machine.state / "policy.toml").write_text(toml(**settings))


def evening_of(machine, project):
    there = copy.copy(machine)
    there.repo = machine.top / project.name
    if project is projects.PYTHON:
        there.env = machine.env | projects.activated(there.repo, machine.env["PATH"])
    return Evening(there, project)


class Clone:
    """Judges commits with the project's own commands, and packages that it installs itself."""

    def __init__(self, evening):
        self.machine = copy.copy(evening.machine)
        self.machine.repo = repo = self.machine.top / f"clone-of-{evening.project.name}"
        evening.machine.git("clone", "-q", ".", repo)
        self.machine.env = evening.machine.env | {projects.STEADY: "1"}
        if evening.project is projects.PYTHON:
            self.machine.run(sys.executable, "-m", "venv", ".venv")
            self.machine.env |= projects.activated(repo, sealed.PATH)
        self.settings, self.installed = tomllib.loads((repo / "devplane.toml").read_text()), None

    def is_green(self, commit):
        self.machine.git("checkout", "-q", "--force", commit)
        declared = self.machine.git("ls-tree", "HEAD", "pyproject.toml", "package-lock.json")
        lines = [self.settings["workspace"]["setup"]] * (declared != self.installed)
        self.installed = declared
        line = " && ".join(lines + self.settings["gates"]["check"])
        return self.machine.run("sh", "-c", line, code=None).returncode == 0


if __name__ == "__main__":
    sys.exit(main())
