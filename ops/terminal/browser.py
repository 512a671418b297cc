"""Opening the board in a browser, without showing the token to other users."""

import html
import subprocess
import sys
from collections.abc import Mapping

from devplane.ops.control import client
from devplane.schemas.layout import Layout

LAUNCH = "import sys, webbrowser; sys.exit(not webbrowser.open(sys.argv[1]))"
LAUNCH_SECONDS = 3
FORWARDER = """<!doctype html>
<meta charset="utf-8">
<meta http-equiv="refresh" content="0;url={link}">
<title>Devplane</title>
<a href="{link}">Open the board</a>
"""


def board_link(layout: Layout) -> str:
    """A browser never sends the fragment to a server."""
    url = client.running(layout).url
    return f"{url}/#token={layout.token.read_text().strip()}"


def launch_browser(link: str, layout: Layout, environment: Mapping[str, str]) -> bool:
    """By way of a private file, since other users can read a process's command line."""
    has_screen = any(map(environment.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
    if sys.platform != "darwin" and not has_screen:  # a text browser could not run the page
        return False
    forwarder = layout.root / "run/open.html"
    layout.write(forwarder, FORWARDER.format(link=html.escape(link)).encode())
    quiet = subprocess.DEVNULL
    launcher = subprocess.Popen(
        [sys.executable, "-I", "-c", LAUNCH, forwarder.as_uri()],
        env={name: value for name, value in environment.items() if name != "TERM"},
        stdin=quiet,
        stdout=quiet,
        stderr=quiet,
        start_new_session=True,
    )
    try:
        return launcher.wait(LAUNCH_SECONDS) == 0
    except subprocess.TimeoutExpired:  # some browsers return only when they are closed
        return True
