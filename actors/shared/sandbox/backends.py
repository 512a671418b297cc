"""The command line with which each backend builds the same walls."""

import contextlib
import os
import pwd
import subprocess
import sys
from pathlib import Path

from devplane.actors.shared.sandbox import seatbelt
from devplane.actors.shared.sandbox.walls import SYSTEM, Mount, UnavailableError, Walls
from devplane.actors.shared.system.programs import find_program, run_briefly
from devplane.hookclient.engine.paths import inside
from devplane.schemas.config import Sandbox

# What programs need of /etc. The rest of it may hold the machine's own secrets.
ETC = (
    "alternatives ld.so.cache ld.so.conf ld.so.conf.d localtime ssl/certs ssl/openssl.cnf "
    "pki/tls/certs pki/ca-trust ca-certificates os-release mime.types services protocols fonts"
)
ETC_ONLINE = "resolv.conf hosts nsswitch.conf gai.conf"
APPARMOR = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")


class Backend:
    name = program = ""
    remaps = True  # whether a folder can appear inside under another path
    holds_agents = True
    has_own_loopback = True
    has_own_tools = False  # in an image, where the host's would be of no use
    note = ""  # on how it differs here from what it usually is

    def __init__(self, settings: Sandbox, environment: dict[str, str]) -> None:
        self.settings, self.environment = settings, environment
        self.path = find_program(self.program, environment)

    def require(self) -> None:
        if not self.path:
            raise UnavailableError(f"{self.program} is not on the PATH")

    def command(
        self, walls: Walls, argv: list[str], scratch: Path
    ) -> tuple[list[str], dict[str, str]]:
        """The command to start, and the environment to start it with."""
        raise NotImplementedError

    def adapt(self, failure: str) -> bool:
        """Whether there is another way to start, which the probe must then prove too."""
        return False

    def remedy(self) -> str:
        """How to get it working, where that is known."""
        return ""

    def clean_up(self, scratch: Path) -> None:
        """End whatever outlives the command that was started."""


class Bubblewrap(Backend):
    name, program = "bubblewrap", "bwrap"

    def remedy(self) -> str:
        steps = ["Install the package bubblewrap, as in `sudo apt install bubblewrap`."]
        steps *= not self.path
        with contextlib.suppress(OSError):
            if APPARMOR.read_text().strip() == "1":  # as on Ubuntu 24.04
                profile = (
                    f"abi <abi/4.0>, profile bwrap {self.path or '/usr/bin/bwrap'} "
                    "flags=(unconfined) { userns, }"
                )
                steps.append(
                    f"AppArmor must let it make user namespaces: `echo '{profile}' | sudo tee "
                    "/etc/apparmor.d/bwrap && sudo apparmor_parser -r /etc/apparmor.d/bwrap`."
                )
        return " ".join(steps) or (
            "It needs unprivileged user namespaces, which a container, an AppArmor profile or the "
            "setting user.max_user_namespaces may forbid."
        )

    def adapt(self, failure: str) -> bool:
        """A container gets no fresh /proc. The user namespace still closes other processes."""
        if self.note or "mount proc" not in failure:
            return False
        self.note = "it can be given no /proc of its own, so other processes' command lines show"
        return True

    def command(
        self, walls: Walls, argv: list[str], scratch: Path
    ) -> tuple[list[str], dict[str, str]]:
        line = [self.path, "--unshare-all", "--unshare-user", *["--share-net"] * walls.network]
        line += ["--cap-drop", "ALL", "--die-with-parent", "--new-session"]
        line += ["--ro-bind", "/proc", "/proc"] if self.note else ["--proc", "/proc"]
        line += ["--dev", "/dev", "--tmpfs", "/tmp", "--tmpfs", "/var/tmp"]
        names = f"{ETC} {ETC_ONLINE if walls.network else ''}".split()
        for path in [
            *SYSTEM,
            *(f"/etc/{name}" for name in names),
            *map(str, Path("/etc").glob("java-*")),
        ]:
            line += ["--ro-bind-try", path, path]
        for path in walls.hidden:
            line += ["--tmpfs", path] * (
                os.path.isdir(path) and any(inside(path, top) for top in SYSTEM)
            )
        for mount in _identity(walls, scratch) + walls.mounts:
            how = "--symlink" if mount.is_link else "--bind" if mount.writable else "--ro-bind"
            line += [how, mount.source, mount.target]
        # The environment is inherited rather than set here, where other users could read it.
        return [
            *line,
            "--remount-ro",
            "/",
            "--chdir",
            walls.directory,
            "--",
            *argv,
        ], walls.environment


