"""How many of a real project's commits would be held, had an agent made each.

    python tests/benchmarks/replay.py CLONE --check COMMAND [--include PATH] [--count 40]

It takes the newest commits on CLONE's first-parent line that change source, and has Devplane adopt
each on its parent, on a scratch home. No agent runs. The gate gets this shell's PATH. CLONE gets
branches and a devplane.toml, so use a scratch one.
"""

import argparse
import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from support.machine import Machine

SOURCE = ("*.py", "*.js", "*.ts", "*.go", "*.rs")


def replay(machine, commit):
    machine.git("branch", "--force", "replay-base", f"{commit}^")
    machine.git("branch", "--force", "replay-work", commit)
    work = machine.work("--from", "replay-work", "--base", "replay-base", "--wait", code=None)
    notes = machine.json("tail", work["id"])
    machine.move("finish", work, "--force")
    return work, sum(each["label"] == "experiment" and "," in each["text"] for each in notes)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path)
    parser.add_argument("--check", action="append", required=True)
    parser.add_argument("--include", action="append", default=[])
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--only", nargs="*", help="these commits instead")
    parser.add_argument("--details", type=Path, help="a file for each hold, as JSON lines")
    given, tally = parser.parse_args(), Counter()
    with tempfile.TemporaryDirectory() as top:
        machine = Machine(Path(top))
        machine.repo = given.clone.resolve()
        machine.env |= {k: v for k, v in os.environ.items() if k in ("VIRTUAL_ENV", "GOCACHE")}
        machine.env["PATH"] = f"{machine.top}/guard:{os.environ['PATH']}"
        gates = {"check": given.check, "max_feedback_rounds": 0}
        machine.configure(gates=gates, workspace={"include": given.include})
        machine.script([])
        machine.cli("trust", "--yes")
        newest = "rev-list", "--first-parent", f"-{given.count}", "HEAD", "--", *SOURCE
        try:
            for commit in given.only or reversed(machine.git(*newest).split()):
                work, further = replay(machine, commit)
                kinds = "+".join(each["kind"] for each in work["held"])
                verdict = kinds or ("verified" if work["verified"] else "red")
                tally[verdict] += 1
                print(commit[:10], verdict, f"+{further} runs", work["title"][:70], flush=True)
                if given.details and (verdict != "verified" or work["experiments_not_run"]):
                    told = {key: work[key] for key in ("reason", "held", "experiments_not_run")}
                    with given.details.open("a") as file:
                        print(json.dumps({"commit": commit} | told), file=file)
        finally:
            machine.cli("stop")
    print(dict(tally))


if __name__ == "__main__":
    main()
