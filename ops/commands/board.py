"""`devplane open`."""

import html
import os
import subprocess
import sys
from collections.abc import Mapping

import click

from devplane.ops import client, home, output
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


@click.command("open")
@click.option("--print", "only_print", is_flag=True, help="Print the link instead of opening it.")
@output.json_option
def open(only_print: bool, as_json: bool) -> None:
    """Open the board in a browser, or print its link if there is none.

    The link holds the token, which lets whoever has it answer your agents. Keep it to yourself.
    """
    layout = home.prepared()
    link = board_link(layout)
    if as_json:
        output.emit({"ok": True, "url": link})
    elif only_print:
        output.say(link)
    elif launch_browser(link, layout, os.environ):
        output.say(f"Opened the board at {link.partition('#')[0]}")
        output.say(("If it did not appear, get the link with: devplane open --print", "quiet"))
    else:
        output.say("No browser was found. Open this link, and keep it to yourself:", err=True)
        output.say(link)
