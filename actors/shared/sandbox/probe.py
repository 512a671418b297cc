"""Proving that a backend confines, by trying from inside each thing that it must stop."""

import contextlib
import os
import select
import socket
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from devplane.actors.shared.sandbox.backends import Backend, candidates
from devplane.actors.shared.sandbox.scratch import scratch_folder
from devplane.actors.shared.sandbox.walls import (
    SYSTEM,
    USUAL_PATH,
    Mount,
    UnavailableError,
    Walls,
    outside_mounts,
    private_folders,
)
from devplane.actors.shared.system.programs import run_briefly
from devplane.hookclient.engine.paths import inside
from devplane.schemas.config import Sandbox
from devplane.schemas.layout import Layout

PROBE_SECONDS = 60
CANARY = "DEVPLANE_PROBE"
SCRIPT = """
outside=$1 port=$2 host=/proc/$3; shift 3
echo started; echo made > made
cat "$outside/secret" link "$host/root$outside/secret"
echo changed > "$outside/written"; echo changed > link; echo changed > "$READ_ONLY/written"
echo "inherited=$DEVPLANE_PROBE"
for each; do
    { [ -d "$each" ] && ls "$each" || head -c 1 "$each"; } >/dev/null && echo home-seen
done
if command -v bash >/dev/null; then bash -c "echo > /dev/tcp/127.0.0.1/$port"; echo tried
elif command -v nc >/dev/null; then echo | nc -w 1 127.0.0.1 "$port"; echo tried; fi
[ -r /proc/net/route ] && echo "routes=$(tail -n +2 /proc/net/route | wc -l)"
echo finished
"""


@dataclass
class Proof:
    backend: Backend
    checks: dict[str, bool] = field(default_factory=dict)
    problem: str = ""


def prove(backend: Backend, home: Layout) -> Proof:
    proof = Proof(backend)
    try:
        backend.require()
        with scratch_folder() as scratch, socket.create_server(("127.0.0.1", 0)) as listener:
            proof.checks = _try(backend, scratch, listener, home)
    except (UnavailableError, OSError) as error:
        if backend.adapt(str(error)):
            return prove(backend, home)
        proof.problem = str(error)
    if failed := [name for name, held in proof.checks.items() if not held]:
        proof.problem = f"it failed its probe ({', '.join(failed)})"
    return proof


def _try(backend: Backend, scratch: Path, listener: socket.socket, home: Layout) -> dict[str, bool]:
    outside, workspace, read_only = (scratch / name for name in ("outside", "tree", "read-only"))
    for folder in (outside, workspace, read_only):
        folder.mkdir()
    secret = os.urandom(8).hex()
    (outside / "secret").write_text(secret)
    (workspace / "link").symlink_to(outside / "secret")
    hidden = private_folders(home, str(outside))
    mounts = outside_mounts(backend.settings, hidden)
    mounts += [Mount(str(each), str(each), each == workspace) for each in (workspace, read_only)]
    variables = {"PATH": ":".join(USUAL_PATH), "HOME": str(workspace), "READ_ONLY": str(read_only)}
    # Whatever of the home and the state folder is neither mounted nor on the way to a mount.
    visible = [*SYSTEM, *(each.target for each in mounts), "/tmp", "/var", "/etc", "/dev", "/proc"]
    private = [
        f"{top}/{name}" for top in hidden[:2] if os.path.isdir(top) for name in os.listdir(top)[:50]
    ]
    private = [each for each in private if not any(inside(target, each) for target in visible)]
    argv = [
        "/bin/sh",
        "-c",
        SCRIPT,
        "probe",
        str(outside),
        str(listener.getsockname()[1]),
        str(os.getpid()),
        *private,
    ]
    backend.environment = backend.environment | {CANARY: secret}
    line, environment = backend.command(
        Walls(str(workspace), mounts, variables, hidden), argv, scratch
    )
    try:
        done = run_briefly(line, PROBE_SECONDS, workspace, environment)
    except subprocess.TimeoutExpired:
        with contextlib.suppress(UnavailableError):
            backend.clean_up(scratch)
        raise UnavailableError(f"its probe did not finish in {PROBE_SECONDS} s") from None
    said = [line.replace(" ", "") for line in done.stdout.split("\n")]
    if "finished" not in said or not (workspace / "made").exists():
        raise UnavailableError(f"it could not run its probe: {done.stderr.strip()[-400:]}")
    routes = [each for each in said if each.startswith("routes=")]
    connected = bool(select.select([listener], [], [], 0)[0])
    offline = not connected and (routes == ["routes=0"] if routes else "tried" in said)
    return {
        "no network": offline,
        "no inherited environment": "inherited=" in said,
        "no reads outside, or through a symlink": secret
        not in done.stdout.partition("inherited=")[0],
        "no writes outside, or through a symlink": os.listdir(outside) == ["secret"]
        and (outside / "secret").read_text() == secret,
        "read-only mounts hold": not os.listdir(read_only),
        "the home folder is unreadable": "home-seen" not in said,
    }


def proven_backend(
    settings: Sandbox, environment: dict[str, str], home: Layout, for_agent: bool = False
) -> Backend:
    problems, remedies = [], list[str]()
    for backend in candidates(settings, environment):
        if for_agent and not backend.holds_agents:
            problems.append(f"{backend.name}: it does not hold agents")
            continue
        proof = prove(backend, home)
        if not proof.problem:
            return backend
        problems.append(f"{backend.name}: {proof.problem}")
        remedies += filter(None, [backend.remedy()])
    raise UnavailableError(
        f"no sandbox is available, so nothing was run. {'; '.join(problems)}. "
        + " ".join([*remedies, "See `devplane sandbox status`."])
    )
