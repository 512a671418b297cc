"""The report on one screen."""

import sys
import textwrap

import click

from devplane.actors.shared.report import outline
from devplane.actors.shared.report.outline import Entry, Section
from devplane.actors.shared.report.totals import View
from devplane.actors.shared.system.text import harmless
from devplane.ops import output

UNSEEN_SCREEN = 120, 40  # for a pipe
MOST_OF_A_CUT_LIST = 10
LEAST_COLUMNS, LEAST_LINES, MAX_LABEL, DETAIL_LINES = 60, 20, 14, 2


def show(report: View, is_whole: bool) -> None:
    columns, lines = output.screen() if sys.stdout.isatty() else UNSEEN_SCREEN
    room = None if is_whole else max(lines, LEAST_LINES) - 1  # the prompt takes one
    for line in lines_of(report, max(columns, LEAST_COLUMNS), room):
        click.echo(line)


def lines_of(report: View, columns: int, room: int | None) -> list[str]:
    sections = outline.sections(report, is_whole=room is None)
    blocks = [_blocks(each, columns, room is None) for each in sections]
    head = [
        output.styled(each, "bold") for each in textwrap.wrap(outline.headline(report), columns)
    ]
    counts = list(map(len, blocks))
    is_airy = room is None or len(head) + _height(blocks, counts) + len(blocks) <= room
    if room is not None and len(head) + _height(blocks, counts) > room:
        counts = _fitted(sections, blocks, room - len(head) - 1)
    lines = head
    for section, some, count in zip(sections, blocks, counts, strict=True):
        more = f" ({len(some) - count:,} more)" * (count < len(some))
        lines += [""] * is_airy + [output.styled(section.title, "bold") + more]
        lines += [line for block in some[:count] for line in block]
    is_cut = counts != list(map(len, blocks))
    return lines + [output.styled("All of it: devplane report --all", "quiet")] * is_cut


def _height(blocks: list[list[list[str]]], counts: list[int]) -> int:
    return sum(1 + sum(map(len, some[:count])) for some, count in zip(blocks, counts, strict=True))


def _fitted(sections: list[Section], blocks: list[list[list[str]]], room: int) -> list[int]:
    """Each section gets its least, then the first all that fits, and the others take turns."""
    counts = [0] * len(blocks)

    def grow(at: int) -> bool:
        if counts[at] == len(blocks[at]):
            return False
        fits = _height(blocks, counts) + len(blocks[at][counts[at]]) <= room
        counts[at] += fits
        return fits

    for at, section in enumerate(sections):
        for _ in range(section.least):
            grow(at)
    while sections[0].title == outline.NEEDS and grow(0):
        pass
    while sum(grow(at) for at, count in enumerate(counts) if count < MOST_OF_A_CUT_LIST):
        pass
    return counts


def _blocks(section: Section, columns: int, is_whole: bool) -> list[list[str]]:
    width = min(max(len(each.label) for each in section.entries), MAX_LABEL)
    return [_block(each, width, columns, is_whole) for each in section.entries]


def _block(entry: Entry, width: int, columns: int, is_whole: bool) -> list[str]:
    """An agent's text is on one line or behind a bar, so it cannot pass for a command."""
    label = _one_line(entry.label).ljust(width) + "  " * bool(width)
    text, room = _one_line(entry.text), max(columns - 2 - len(label), 10)
    text = text if is_whole or len(text) <= room else f"{text[: room - 1]}…"
    lines = [f"  {output.styled(label, entry.tone)}{text}"]
    detail, most = _one_line(entry.detail), None if is_whole else DETAIL_LINES
    wrapped = textwrap.wrap(
        detail, columns - 6, max_lines=most, placeholder=" …", break_on_hyphens=False
    )
    lines += [output.styled(f"    │ {each}", "quiet") for each in wrapped]
    lines += [output.styled(f"    {_one_line(entry.then)}", "warn")] * bool(entry.then)
    commands = [output.styled(_one_line(each), "bold") for each in entry.commands]
    if sum(map(len, entry.commands)) + len("    → , then ") > columns:
        return lines + [f"    → {each}" for each in commands]
    return lines + [f"    → {', then '.join(commands)}"] * bool(commands)


def _one_line(text: str) -> str:
    return harmless(text.strip()).replace("\n", " ⏎ ")
