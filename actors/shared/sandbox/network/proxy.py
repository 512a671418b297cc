"""Answering a sandbox's connections: as a proxy, as a listed local server, or as a provider."""

import base64
import contextlib
import hmac
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from urllib.parse import SplitResult, urlsplit

import h11

from devplane.actors.shared.sandbox.network.allowed import (
    LOOPBACK,
    Allowed,
    OnRefusal,
    Place,
    place_of,
)
from devplane.actors.shared.sandbox.network.dialling import Dialler, RefusedError
from devplane.actors.shared.sandbox.network.exchange import Party, Stream, onward, relay, splice
from devplane.hookclient.secrets import redact
from devplane.schemas import hosts
from devplane.schemas.work.talk import NETWORK, Refusal

USER, STAND_IN = "devplane", "devplane-holds-the-key-"
KEY_HEADERS = (b"authorization", b"x-api-key", b"api-key", b"x-goog-api-key")
MAX_REFUSED = 50


@dataclass
class Gateway:
    """Stands for one provider. The sandbox gets stand-ins, which become the keys on the way out."""

    url: SplitResult
    keys: dict[bytes, bytes] = field(default_factory=dict, repr=False)  # by stand-in
    routes: dict[str, str] = field(default_factory=dict)  # a part of a path, and what it becomes

    def stand_in(self, key: str) -> str:
        name = STAND_IN + secrets.token_hex(12)
        self.keys[name.encode()] = key.strip().encode()
        return name

    def with_key(self, value: bytes) -> bytes:
        scheme, space, token = value.rpartition(b" ")
        return scheme + space + self.keys.get(token, token)


class Proxy:
    def __init__(
        self, allowed: Callable[[], Allowed], dialler: Dialler, on_refusal: OnRefusal, password: str
    ) -> None:
        """It needs a `password` where others than the sandbox can reach it."""
        self._allowed, self._dialler, self._on_refusal = allowed, dialler, on_refusal
        self._login = password and b"Basic " + base64.b64encode(f"{USER}:{password}".encode())
        self.gateways: dict[int, Gateway] = {}  # by port
        self.refused: dict[str, Refusal] = {}

    async def as_proxy(self, stream: Stream) -> None:
        client, request = await _begin(stream)
        given = dict(request.headers).get(b"proxy-authorization", b"")
        if self._login and not hmac.compare_digest(given, self._login):
            return await client.answer(407, "no password", ("Proxy-Authenticate", "Basic"))
        is_tunnel = request.method == b"CONNECT"
        try:
            url = urlsplit("//" * is_tunnel + request.target.decode())
            host, port = place_of(url)
            if url.scheme != "http" and not is_tunnel:
                raise ValueError("send CONNECT, or a whole http URL")
        except ValueError as error:
            return await client.answer(400, str(error))
        # Some clients send even what is for localhost to their proxy.
        gateway = self.gateways.get(port) if host in (*LOOPBACK, "localhost") else None
        if gateway and is_tunnel:
            await self.as_provider(gateway, await _accept_tunnel(client))
        elif gateway:
            await self._add_key(gateway, client, request)
        else:
            await self._pass_on(client, request, url, None if is_tunnel else list(request.headers))

    async def as_provider(self, gateway: Gateway, stream: Stream) -> None:
        await self._add_key(gateway, *await _begin(stream))

    async def as_server(self, place: Place, stream: Stream) -> None:
        """Whatever the protocol, since a database knows nothing of proxies."""
        allowed = self._allowed()
        host = "localhost" if ("localhost", place[1]) in allowed.chosen else place[0]
        with contextlib.suppress(RefusedError):
            far, _ = await self._dialler.dial(host, place[1], allowed)
            with contextlib.closing(far):
                await splice(stream, far)

    async def _add_key(self, gateway: Gateway, client: Party, request: h11.Request) -> None:
        headers = [(n, gateway.with_key(v) if n in KEY_HEADERS else v) for n, v in request.headers]
        if request.method in (b"TRACE", b"CONNECT"):  # the first would send the key back
            return await client.answer(405, "a provider takes no such request")
        path = urlsplit(request.target.decode()) if request.target[:1] != b"/" else None
        target = _origin_form(path) if path else request.target.decode()
        for part, instead in gateway.routes.items():
            target = target.replace(part, instead, 1)
        await self._pass_on(client, request, gateway.url, headers, target)

    async def _pass_on(
        self,
        client: Party,
        request: h11.Request,
        url: SplitResult,
        headers: list[tuple[bytes, bytes]] | None,
        target: str = "",
    ) -> None:
        """With no `headers`, it is a tunnel."""
        host, port = place_of(url)
        with contextlib.ExitStack() as stack:
            try:
                far, for_proxy = await self._dialler.dial(
                    host, port, self._allowed(), is_plain=url.scheme == "http"
                )
                stack.callback(far.close)
                if url.scheme == "https":
                    await self._dialler.secure(far, host)
            except RefusedError as refusal:
                await self._note(
                    Refusal(NETWORK, redact(hosts.joined(host, port)), redact(str(refusal)))
                )
                return await client.answer(403, f"{host} is refused: {refusal}")
            except OSError as error:
                return await client.answer(502, f"{host} cannot be reached: {error or 'no answer'}")
            if headers is None:
                return await splice(await _accept_tunnel(client), far)
            authority, target = url.netloc.rpartition("@")[2], target or _origin_form(url)
            named = [(b"host", authority.encode()), *(h for h in headers if h[0] != b"host")]
            whole = target if for_proxy is None else f"http://{hosts.joined(host, port)}{target}"
            sent = h11.Request(
                method=request.method, target=whole, headers=onward(named) + (for_proxy or [])
            )
            await relay(client, sent, far)

    async def _note(self, refusal: Refusal) -> None:
        if refusal.subject not in self.refused and len(self.refused) < MAX_REFUSED:
            self.refused[refusal.subject] = refusal
            await self._on_refusal(refusal)


async def _begin(stream: Stream) -> tuple[Party, h11.Request]:
    request = await (client := Party(stream, is_server=True)).hear()
    assert isinstance(request, h11.Request)
    return client, request


async def _accept_tunnel(client: Party) -> Stream:
    while not isinstance(await client.hear(), h11.EndOfMessage):
        pass
    await client.tell(h11.Response(status_code=200, headers=[], reason=b"OK"))
    return client.tunnel()


def _origin_form(url: SplitResult) -> str:
    return (url.path or "/") + f"?{url.query}" * bool(url.query)
