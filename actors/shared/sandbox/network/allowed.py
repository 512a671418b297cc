"""Which hosts a sandbox may reach."""

import contextlib
import ipaddress
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, field
from urllib.parse import SplitResult

import psutil

from devplane.schemas import hosts
from devplane.schemas.work.talk import Refusal

LOOPBACK = ("127.0.0.1", "::1")
# Each of these carries an IPv4 address in its last 32 bits.
TRANSLATED = [ipaddress.ip_network(each) for each in ("::/96", "::ffff:0:0/96", "64:ff9b::/96")]
Place = tuple[str, int]
OnRefusal = Callable[[Refusal], Awaitable[None]]


class HostList:
    def __init__(self, entries: Iterable[str]) -> None:
        self.places = set(map(hosts.split, entries))
        self.is_open = (hosts.EVERYTHING, 0) in self.places
        for host, port in list(self.places):
            self.places.update((each, port) for each in LOOPBACK if host == "localhost" and port)

    def has_name(self, host: str, port: int) -> bool:
        labels = host.split(".")
        names = [host, *LOOPBACK * (host == "localhost")]
        if not is_address(host):
            names += [".".join(["*", *labels[at:]]) for at in range(1, len(labels))]
        return self.is_open or any({(name, 0), (name, port)} & self.places for name in names)

    def has_address(self, address: str, port: int) -> bool:
        return self.is_open or (address, port) in self.places


@dataclass
class Allowed:
    machine: HostList
    repository: HostList
    provider: HostList = field(default_factory=lambda: HostList([]))
    chosen: set[Place] = field(default_factory=set)  # the person's base URLs, wherever they lead

    def why_not_name(self, host: str, port: int) -> str:
        """Before any look-up, since a name can itself carry data out."""
        if (host, port) in self.chosen or self.provider.has_name(host, port):
            return ""
        if not self.machine.has_name(host, port):
            is_exact = is_address(host) or host == "localhost"
            return "it is not listed. " + _remedy(hosts.joined(host, port) if is_exact else host)
        return "" if self.repository.has_name(host, port) else NARROWED

    def why_not_address(self, host: str, address: str, port: int) -> str:
        if (host, port) in self.chosen or is_public(address):
            return ""
        if not self.machine.has_address(address, port):
            remedy = _remedy(hosts.joined(address, port))
            return f"it leads to {address}, which is local or private. {remedy}"
        return "" if self.repository.has_address(address, port) else NARROWED

    def on_loopback(self) -> list[Place]:
        """The person's own servers that may be reached."""
        places = self.machine.places | self.repository.places | self.chosen
        places |= {
            (each, port) for host, port in places if host == "localhost" for each in LOOPBACK
        }
        return sorted(
            (host, port)
            for host, port in places
            if port and is_address(host) and ipaddress.ip_address(host).is_loopback
            if ("localhost", port) in self.chosen or not self.why_not_name(host, port)
        )


NARROWED = "sandbox.hosts in the repository's devplane.toml leaves it out"


def place_of(url: SplitResult) -> Place:
    """Raises ValueError for what is no host."""
    port = url.port or (443 if url.scheme == "https" else 80)
    host, port = hosts.split(hosts.joined(url.hostname or "", port))
    if "*" in host:
        raise ValueError(f"{host} is no host")
    return host, port


def _remedy(entry: str) -> str:
    return f'To allow it, add hosts = ["{entry}"] under [sandbox] in the machine\'s policy.toml'


def is_address(host: str) -> bool:
    with contextlib.suppress(ValueError):
        return bool(ipaddress.ip_address(host))
    return False


def is_public(text: str) -> bool:
    """Neither private, nor one of this machine's own."""
    address = ipaddress.ip_address(text)
    if isinstance(address, ipaddress.IPv6Address):
        if any(address in each for each in TRANSLATED):
            return is_public(str(ipaddress.IPv4Address(int(address) & 0xFFFF_FFFF)))
        if address.sixtofour or address.teredo or address.is_site_local or address.is_reserved:
            return False
    return address.is_global and not address.is_multicast and not _is_near(address)


def _is_near(address: ipaddress.IPv4Address | ipaddress.IPv6Address) -> bool:
    """Under IPv6 the neighbours have public addresses too, in the same /64."""
    for own in (each for listed in psutil.net_if_addrs().values() for each in listed):
        with contextlib.suppress(ValueError):
            prefix = 64 if address.version == 6 else 32
            if address in ipaddress.ip_network((own.address.partition("%")[0], prefix), False):
                return True
    return False
