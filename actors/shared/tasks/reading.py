"""The top-level boxes of a Markdown checklist."""

import re
import zlib
from collections import Counter
from dataclasses import dataclass, field
from textwrap import dedent
from typing import Literal

from msgspec.structs import replace

from devplane.hookclient.secrets import redact
from devplane.schemas.errors import UserError
from devplane.schemas.work.group import Box

MAX_BYTES, MAX_BOXES, MAX_KEY = 2_000_000, 5_000, 500
Format = Literal["plain", "Spec Kit", "numbered"]
LINE_END = re.compile(r"\r\n|\r|\n")
# Front matter and Obsidian's comments, which are no part of Markdown.
UNREAD = re.compile(r"\A---[ \t]*\n(?:(?![-*+] \[).*\n)*?---[ \t]*$|^%%(?s:.*?)%%", re.MULTILINE)
MARK = re.compile(r"\[([^\]P])\](?:\\?\*(?=\s))?(?:\s+|$)")
LETTERED = re.compile(
    r"[*_`\[]*(T-?\d+[a-z]?(?:\.\d+)?)[*_`\]]*[.:)]?[*_]*\s+(?:[-\u2013\u2014] )?"
)
NUMBERED = re.compile(r"[*_]*(\d+(?:\.\d+)+[a-z]?|\d+(?=[.)]))[.):]?[*_]*\s+")
LABELS = re.compile(r"(?:\[(?:P|US\d+)\]\s*)+")
DEPENDS = re.compile(
    r"\s*[(\[]\s*(?P<verb>depends|after|blocked by|needs|requires)\b(?P<ids>[^()\[\]\n]*)[)\]]"
    r"|(?:^|(?<=[\s*_]))depends on\b(?P<bare>[*_:\s]*(?:T?\d[\w.]*(?:[\s,&+-]|and)*)+)",
    re.IGNORECASE,
)


@dataclass
class Item:
    line: int  # from 1
    mark: str
    text: str  # its first paragraph, on one line
    details: str  # what is nested under it
    headings: list[str]
    section: int
    inner: list[tuple[str, str]] = field(default_factory=list)  # each nested box's mark and text
    id: str = ""
    box: Box = Box("")
    is_parallel: bool = False

    @property
    def is_open(self) -> bool:
        return self.mark == " "


def own_id(text: str, kinds: tuple[re.Pattern[str], ...] = (LETTERED, NUMBERED)) -> str:
    return next((found[1] for each in kinds if (found := each.match(text))), "")


def read(text: str, path: str) -> tuple[list[Item], Format]:
    items = _items(text)
    if len(items) > MAX_BOXES:
        raise UserError(f"{path} has over {MAX_BOXES:,} boxes. Split it into several files.")
    form = _format_of(items, path)
    _name(items, (LETTERED, NUMBERED) if form == "numbered" else (LETTERED,))
    return items, form


def _items(text: str) -> list[Item]:
    from markdown_it import MarkdownIt  # an idle board does without it

    text = UNREAD.sub(lambda found: "\n" * found[0].count("\n"), LINE_END.sub("\n", text))
    tokens, lines = MarkdownIt().disable("inline").parse(text), text.split("\n")
    items, headings, section, inside_until = list[Item](), dict[str, str](), 0, 0
    for token, following, content in zip(tokens, tokens[1:], [*tokens[2:], None], strict=False):
        first, last = token.map or (0, 0)
        if token.type == "heading_open" and first >= inside_until:
            headings = {tag: each for tag, each in headings.items() if tag < token.tag}
            headings[token.tag], section = " ".join(following.content.split()), section + 1
        if token.type != "list_item_open" or not content or not content.map:
            continue
        # A line of dashes under the last box of a list would make a heading of it.
        is_text = following.type in ("paragraph_open", "heading_open") and not following.markup[1:]
        if not is_text or not (mark := MARK.match(content.content)):
            continue
        words, _, rest = content.content[mark.end() :].partition("\n")
        if first < inside_until:
            items[-1].inner.append((mark[1], words))
            continue
        details = dedent("\n".join(lines[content.map[1] : last])).strip("\n")
        words = " ".join(f"{words} {rest}".split())
        items.append(
            Item(content.map[0] + 1, mark[1], words, details, [*headings.values()], section)
        )
        inside_until = last
    return items


def _format_of(items: list[Item], path: str) -> Format:
    def most_have(kind: re.Pattern[str]) -> bool:
        return 2 * sum(bool(kind.match(each.text)) for each in items) > len(items)

    if re.search(r"(^|/)(openspec|\.kiro)/", path) or most_have(NUMBERED):
        return "numbered"
    has_phases = any(re.search(r"(?i)\bphase\b", "\n".join(each.headings)) for each in items)
    is_marked = any(" [P]" in each.text for each in items) or re.search(r"(^|/)specs/", path)
    has_ids = any(LETTERED.match(each.text) for each in items)
    return "Spec Kit" if has_ids and (has_phases or is_marked) else "plain"


def _name(items: list[Item], kinds: tuple[re.Pattern[str], ...]) -> None:
    position, twins = 0, Counter[str]()
    for item in items:
        position += item.mark in " xX"
        own = own_id(item.text, kinds)
        for kind in kinds if own else ():
            item.text = item.text[found.end() :] if (found := kind.match(item.text)) else item.text
        if labels := LABELS.match(item.text):
            item.text, item.is_parallel = item.text[labels.end() :], "[P]" in labels[0]
        item.id = own or (f"T{position}" if item.mark in " xX" else "")
        key = redact(DEPENDS.sub("", item.text).strip().casefold())[:MAX_KEY]
        item.box = Box(key, twins[key], own, setting=_setting(item))
        twins[key] += 1
    for item in items:
        item.box = replace(item.box, twins=twins[item.box.text])


def _setting(item: Item) -> str:
    """Ticks and spacing are no part of it."""
    words = re.sub(r"\[.\]", "", " ".join([*item.headings[-1:], item.details])).split()
    return f"{zlib.crc32(ascii(words).encode()):08x}"
