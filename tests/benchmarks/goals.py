"""Every speed and load goal, each as a ratio within one run. Exits 1 if one is missed."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from benchmarks import checkouts, figures, growth, hook, landing, lists, load, watching, work

from support.machine import ROOT

PARTS = {"hook": hook, "watching": watching, "work": work, "checkouts": checkouts}
PARTS |= {"lists": lists, "landing": landing, "growth": growth, "load": load}


def install(place):
    """As a user has it: an editable installation starts more slowly."""
    print("installing…", flush=True)
    subprocess.check_call(["git", "checkout-index", "--all", f"--prefix={place}/source/"], cwd=ROOT)
    subprocess.check_call([sys.executable, "-m", "venv", place / "venv"])
    pip = [place / "venv/bin/pip", "install", "--quiet", "--disable-pip-version-check"]
    subprocess.check_call([*pip, place / "source"])
    return place / "venv/bin/devplane"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)}; by default all")
    parser.add_argument("--devplane", type=Path, help="an installation, in place of a fresh one")
    parser.add_argument("--rules", type=Path, help="a Claude Code settings file, for the hook")
    parser.add_argument("--project", type=Path, help="a scratch clone, for the checkouts")
    parser.add_argument("--path", default="", help="folders to put first on the PATH there")
    parser.add_argument("--rival", help="another hook's command")
    parser.add_argument("--mergetrain", help="that program, to land the same branches")
    parser.add_argument("--check-seconds", type=float, default=2, help="of the check in landing")
    parser.add_argument("--rounds", type=int, default=100, help="for what takes milliseconds")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()}")
    with tempfile.TemporaryDirectory() as place:
        program = options.devplane.absolute() if options.devplane else install(Path(place))
        for name in options.parts or PARTS:
            with figures.scratch(program) as machine:
                PARTS[name].measure(machine, options)
    print(f"\nMissed: {'; '.join(figures.missed)}" if figures.missed else "\nEvery goal holds.")
    return bool(figures.missed)


if __name__ == "__main__":
    sys.exit(main())
