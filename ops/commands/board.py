"""`devplane open`."""

import os

import click

from devplane.ops import home, output
from devplane.ops.terminal.browser import (
    board_link,
    launch_browser,
)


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
