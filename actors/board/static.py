"""The page's files. They hold no data, so they need no token."""

from functools import cache
from pathlib import Path

from aiohttp import web

FOLDER = Path(__file__).with_name("page")
TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
TYPES |= {".svg": "image/svg+xml"}


@cache
def files() -> dict[str, Path]:
    """A name is looked up here and never joined to a path, so none can lead elsewhere."""
    found = (path for path in FOLDER.rglob("*") if path.suffix in TYPES)
    return {path.relative_to(FOLDER).as_posix(): path for path in found}


async def serve(request: web.Request) -> web.Response:
    path = files().get(request.match_info.get("name", "index.html"))
    if path is None:
        raise web.HTTPNotFound
    return web.Response(body=path.read_bytes(), content_type=TYPES[path.suffix], charset="utf-8")
