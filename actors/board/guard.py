"""What every request passes first: its Host, its Origin and its token."""

import hmac

from aiohttp import web
from aiohttp.typedefs import Handler

from devplane.actors.board.incoming import MAX_BODY, RefusedError
from devplane.schemas.errors import UserError

# Any other route, and any path that matches none, needs the token.
OPEN_ROUTES = ("/", "/page/{name}", "/healthz")
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
EXPLANATIONS = {
    404: "there is no such route. docs/board.md lists them all.",
    405: "this route does not take that method. docs/board.md lists them all.",
    413: f"a request's body holds at most {MAX_BODY:,} bytes",
}


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


def _error(status: int, text: str, headers: dict[str, str] | None = None) -> web.Response:
    return web.json_response({"error": text}, status=status, headers=headers)


class Guard:
    def __init__(self, port: int, token: bytes) -> None:
        self._port, self._token = port, token
        self._hosts = (f"127.0.0.1:{port}", f"localhost:{port}")
        self._origins = [f"http://{host}" for host in self._hosts]

    @web.middleware
    async def check(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        # A web page can reach loopback under a name of its own.
        origins = request.headers.getall("Origin", [])
        if request.headers.get("Host") not in self._hosts or not {*origins} <= {*self._origins}:
            return _error(403, f"only {self._origins[0]} is served")
        resource = request.match_info.route.resource
        if not (resource and resource.canonical in OPEN_ROUTES) and not self._has_token(request):
            text = "send the token from Devplane's state folder as a bearer token"
            return _error(401, text, {"WWW-Authenticate": "Bearer"})
        try:
            return await handler(request)
        except RefusedError as error:
            return _error(error.status, str(error))
        except UserError as error:
            return _error(503, str(error))
        except web.HTTPClientError as error:
            return _error(error.status, EXPLANATIONS.get(error.status, error.reason))

    def _has_token(self, request: web.Request) -> bool:
        given = request.headers.get("Authorization", "").encode("utf-8", "replace")
        return hmac.compare_digest(given, b"Bearer " + self._token)

    async def health(self, request: web.Request) -> web.Response:
        """The proof lets a page keep its token from whoever took the port while we were away."""
        answer: dict[str, object] = {"ok": True, "service": "devplane"}
        if challenge := request.query.get("challenge"):
            message = f"board {self._port} {challenge}".encode("utf-8", "replace")
            answer["proof"] = hmac.new(self._token, message, "sha256").hexdigest()
        return web.json_response(answer)
