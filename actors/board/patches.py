"""Git's patch, as files and numbered lines."""

import codecs
import re
from dataclasses import dataclass, field
from typing import Any

from devplane.actors.shared.flags.weakening import RUNNER_FILE, is_test
from devplane.actors.shared.system.stamps import digest
from devplane.schemas.work.checks import Flag

MAX_FILES, MAX_LINES, MAX_LINE = 1_000, 20_000, 2_000
LARGE_LINES, LARGE_CHARACTERS = 1_000, 200_000
GENERATED = re.compile(
    r"(^|/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum|[^/]+\.lock)$"
    r"|\.(min\.(js|css)|(js|css)\.map|pb\.(go|cc|h)|g\.dart)$|_pb2(_grpc)?\.pyi?$"
)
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
    fingerprint: str = ""  # differs whenever its change does
    is_check: bool = False
    folded: str = ""  # why it is not worth showing unasked: "large" or "generated"


def parse(patch: str, flags: list[Flag]) -> dict[str, Any]:
    """Every line of content starts with a mark, so none can pass for the start of a file."""
    sections, room = f"\n{patch}".split("\ndiff --git ")[1:], MAX_LINES
    found = [_classified(section, flags) for section in sections]
    found.sort(key=lambda each: (not each[0].flags, not each[0].is_check, bool(each[0].folded)))
    del found[MAX_FILES:]
    # What is folded takes only the room that is left, so it never hides another file.
    for file, lines in sorted(found, key=lambda each: bool(each[0].folded)):
        _add_lines(file, lines, room)
        room -= len(file.lines)
    files = [vars(file) for file, _ in found]
    return {"files": files, "files_left_out": len(sections) - len(files)}


def _classified(section: str, flags: list[Flag]) -> tuple[File, list[str]]:
    header, separator, hunks = section.partition("\n@@ ")
    file, lines = _described(header.split("\n")), f"@@ {hunks}".split("\n") if separator else []
    paths = list(filter(None, (file.path, file.old_path)))
    file.fingerprint = digest(header)[:20]  # the header names both blobs and modes
    file.flags = [each.kind for each in flags if each.path in paths]
    file.is_check = any(is_test(path) or RUNNER_FILE.search(path) for path in paths)
    if GENERATED.search(file.path) and not (file.flags or file.is_check):
        file.folded = "generated"
    elif len(lines) > LARGE_LINES or len(hunks) > LARGE_CHARACTERS:
        file.folded = "large"
    return file, lines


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
