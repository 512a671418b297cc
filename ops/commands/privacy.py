"""`devplane privacy`."""

import os
import sys
from dataclasses import replace

import click
from msgspec import to_builtins

from devplane.actors.shared.records.database import reading
from devplane.ops import home, output
from devplane.ops.setup import belongings
from devplane.ops.setup.scanning import MAX_FILE_BYTES, Finding, Scan

NOTES = [
    "With [transcripts] keep = false, no prompt or reply is stored. Titles, plans and findings are "
    "work records, and stay.",
    "Nothing is encrypted. Secret-shaped values are redacted before they are stored, by rules that "
    "can miss one.",
]


@click.group()
def privacy() -> None:
    """Show what Devplane stores, and look for secrets."""


def _size(count: float) -> str:
    for unit in ("B", "kB", "MB"):
        if count < 1000:
            return f"{count:.0f} {unit}"
        count /= 1000
    return f"{count:.1f} GB"


@privacy.command()
@output.json_option
def audit(as_json: bool) -> None:
    """List every store, with its size, its contents, its retention and whether it is committed."""
    layout = home.layout()
    with reading(layout.database) as reader:
        found = belongings.inventory(layout, reader.work())
    others = belongings.unknown(layout)
    yours = [str(path) for path in others if path in (layout.machine_policy, layout.agents)]
    unknown = [str(path) for path in others if str(path) not in yours]
    if as_json:
        return output.emit(
            {
                "stores": list(map(to_builtins, found)),
                "yours": yours,
                "unknown": unknown,
                "notes": NOTES,
            }
        )
    for store in found:
        facts = f"{_size(store.bytes)}, {'committed' if store.committed else 'not committed'}"
        output.say((store.name, "bold"), facts)
        rows: list[list[output.Cell]] = [
            [("where", "quiet"), ", ".join(store.paths[:5]) or "none now"]
        ]
        output.table(
            [*rows, [("holds", "quiet"), store.holds], [("kept", "quiet"), store.retention]],
            indent="  ",
        )
    output.say()
    for title, paths in (("Yours, and only read:", yours), ("Not written by Devplane:", unknown)):
        if paths:
            output.say(title, ", ".join(paths))
    for note in NOTES:
        output.say(note)


@privacy.command()
@click.argument(
    "paths",
    nargs=-1,
    metavar="[PATH]...",
    type=click.Path(exists=True),
    help="Files or folders, if not the current folder.",
)
@output.json_option
def scan(paths: tuple[str, ...], as_json: bool) -> None:
    """Report each secret in these files or folders by its rule and place, never its value.

    Credential files are named, and not read. Exits 1 for any finding that git does not ignore.
    """
    findings, read, skipped = list[Finding](), 0, list[str]()
    for path in dict.fromkeys(paths or ["."]):
        if sys.stderr.isatty():
            output.say((f"Reading {os.path.abspath(path)}…", "quiet"), err=True)
        look = Scan(os.path.realpath(path))
        found = list(look.findings())
        # One folder's findings are named from within it, and all others as they were given.
        top = path if paths[1:] else ""
        named = {
            name: path if look.name else os.path.join(top, name)
            for name in [*(each.path for each in found), *look.skipped]
        }
        findings += [replace(each, path=named[each.path]) for each in found]
        read, skipped = read + look.read, skipped + [named[name] for name in look.skipped]
    findings.sort(key=lambda each: (each.path, each.line or 0))
    exposed = sum(not each.ignored for each in findings)
    if as_json:
        output.emit(
            {
                "ok": not exposed,
                "findings": list(map(to_builtins, findings)),
                "read": read,
                "skipped": skipped,
            }
        )
    else:
        rows: list[list[output.Cell]] = [
            [
                (each.rule, "quiet" if each.ignored else "bad"),
                each.path + f":{each.line}" * bool(each.line),
                (
                    ", ".join(
                        ["quarantined"] * each.quarantined + ["ignored by git"] * each.ignored
                    ),
                    "quiet",
                ),
            ]
            for each in findings
        ]
        if rows:
            output.table(rows)
        more = f", and {len(findings) - exposed} that git ignores" * (len(findings) > exposed)
        output.say(
            f"{output.count(exposed, 'finding')} in {output.count(read, 'file')} read{more}."
        )
        if skipped:
            output.warn(
                f"not read, being unreadable or over {MAX_FILE_BYTES:,} bytes: "
                f"{', '.join(skipped[:20])}"
            )
    sys.exit(1 if exposed else 0)
