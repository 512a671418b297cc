"""What `doctor` examines. Nothing here starts the daemon or changes a file."""

import asyncio
import contextlib
import os
import re
import shlex
import shutil
import time
from pathlib import Path
from typing import Any

import psutil
import uvloop
from msgspec import to_builtins

from devplane.actors.shared.inbox.daemon import RESTART
from devplane.actors.shared.projects.agents import MEASURED, configured
from devplane.actors.shared.projects.repository import find_checkout
from devplane.actors.shared.records.database import DamagedError, reading, set_aside
from devplane.actors.shared.system import diskspace
from devplane.actors.shared.vendors import exporters, hooks, otlp_port, probes
from devplane.actors.shared.vendors.probes import Fault
from devplane.broker.endpoint import NoAnswerError
from devplane.broker.peer import Peer
from devplane.hookclient.checkouts import TRUST_NAME, trusted_folders
from devplane.hookclient.record import OVERFLOW_NAME
from devplane.hookclient.situation import SWITCHES, Situation
from devplane.hookclient.system import read_file
from devplane.ops.conformance import MEASURED_VERSION
from devplane.ops.conformance.version import installed_version
from devplane.ops.control import client, startstop
from devplane.ops.setup import belongings
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.messages import Ping
from devplane.schemas.records import ActorStatus, DaemonStatus

PING_SECONDS = 2


def examine_actors(home: Layout, daemon: DaemonStatus) -> tuple[list[dict[str, Any]], list[Fault]]:
    async def ping_all() -> list[float | None]:
        async with client.connected(home, daemon) as peer:
            if await _round_trip(peer, "broker") is None:  # this also pays for the handshake
                return [None] * len(daemon.actors)
            return await asyncio.gather(
                *(_round_trip(peer, each.name, each.state == "off") for each in daemon.actors)
            )

    if not home.broker_key.exists():
        rows = [
            to_builtins(each) | {"memory_mb": _memory(each), "round_trip_ms": None}
            for each in daemon.actors
        ]
        return rows, [Fault(f"{home.broker_key} is missing, so no actor can be reached", RESTART)]
    trips = uvloop.run(ping_all())
    broker_answers = any(trip is not None for trip in trips)
    rows, faults = [], []
    for actor, trip in zip(daemon.actors, trips, strict=True):
        row = to_builtins(actor) | {"memory_mb": _memory(actor), "round_trip_ms": trip}
        if actor.state == "running" and trip is None and (broker_answers or actor.name == "broker"):
            row |= {"state": "unresponsive", "detail": f"no answer in {PING_SECONDS} s"}
        if row["state"] not in ("running", "off"):
            why = f": {row['detail']}" if row["detail"] else ""
            message = f"the {actor.name} actor is {row['state']}{why} (see {home.log(actor.name)})"
            faults.append(Fault(message, RESTART))
        rows.append(row)
    if startstop.is_outdated(daemon):
        faults.append(Fault(startstop.OUTDATED, RESTART))
    with contextlib.suppress(psutil.Error):
        if psutil.Process(daemon.pid).status() == psutil.STATUS_STOPPED:
            message = "the supervisor is frozen, so an actor that dies is not restarted"
            faults.append(Fault(message, f"kill -CONT {daemon.pid}"))
    if trouble := read_file(str(home.port_trouble)):
        fix = f"rm {shlex.quote(str(home.otlp_port))} && {RESTART}"
        faults.append(Fault(trouble.decode("utf-8", "replace"), fix))
    return rows, faults


async def _round_trip(peer: Peer, name: str, is_off: bool = False) -> float | None:
    if is_off:
        return None
    started = time.perf_counter()
    try:
        await peer.request(Ping(), within=PING_SECONDS, to=name)
    except NoAnswerError:
        return None
    except UserError:  # another release's refusal is an answer too
        pass
    return round((time.perf_counter() - started) * 1000, 2)


def _memory(actor: ActorStatus) -> float | None:
    """PSS where the system has it, since forked actors share most of their pages."""
    with contextlib.suppress(psutil.Error):
        if actor.pid:
            memory = psutil.Process(actor.pid).memory_full_info()
            return round(getattr(memory, "pss", memory.rss) / 1e6, 1)
    return None


def examine_hooks(home: Layout) -> tuple[list[dict[str, Any]], list[Fault]]:
    rows, faults, checkout = [], [], find_checkout(Path.cwd())
    folders = dict.fromkeys([os.getcwd(), checkout.root if checkout else os.getcwd()])
    for each in probes.connected(home):
        probed, found = probes.examine(home, each)
        files = [f"{folder}/{name}" for folder in folders for name in SWITCHES[each.vendor]]
        rows += probed
        found += probes.distrusted_by_gemini(each, os.getcwd()) if each.vendor == "gemini" else []
        faults += [
            *found,
            *probes.silencers(each.vendor, [f for f in files if f not in each.files]),
        ]
    return rows, faults


