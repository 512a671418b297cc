"""Connecting to a host, at an address that has been judged, or through the person's own proxy."""

import asyncio
import base64
import contextlib
import ipaddress
import socket
import ssl
from functools import cached_property
from urllib.parse import SplitResult, unquote, urlsplit

import certifi
import h11

from devplane.actors.shared.sandbox.network.allowed import Allowed, is_address
from devplane.actors.shared.sandbox.network.exchange import Header, Party, Stream
from devplane.schemas.hosts import joined

CONNECT_SECONDS = 10
CERTIFICATES = (
    "SSL_CERT_FILE NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE PIP_CERT CARGO_HTTP_CAINFO"
).split()


class RefusedError(Exception):
    """The lists do not admit it."""


async def resolve(host: str, port: int) -> list[str]:
    if is_address(host):
        return [host]
    found = await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(each[4][0]) for each in found))


class Dialler:
    def __init__(self, given: dict[str, str]) -> None:
        """`given` is the person's environment."""
        self._given = given

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        for path in (certifi.where(), *filter(None, map(self._given.get, CERTIFICATES))):
            with contextlib.suppress(OSError):
                context.load_verify_locations(path)
        return context

    async def secure(self, stream: Stream, host: str) -> None:
        await stream.writer.start_tls(self._tls, server_hostname=host)

    async def dial(
        self, host: str, port: int, allowed: Allowed, is_plain: bool = False
    ) -> tuple[Stream, list[Header] | None]:
        """The name is looked up once, so what is judged is what is dialled.

        If headers come with it, it leads to the person's proxy, to which a plain request must go
        with those and its whole URL.
        """
        if why := allowed.why_not_name(host, port):
            raise RefusedError(why)
        proxy = self._proxy_for(host, "http" if is_plain else "https")
        try:
            addresses = await resolve(host, port)
        except OSError:
            if not proxy:  # behind one, only the proxy may know the name
                raise
            addresses = []
        reasons = {each: allowed.why_not_address(host, each, port) for each in addresses}
        admitted = [each for each, why in reasons.items() if not why]
        if reasons and (not admitted or (proxy and any(reasons.values()))):
            raise RefusedError(next(filter(None, reasons.values())))
        if not proxy:
            return await _connect(admitted, port), None
        return await self._through(proxy, joined(host, port), is_plain)

    def _setting(self, name: str) -> str:
        return self._given.get(name) or self._given.get(name.upper(), "")

    def _proxy_for(self, host: str, scheme: str) -> SplitResult | None:
        url = self._setting(f"{scheme}_proxy") or self._setting("all_proxy")
        spared = ["localhost", *self._setting("no_proxy").lower().replace(",", " ").split()]
        if not url or any(_covers(each, host) for each in [*spared, "127.0.0.0/8", "::1"]):
            return None
        proxy = urlsplit(url if "://" in url else f"http://{url}")
        if proxy.scheme not in ("http", "https") or not proxy.hostname:
            raise OSError(
                f"your own proxy is of the kind {proxy.scheme}, and only HTTP can be used"
            )
        return proxy

    async def _through(
        self, proxy: SplitResult, target: str, is_plain: bool
    ) -> tuple[Stream, list[Header] | None]:
        name, port = proxy.hostname or "", proxy.port or (443 if proxy.scheme == "https" else 80)
        login = unquote(f"{proxy.username}:{proxy.password or ''}").encode()
        headers = [(b"proxy-authorization", b"Basic " + base64.b64encode(login))]
        headers *= proxy.username is not None
        with contextlib.ExitStack() as failing:
            failing.callback((stream := await _connect(await resolve(name, port), port)).close)
            if proxy.scheme == "https":
                await self.secure(stream, name)
            if not is_plain:
                await _open_tunnel(Party(stream, is_server=False), target, headers)
            failing.pop_all()
        return stream, headers if is_plain else None


async def _open_tunnel(proxy: Party, target: str, headers: list[Header]) -> None:
    named = [(b"host", target.encode()), *headers]
    await proxy.tell(h11.Request(method="CONNECT", target=target, headers=named))
    await proxy.tell(h11.EndOfMessage())
    if (status := getattr(await proxy.hear(), "status_code", 0)) != 200:
        raise OSError(f"your own proxy answered {status}")
    proxy.tunnel()


def _covers(entry: str, host: str) -> bool:
    with contextlib.suppress(ValueError):
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    return entry == "*" or f".{host}".endswith("." + entry.lstrip("*."))


async def _connect(addresses: list[str], port: int) -> Stream:
    failure = OSError("it has no address")
    for address in addresses:
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                return Stream(*await asyncio.open_connection(address, port))
        except OSError as error:
            failure = error
    raise failure
