"""The profile that builds the walls on macOS. The last rule that matches stands."""

import json
import os
import re
import subprocess

from devplane.actors.shared.sandbox.walls import Walls

# Homebrew's `etc` and `var` hold settings and databases, so only its certificates are among these.
SYSTEM = (
    "/usr /bin /sbin /nix/store /System/Library /System/Cryptexes /System/Volumes/Preboot "
    "/Library/Apple "
    "/Library/Developer /Library/Frameworks /Library/Java /private/var/select /private/etc/ssl "
    "/private/var/db/timezone /private/var/db/dyld /private/var/db/xcode_select_link "
    "/private/etc/hosts /private/etc/services /private/etc/protocols /private/etc/localtime "
    "/Library/Preferences/com.apple.dt.Xcode.plist /dev/null /dev/zero /dev/random /dev/urandom "
    "/dev/fd /dev/dtracehelper /dev/autofs_nowait"
).split()
HOMEBREW = ("/opt/homebrew", "/usr/local")
XCODE = r'(regex #"^/Applications/Xcode[^/]*\.app(/|$)")'
# Users' names, the temporary folder, notifications and logs. Not the Keychain, nor Launch Services.
SERVICES = (
    "com.apple.system.opendirectoryd.libinfo com.apple.system.opendirectoryd.membership "
    "com.apple.bsd.dirhelper com.apple.system.notification_center com.apple.logd "
    "com.apple.PowerManagement.control"
).split()
TRUST = "com.apple.trustd.agent"  # checks certificates, for Go and Rust programs
BASE = """\
(version 1)
(deny default)
(allow process-fork process-exec file-read-metadata sysctl-read ipc-posix-sem pseudo-tty)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow signal process-info* (target same-sandbox))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow file-write-data file-ioctl (literal "/dev/null") (literal "/dev/dtracehelper") \
(subpath "/dev/fd"))
(allow file-read* file-write* file-ioctl (literal "/dev/ptmx") (literal "/dev/tty") \
(require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow system-socket (socket-domain AF_UNIX))"""


def _below(paths: list[str]) -> str:
    return " ".join(f"(subpath {json.dumps(each, ensure_ascii=False)})" for each in paths)


def _services(names: list[str]) -> str:
    return "(allow mach-lookup " + " ".join(f'(global-name "{each}")' for each in names) + ")"


def profile(walls: Walls, listening: set[int] | None) -> str:
    """`listening` has the ports of the person's own servers, if those could be listed."""
    private = [f"{top}/{name}" for top in HOMEBREW for name in ("etc", "var")]
    public = [f"{top}/etc/{name}" for top in HOMEBREW for name in ("ca-certificates", "openssl@3")]
    rules = [BASE, _services(SERVICES)]
    rules.append(f'(allow file-read* (literal "/") {XCODE} {_below([*SYSTEM, *HOMEBREW])})')
    rules.append(f"(deny file-read-data {_below(private + walls.hidden)})")
    # By the same operation, since a rule for one outranks a rule for `file-read*`.
    rules.append(f"(allow file-read-data {_below(public)})")
    for mount in (each for each in walls.mounts if not each.is_link):
        place = _below([os.path.realpath(mount.source)])
        rules.append(f"(allow file-read* file-read-data {place})")
        rules.append(
            f"({'allow' if mount.writable else 'deny'} file-write* {_below([mount.target])})"
        )
    rules += _network(walls, listening)
    if walls.withheld:
        rules.append(f"(deny file-read-data {_below(walls.withheld)})")
    return "\n".join(rules)


def _network(walls: Walls, listening: set[int] | None) -> list[str]:
    """There is one loopback for all, so the servers that are on it already are shut out by port."""
    own = _below([each.source for each in walls.mounts if not each.is_link])
    rules = [f"(allow network-bind network-inbound network-outbound {own})"] * bool(own)
    rules += [_services([TRUST])] * bool(walls.network or walls.ports)
    if walls.network:
        resolver = '(literal "/private/var/run/mDNSResponder")'
        everywhere = f'(allow network-outbound (remote ip "*:*") {resolver})'
        return [
            *rules,
            '(allow system-socket) (allow network-bind network-inbound (local ip "*:*"))',
            everywhere,
        ]
    rules.append('(allow network-bind network-inbound (local ip "localhost:*"))')
    if listening is not None:
        rules.append('(allow network-outbound (remote ip "localhost:*"))')
    for verdict, ports in (("deny", sorted(listening or ())), ("allow", walls.ports)):
        places = " ".join(f'(remote ip "localhost:{port}")' for port in ports)
        rules += [f"({verdict} network-outbound {places})"] * bool(ports)
    return rules


def listening_ports() -> set[int] | None:
    try:
        said = subprocess.run(["/usr/sbin/netstat", "-an"], capture_output=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return None
    return None if said.returncode else ports_in(said.stdout.decode("ascii", "replace"))


def ports_in(netstat: str) -> set[int]:
    unconnected = re.findall(r"^(?:tcp|udp)\S* +\d+ +\d+ +\S+\.(\d+) +\*\.\*", netstat, re.M)
    return set(map(int, unconnected))