def hook_notes(home: Layout) -> list[str]:
    """What keeps a session from being seen whole, though its calls are governed."""
    notes, port = [], None
    with contextlib.suppress(UserError):
        port = otlp_port.kept(home)
    for each in probes.connected(home):
        if each.vendor == "gemini":
            notes += [f"{fault.message}." for fault in probes.distrusted_by_gemini(each)]
        again = f"Run `devplane connect {each.vendor}`."
        with contextlib.suppress(UserError):
            if hooks.outdated(hooks.hooks_file(each.vendor, each.files[0]), home, each.vendor):
                lags = "so `ls` may lag, or the inbox lose hold of a prompt"
                notes.append(f"{each.vendor}'s hooks are not all in place, {lags}. {again}")
            elif each.written and each.written != exporters.block(
                each.vendor, otlp_port.url(port or 0)
            ):
                notes.append(f"{each.vendor} sends its telemetry to another port. {again}")
    return notes


def version_notes() -> list[str]:
    """Not faults: all probably still works, and there is a way to find out."""
    notes = []
    if version := _newer("claude", "@anthropic-ai/claude-code", MEASURED_VERSION):
        notes.append(
            f"Claude Code {version} is newer than {MEASURED_VERSION}, the last version measured. "
            "`devplane conformance` compares your rules' verdicts with it."
        )
    for name, (package, measured) in MEASURED.items():
        if version := _newer(name, package, measured):
            notes.append(
                f"{name} {version} is newer than {measured}, the last version measured. After its "
                "next session, see that `devplane audit` has its calls."
            )
    return notes


def _newer(name: str, package: str, measured: str) -> str:
    """The version on the PATH, if it is past the measured one."""
    program = shutil.which(name)
    version = installed_version(program, package) if program else ""
    theirs, ours = ([int(n) for n in re.findall(r"\d+", each)[:3]] for each in (version, measured))
    return version if theirs > ours else ""


def worktree_notes(home: Layout) -> list[str]:
    try:
        return [
            f"No work has a record of the worktree {path}. Keep what you need of it and its "
            f"branch, then run `git -C {shlex.quote(str(path))} worktree remove .`"
            for path in belongings.unrecorded_worktrees(home)
        ]
    except UserError:  # which is a fault of its own
        return []


def examine_files(home: Layout) -> list[Fault]:
    faults = []
    private = [
        home.token,
        home.broker_key,
        home.database,
        home.launcher,
        home.stand_in,
        *home.root.glob("*-decisions.jsonl"),
        home.root / TRUST_NAME,
    ]
    for path in [home.root, *private]:
        if path.exists() and (mode := path.stat().st_mode & 0o777) & 0o077:
            wanted = "700" if path.is_dir() else "600"
            message = f"{path} has mode {mode:o}, so other users may reach it"
            faults.append(Fault(message, f"chmod {wanted} {shlex.quote(str(path))}"))
    for path in (home.machine_policy, home.agents):
        if path.exists() and path.stat().st_mode & 0o002:
            faults.append(
                Fault(f"any user can write {path}", f"chmod 600 {shlex.quote(str(path))}")
            )
    try:
        configured(home)
    except UserError as error:
        faults.append(Fault(str(error), probes.edit(home.agents)))
    if (overflow := home.root / OVERFLOW_NAME).exists():
        message = (
            f"{overflow.stat().st_size:,} decisions went unrecorded because the pending file, "
            "or its disk, was full"
        )
        faults.append(Fault(message, f"devplane start && rm {shlex.quote(str(overflow))}"))
    folder = shlex.quote(str(home.root))
    if diskspace.is_full(home.root):
        faults.append(
            Fault(f"{diskspace.complaint(home)}, so nothing is recorded", f"df -h {folder}")
        )
    written = [home.root, home.database, home.logs, home.control_lock.parent, home.control_lock]
    if shut := [path for path in written if path.exists() and not os.access(path, os.W_OK)]:
        message = f"{shut[0]} cannot be written; the hooks still decide, but nothing is recorded"
        faults.append(Fault(message, f"chmod -R u+w {folder}"))
    return faults + _examine_database(home)


def _examine_database(home: Layout) -> list[Fault]:
    try:
        with reading(home.database) as reader:
            reader.check()
    except DamagedError as error:
        return [Fault(str(error), set_aside(home.database))]
    except UserError as error:
        return [Fault(str(error), RESTART)]
    return []


def examine_rules(home: Layout) -> list[Fault]:
    """The rule files that apply here, and those of every trusted repository."""
    folders = [os.getcwd(), *trusted_folders(str(home.root))]
    problems = {
        each: folder for folder in folders for each in Situation(folder, str(home.root)).problems
    }
    return [
        Fault(each, f"devplane check {shlex.quote(folder)}") for each, folder in problems.items()
    ]
