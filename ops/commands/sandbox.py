"""`devplane sandbox`."""

import json
import os
import subprocess
import sys
from typing import Any

import click

from devplane.actors.shared.projects.repository import load_machine_file
from devplane.actors.shared.sandbox import evidence
from devplane.actors.shared.sandbox.backends import Podman, candidates
from devplane.actors.shared.sandbox.network import registries
from devplane.actors.shared.sandbox.probe import Proof, prove
from devplane.ops import home, output
from devplane.ops.commands.verify import TONES
from devplane.ops.control import client
from devplane.ops.terminal import times
from devplane.schemas.errors import UserError


@click.group()
def sandbox() -> None:
    """Show which sandbox works here, and what has been run in it."""


@sandbox.command()
@output.json_option
def status(as_json: bool) -> None:
    """Probe each backend, and show the hosts that agents reach. Exits 1 if no backend works."""
    layout = home.layout()
    settings = load_machine_file(layout).sandbox
    proofs = [prove(each, layout) for each in candidates(settings, client.shell_environment())]
    chosen = next((each.backend.name for each in proofs if not each.problem), None)
    offered = registries.unlisted(settings.hosts, client.shell_environment())
    if as_json:
        rows = [
            {
                "name": p.backend.name,
                "available": not p.problem,
                "probe": p.checks,
                "problem": p.problem or None,
                "note": p.backend.note or None,
                "remedy": (p.problem and p.backend.remedy()) or None,
            }
            for p in proofs
        ]
        output.emit(
            {
                "ok": bool(chosen),
                "backend": chosen,
                "backends": rows,
                "image": settings.image or None,
                "mounts": settings.mounts,
                "hosts": settings.hosts,
                "registries": offered,
            }
        )
    else:
        for proof in proofs:
            _show_proof(proof, is_used=proof.backend.name == chosen)
        mounts = ", ".join(settings.mounts) or "only the system's folders and your toolchains"
        output.say("Also readable inside:", mounts)
        output.say("An agent reaches:", ", ".join(["its provider", *settings.hosts]))
        if offered:
            output.say(
                f"To let it add dependencies from your registries, in {layout.machine_policy}:"
            )
            output.say(("  [sandbox]\n  hosts = " + json.dumps(settings.hosts + offered), "bold"))
    sys.exit(0 if chosen else 1)


def _show_proof(proof: Proof, is_used: bool) -> None:
    state = ("is used" if is_used else "also works", "good")
    output.say((proof.backend.name, "bold"), (proof.problem, "quiet") if proof.problem else state)
    if proof.problem and (remedy := proof.backend.remedy()):
        output.say("  ", remedy)
    if proof.backend.note:
        output.say("  ", ("note: ", "warn"), proof.backend.note)
    for check, held in proof.checks.items():
        output.say("  ", ("held  ", "good") if held else ("FAILED", "bad"), check)


@sandbox.command()
@output.json_option
def pull(as_json: bool) -> None:
    """Download the image that the machine's policy.toml names. Nothing else ever downloads it."""
    settings = load_machine_file(home.layout()).sandbox
    engines = [
        e
        for e in candidates(settings, client.shell_environment())
        if isinstance(e, Podman) and e.path
    ]
    if not settings.image or not engines:
        raise UserError(
            "this needs podman or docker as the backend, and an image under [sandbox] in "
            f"{home.layout().machine_policy}"
        )
    if subprocess.call([engines[0].path, "pull", "--", settings.image], stdout=sys.stderr):
        raise UserError(f"{engines[0].name} could not pull {settings.image}. Its message is above.")
    if as_json:
        output.emit({"ok": True, "backend": engines[0].name, "image": settings.image})


def _tree_state(run: dict[str, Any]) -> output.Cell:
    if not run["fingerprint"]:
        return ("unseen", "quiet")
    return ("stale", "warn") if run["stale"] else "current"


@sandbox.command()
@output.json_option
def runs(as_json: bool) -> None:
    """List the last 50 sandboxed runs. One is stale once its tree has been edited."""
    found = evidence.runs(home.layout())
    if as_json:
        return output.emit(found)
    rows: list[list[output.Cell]] = [
        [
            times.age(each["at"]),
            (each["outcome"], "quiet" if each["stale"] else TONES.get(each["outcome"], "warn")),
            _tree_state(each),
            os.path.basename(each["root"]),
            " && ".join(result["command"] for result in each["results"]) or each["detail"],
        ]
        for each in found
    ]
    if not rows:
        return output.say("No runs yet: devplane verify")
    output.table(rows, ["age", "outcome", "tree", "project", "ran"], clip=True)
