"""Writing to the terminal. Text from agents is made harmless here, before it is styled."""

import codecs
import functools
import io
import json
import os
import sys
import time
from collections.abc import Iterator, Sequence

import click

from devplane.actors.shared.system.text import harmless
from devplane.schemas.errors import UserError

COLOURS = {"good": "green", "warn": "yellow", "bad": "red", "accent": "cyan"}
VERDICT_TONES = {"deny": "bad", "ask": "warn", "allow": "good", "none": "quiet"}
STAND_INS = {"…": "...", "→": "->", "│": "|", "⏎": "/", "·": "-"}
Cell = str | tuple[str, str]  # text, or text and tone

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON for scripts.")
yes_option = click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")


def tolerate_any_encoding() -> None:
    """What the terminal's encoding lacks is spelled in ASCII, rather than ending the command."""
    codecs.register_error("devplane", _spelled)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper) and not stream.encoding.lower().startswith("utf"):
            stream.reconfigure(errors="devplane")


def _spelled(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    lacking = error.object[error.start : error.end]
    return "".join(STAND_INS.get(char) or ascii(char)[1:-1] for char in lacking), error.end


def styled(text: str, tone: str = "plain") -> str:
    text = harmless(text)
    if tone == "plain" or os.environ.get("NO_COLOR"):
        return text
    return _template(tone).format(text)


@functools.cache
def _template(tone: str) -> str:
    return click.style(
        "{}", fg=COLOURS.get(tone), dim=tone == "quiet" or None, bold=tone == "bold" or None
    )


def _parts(cell: Cell) -> tuple[str, str]:
    return (cell, "plain") if isinstance(cell, str) else cell


def say(*cells: Cell, err: bool = False) -> None:
    click.echo(" ".join(styled(*_parts(cell)) for cell in cells), err=err)


def heading(text: str) -> None:
    say()
    say((text, "bold"))


def warn(text: str) -> None:
    say(("warning:", "warn"), text, err=True)


def error(text: str) -> None:
    say(("error:", "bad"), text, err=True)


def emit(value: object) -> None:
    click.echo(json.dumps(value, indent=2))


def table(
    rows: Sequence[Sequence[Cell]], header: Sequence[str] = (), indent: str = "", clip: bool = False
) -> None:
    if lines := list(table_lines(rows, header, indent, clip)):
        click.echo("\n".join(lines))


def table_lines(
    rows: Sequence[Sequence[Cell]], header: Sequence[str] = (), indent: str = "", clip: bool = False
) -> Iterator[str]:
    """Aligned columns. With `clip`, a terminal's width cuts the last column short."""
    lines = [[(title, "quiet") for title in header]] if header else []
    lines += [
        [(harmless(text).replace("\n", " ⏎ "), tone) for text, tone in map(_parts, row)]
        for row in rows
    ]
    widths = [max(len(text) for text, _ in column) for column in zip(*lines, strict=True)]
    clip = clip and sys.stdout.isatty()
    room = (screen().columns if clip else 0) - sum(widths[:-1]) - 2 * len(widths) - len(indent)
    for *leading, (last, last_tone) in lines:
        if clip and len(last) > max(room, 30):
            last = last[: max(room, 30) - 1] + "…"
        cells = [
            styled(text.ljust(width), tone)
            for (text, tone), width in zip(leading, widths, strict=False)
        ]
        yield (indent + "  ".join([*cells, styled(last, last_tone) if last else ""])).rstrip()


def screen() -> os.terminal_size:
    import shutil  # which loads three compressors, and every command loads this file

    return shutil.get_terminal_size()


def goes_to(file: os.PathLike[str]) -> bool:
    """Whether standard output is redirected into this file."""
    try:
        return os.path.samestat(os.fstat(sys.stdout.fileno()), os.stat(file))
    except (OSError, ValueError):
        return False


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def clock(moment: float) -> str:
    today = time.localtime(moment)[:3] == time.localtime()[:3]
    return time.strftime("%H:%M:%S" if today else "%b %d %H:%M", time.localtime(moment))


def planning_notice(root: str) -> str:
    import shlex  # seldom needed, and every command loads this file

    return f"Agents in {root} may only look, until: devplane plan end {shlex.quote(root)}"


def confirm(question: str, yes: bool) -> None:
    """Call it whether or not there is a terminal: a script's silence is no consent."""
    if yes:
        return
    if not (sys.stdin and sys.stdin.isatty()):
        raise UserError("nothing was changed, since there is no terminal to confirm in. Add --yes.")
    if not click.confirm(question, err=True):
        raise UserError("nothing was changed. Run it again and answer y to go ahead.")


def interruption_notice(pieces: int) -> str:
    was = "piece of work was" if pieces == 1 else "pieces of work were"
    return f"{pieces} {was} interrupted. To go on: devplane work resume --all" if pieces else ""
