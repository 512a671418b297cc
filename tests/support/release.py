"""What a release stores and offers. `python tests/support/release.py NAME` records it.

Records hold whole paths, so a home is made and opened at one fixed place.
"""

import gzip
import io
import json
import shutil
import sys
import tarfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))


from devplane.ops.demo.scene import agent_command
from devplane.schemas.layout import Layout
from support import interface, otlp
from support.github import GitHub
from support.machine import DATA, FOREVER, ROOT, Machine, until
from support.vendors import VENDORS, Agent

RELEASES, TOP = DATA / "releases", Path("/tmp/devplane-release")
LEFT_OUT = ("guard", "cache", "logs", "run", "hook.sock", "remote.git", ".local", ".cache")
CONFIG = """
[gates]
check = ["test -f made"]
max_feedback_rounds = 1
[policy]
never_auto = ["Bash(rm -rf *)", "Read(.env)"]
always_ask = ["Bash(git push *)"]
auto_allow = ["Bash(touch *)", "Bash(tail *)", "Edit(*.py)"]
[budget]
default_usd = 5
[pipelines.chore]
steps = [{ role = "fix", agent = "builds" }, { human = "merge" }]
"""
BUILD = [{"say": "On it."}, {"cost": 0.5}, {"run": "touch made"}]
SCRIPTS = {
    "builds": {"turns": [[{"write": "test_x.py", "text": "@skip\n"}], BUILD], "reloaded": [BUILD]},
    "idles": {"turns": [], "reloaded": [BUILD]},
    "hangs": {"turns": [[{"run": FOREVER}]], "reloaded": [BUILD]},
    "asks": {"turns": [[{"run": "make it"}, {"run": "make more"}, *BUILD]]},
    "plans": {"turns": [[{"say": "1. Add `made`."}]], "reloaded": [[{"say": "1. Less."}]]},
}


def add_agent(name, script):
    """To be run by its name, since a path would be this installation's."""
    (path := TOP / f"guard/{name}.json").write_text(json.dumps(script))
    (TOP / "guard" / name).write_text(f"#!/bin/sh\nexec {agent_command(path)}\n")
    (TOP / "guard" / name).chmod(0o755)


def cut_power(machine):
    """No process gets to tidy up, so the write-ahead log is left behind."""
    processes = machine.processes()
    for process in reversed(processes[:1] + processes[0].children()):
        process.suspend()
    machine.kill_daemon()


def machine_at_top():
    machine = Machine(TOP)
    machine.is_warm = False
    shutil.rmtree(machine.repo / ".git/hooks")
    for name, script in SCRIPTS.items():
        add_agent(name, script)
    (TOP / "guard/devplane-relink").symlink_to(machine.program.with_name("devplane-relink"))
    return machine


def live_in(machine):
    """Leave something in every store. Returns the ids of the work, by what became of it."""
    for name in SCRIPTS:
        machine.agent(name, name)
    (machine.state / "policy.toml").write_text("[retention]\ndays = 0\n")
    machine.write("devplane.toml", CONFIG)
    machine.commit()
    machine.cli("trust", "--yes")
    machine.settings.parent.mkdir()
    machine.settings.write_text('{"theme": "dark"}\n')
    for vendor in VENDORS:
        machine.cli("connect", vendor, "--yes")

    def work(agent, *flags, code=0):
        return machine.work(*flags, title=f"naïve {agent}", agent=agent, code=code)

    made = {name: work("builds", "--wait") for name in ("finished", "verified")}
    made |= {
        "failed": work("idles", "--wait", code=1),
        "planned": work("plans", "--plan", "--wait"),
    }
    made["human"] = work("builds", "--wait", "--kind", "chore")
    machine.move("finish", made["finished"], "--force")
    github = GitHub(machine)
    github.has_main(machine)
    machine.write("devplane.toml", CONFIG + "[github]\npull_request = true\n")
    made["published"] = work("builds", "--wait", "--issue", github.add_issue("An issue", "Body"))
    machine.write("devplane.toml", CONFIG)
    machine.git("remote", "remove", "origin")
    github.shutdown()

    with Agent(machine, "claude") as agent:
        agent.send("SessionStart")
        for command in ("rm -rf x", "git push it", "touch x", "make"):
            agent.shell(command, tool_use_id=command)
        otlp.Exporter(machine).post(otlp.logs(otlp.request(agent.id)))
        agent.send("SessionEnd")
        agent.becomes("ended")
    machine.cli("memory", "add", "The tests need no network.")
    machine.cli("snooze", made["human"]["id"], "365d")
    machine.cli("verify", "--", "true")
    made["interrupted"] = work("hangs")
    until(lambda: machine.json("audit", "tail"))
    cut_power(machine)
    with Agent(machine, "claude") as agent:
        agent.shell("rm -rf pending")
        agent.send("SessionEnd")
    return {name: each["id"] for name, each in made.items()}


def pack(machine):
    home = Layout(machine.state)
    script = home.launcher.read_text()
    for path in home.launcher_targets():
        script = script.replace(str(path), f"/opt/devplane/{path.name}")
    home.launcher.write_text(script)

    def kept(member):
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return None if Path(member.name).name in LEFT_OUT else member

    with tarfile.open(fileobj=(packed := io.BytesIO()), mode="w") as archive:
        archive.add(TOP, ".", filter=kept)
    for path in (ROOT, sys.prefix, sys.base_prefix, machine.program.parent):
        assert str(path).encode() not in packed.getvalue(), f"it names {path}"
    return gzip.compress(packed.getvalue())


def unpack(folder, name="home.tar.gz"):
    machine = machine_at_top()
    machine.run("tar", "--no-same-owner", "-xpzf", folder / name, "-C", TOP)
    return machine


def record(name):
    folder = RELEASES / name
    folder.mkdir(parents=True)
    TOP.mkdir()
    try:
        machine = machine_at_top()
        ids = live_in(machine)
        (folder / "home.tar.gz").write_bytes(pack(machine))
        shutil.rmtree(TOP)
        machine, packed_at = unpack(folder), time.time()
        shown = interface.stored(machine, ids)
        stored = {"ids": ids, "packed_at": packed_at, "shown": shown}
        offered = interface.offered() | {"fields": interface.fields(machine, ids, shown)}
    finally:
        machine.cli("stop", cwd="/")
        shutil.rmtree(TOP)
    for part, content in {"stored": stored, "interface": offered}.items():
        (folder / f"{part}.json").write_text(json.dumps(content, indent=1, sort_keys=True) + "\n")


if __name__ == "__main__":
    record(sys.argv[1])