def _identity(walls: Walls, scratch: Path) -> list[Mount]:
    user, group = os.getuid(), os.getgid()
    name = next((each.pw_name for each in pwd.getpwall() if each.pw_uid == user), "user")
    files = {"passwd": f"{name}:x:{user}:{group}::{walls.environment['HOME']}:/bin/sh\n"}
    files["group"] = f"{name}:x:{group}:\n"
    if not walls.network:
        files["hosts"] = "127.0.0.1 localhost\n::1 localhost\n"
    for each, text in files.items():
        (scratch / each).write_text(text)
    return [Mount(str(scratch / each), f"/etc/{each}") for each in files]


class Seatbelt(Backend):
    name, program, remaps = "seatbelt", "sandbox-exec", False
    has_own_loopback = False

    def command(
        self, walls: Walls, argv: list[str], scratch: Path
    ) -> tuple[list[str], dict[str, str]]:
        enter = ["/bin/sh", "-c", 'cd "$0" && exec "$@"', walls.directory, *argv]
        profile = seatbelt.profile(walls, seatbelt.listening_ports())
        return [self.path, "-p", profile, *enter], walls.environment


class Podman(Backend):
    name = program = "podman"
    holds_agents, has_own_tools = False, True

    def own_options(self) -> list[str]:
        return [
            "--http-proxy=false",
            "--security-opt=label=disable",
            *["--userns=keep-id"] * bool(os.getuid()),
        ]

    def require(self) -> None:
        super().require()
        if not self.settings.image or self.settings.image.startswith("-"):
            raise UnavailableError("the machine's policy.toml names no sandbox.image")
        done = self._run("image", "inspect", "--format={{.Id}}", self.settings.image)
        if done.returncode:
            raise UnavailableError(
                f"the image {self.settings.image} is not here ({done.stderr.strip()[-200:]}). "
                "`devplane sandbox pull` downloads it."
            )

    def _run(self, *arguments: str) -> "subprocess.CompletedProcess[str]":
        try:
            return run_briefly([self.path, *arguments], 30, env=self.environment)
        except subprocess.TimeoutExpired:
            raise UnavailableError(f"{self.program} did not answer in 30 s") from None

    def command(
        self, walls: Walls, argv: list[str], scratch: Path
    ) -> tuple[list[str], dict[str, str]]:
        line = [
            self.path,
            "run",
            "--rm",
            f"--name={scratch.name}",
            "--pull=never",
            "--network=none",
        ]
        line += [
            "--cap-drop=ALL",
            "--security-opt=no-new-privileges",
            "--read-only",
            "--tmpfs=/tmp:exec",
        ]
        for mount in walls.mounts:
            if ":" in mount.source + mount.target:
                raise UnavailableError(
                    f"{self.name} cannot mount {mount.source}, which has a colon"
                )
            line.append(
                f"--volume={mount.source}:{mount.target}:{'rw' if mount.writable else 'ro'}"
            )
        line += [
            f"--env={name}={value}" for name, value in walls.environment.items() if name != "PATH"
        ]
        line += [*self.own_options(), f"--workdir={walls.directory}", f"--entrypoint={argv[0]}"]
        return [*line, self.settings.image, *argv[1:]], self.environment

    def clean_up(self, scratch: Path) -> None:
        self._run("rm", "--force", scratch.name)


class Docker(Podman):
    name = program = "docker"

    def own_options(self) -> list[str]:
        # Its client would otherwise add the proxies of its own configuration.
        proxies = [f"{kind}_proxy" for kind in ("http", "https", "ftp", "all", "no")]
        cleared = [f"--env={name}=" for name in [*proxies, *map(str.upper, proxies)]]
        return [f"--user={os.getuid()}:{os.getgid()}", *cleared]


def candidates(settings: Sandbox, environment: dict[str, str]) -> list[Backend]:
    """The one that the machine's file names, or else this system's own and then the containers."""
    kinds: list[type[Backend]] = [
        Seatbelt if sys.platform == "darwin" else Bubblewrap,
        Podman,
        Docker,
    ]
    if settings.backend != "auto":
        kinds = [
            each for each in (Bubblewrap, Seatbelt, Podman, Docker) if each.name == settings.backend
        ]
    return [kind(settings, environment) for kind in kinds]
