"""Git's patch, as files and numbered lines."""

import codecs
import re
from dataclasses import dataclass, field
from typing import Any

from devplane.schemas.work.checks import Flag

MAX_FILES, MAX_LINES, MAX_LINE = 1_000, 20_000, 2_000
HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")
MODES = {"100644": "a file", "100755": "an executable", "120000": "a link", "160000": "a submodule"}

# Its mark ("+", "-", " ", "@" for a hunk, "\\" for git's remark), old and new number, and text.
Line = tuple[str, int | None, int | None, str]


@dataclass
class File:
    path: str
    old_path: str | None = None
    status: str = "modified"
    flags: list[str] = field(default_factory=list)
    note: str = ""
    added: int = 0
    removed: int = 0
    lines: list[Line] = field(default_factory=list)
    lines_left_out: int = 0


def parse(patch: str, flags: list[Flag]) -> dict[str, Any]:
    """Every line of content starts with a mark, so none can pass for the start of a file."""
    sections, room, files = f"\n{patch}".split("\ndiff --git ")[1:], MAX_LINES, []
    for section in sections[:MAX_FILES]:
        header, separator, hunks = section.partition("\n@@ ")
        file = _described(header.split("\n"))
        file.flags = [each.kind for each in flags if each.path in (file.path, file.old_path)]
        if separator:
            _add_lines(file, f"@@ {hunks}".split("\n"), room)
        room -= len(file.lines)
        files.append(file)
    files.sort(key=lambda each: not each.flags)
    return {"files": list(map(vars, files)), "files_left_out": len(sections) - len(files)}


def _unquoted(name: str) -> str:
    if not name.startswith('"'):
        return name
    escaped = codecs.decode(name[1:-1].encode(), "unicode_escape")
    return escaped.encode("latin-1").decode("utf-8", "replace")


def _described(header: list[str]) -> File:
    # Unless it was renamed, the first line is the same name twice.
    names = header[0]
    is_twice = not any(line.startswith("rename to ") for line in header[1:])
    file = File(_unquoted(names[len(names) // 2 + 1 :])[2:] if is_twice else "")
    for line in header[1:]:
        mode = MODES.get(line[-6:], "")
        if line.startswith("rename from "):
            file.old_path = _unquoted(line.removeprefix("rename from "))
        elif line.startswith("rename to "):
            file.path, file.status = _unquoted(line.removeprefix("rename to ")), "renamed"
        elif line.startswith("new file mode "):
            file.status, file.note = "added", "" if mode == "a file" else mode
        elif line.startswith("deleted file mode "):
            file.status = "deleted"
        elif line.startswith("new mode "):
            file.note = "now executable" if mode == "an executable" else "no longer executable"
        elif line.startswith("Binary files "):
            file.note = ", ".join(filter(None, [file.note, "binary"]))
    return file


def _add_lines(file: File, lines: list[str], room: int) -> None:
    old = new = 0
    for line in lines:
        mark, text = line[:1] or " ", line[1:]
        if hunk := HUNK.match(line):
            old, new, text = int(hunk[1]), int(hunk[2]), line
        in_old, in_new = mark in "- ", mark in "+ "
        if len(text) > MAX_LINE:
            text = f"{text[:MAX_LINE]} [… and {len(text) - MAX_LINE:,} more characters]"
        if len(file.lines) < room:
            file.lines.append((mark, old if in_old else None, new if in_new else None, text))
        else:
            file.lines_left_out += 1
        old, new = old + in_old, new + in_new
        file.added += mark == "+"
        file.removed += mark == "-"
