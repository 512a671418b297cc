"""A home with work in every state. `python tests/support/phases.py NAME DEVPLANE` records it.

DEVPLANE is that release's own command, which is all that writes to the home.
"""

import json
import shutil
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from support import release
from support.machine import FOREVER, until
from support.vendors import Agent

HOME, SHOWN = "phases.tar.gz", "phases.json"
# Once the file `hold` exists, setup and the gate never end.
HOLD = f"! test -e {release.TOP}/hold || {FOREVER}"
CONFIG = f"""
[workspace]
setup = "{HOLD}"
[gates]
check = ["test -f made && ( ! test -f slow || {HOLD} )"]
on_fail = "escalate"
[policy]
auto_allow = ["Bash(touch *)", "Bash(tail *)"]
never_auto = ["Bash(rm -rf *)"]
max_parallel_runs = 4
[budget]
bug_usd = 0.1
[pipelines.feature]
steps = [
  {{ role = "fix", agent = "slows", gate = "check" }},
  {{ role = "review", agent = "objects", findings = {{ back_to = "fix", max = 0 }} }},
]
"""
BUILD = [{"run": "touch made"}]
MORE_SCRIPTS = {
    "slows": {"turns": [[{"run": "touch made slow"}]], "reloaded": [BUILD]},
    "spends": {"turns": [[*BUILD, {"cost": 0.5}]], "reloaded": [BUILD]},
    "objects": {"turns": [[{"write": ".devplane/findings.md", "text": "- Too short."}]]},
    "waits": {"turns": [[{"run": "tail -f devplane.toml"}]], "reloaded": [BUILD]},
    "wonders": {"turns": [[{"run": "make it"}]], "reloaded": [BUILD]},
    "limited": {"turns": [[{"say": "You've hit your usage limit."}]], "reloaded": [BUILD]},
    "designs": {"turns": [[{"say": "1. Add `made`."}]], "reloaded": [BUILD]},
}


def with_agents(machine):
    for name, script in MORE_SCRIPTS.items():
        release.add_agent(name, script)
    return machine


def live_in(machine):
    """Returns the ids of the work, by the state in which a power cut finds it."""
    for name in (*release.SCRIPTS, *MORE_SCRIPTS):
        machine.agent(name, name)
    machine.write("devplane.toml", CONFIG)
    machine.commit()
    machine.cli("trust", "--yes")
    machine.cli("connect", "claude", "--yes")

    def work(agent, *flags):
        return machine.work("--accept-edits", *flags, title=agent, agent=agent, code=None)

    made = {"cancelled": work("wonders")}
    until(lambda: machine.show(made["cancelled"])["questions"])
    machine.move("cancel", made["cancelled"])
    made |= {"review": work("slows", "--wait"), "done": work("slows", "--wait")}
    machine.move("approve", made["done"])
    made["escalated"] = work("idles", "--wait")
    made["over budget"] = work("spends", "--wait", "--kind", "bug")
    made["findings"] = work("slows", "--wait", "--kind", "feature")
    made["failed"] = work("slows", "--wait")
    Path(made["failed"]["worktree"], "made").unlink()
    machine.move("verify", made["failed"], code=1)
    made["parked"] = work("limited", "--wait")
    made["planned"] = work("designs", "--wait", "--plan")
    made["approved"] = work("designs", "--wait", "--plan")
    made |= {"asking": work("wonders"), "implement": work("waits")}
    until(lambda: machine.show(made["asking"])["questions"] and machine.json("audit", "tail"))
    gated = made["verify"] = work("slows", "--wait")
    (release.TOP / "hold").touch()
    machine.cli("say", gated["id"], "Again.")
    until(lambda: machine.show(gated)["phase"] == "verify")
    made["preparing"] = work("slows")
    until(lambda: Path(made["preparing"]["worktree"], ".git").exists())
    made["queued"] = work("slows")
    machine.approve_plan(made["approved"])
    machine.cli("memory", "add", "The tests need no network.")
    shown = {name: machine.show(each) for name, each in made.items()}
    release.cut_power(machine)
    (release.TOP / "hold").unlink()
    with Agent(machine, "claude") as agent:
        agent.shell("rm -rf pending")
    return shown


def record(name, program):
    release.TOP.mkdir()
    try:
        machine = with_agents(release.machine_at_top())
        machine.program = Path(program).absolute()
        shown = live_in(machine)
        (release.RELEASES / name / HOME).write_bytes(release.pack(machine))
    finally:
        machine.cli("stop", cwd="/")
        shutil.rmtree(release.TOP)
    (release.RELEASES / name / SHOWN).write_text(json.dumps(shown, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    record(*sys.argv[1:])
