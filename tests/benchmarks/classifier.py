"""The secret classifier's misses, false alarms and speed, as docs/privacy.md gives them.

    .venv/bin/python tests/benchmarks/classifier.py [--leaky CLONE] [--show] [FOLDER ...]

CLONE is a checkout of github.com/Plazmaz/leaky-repo. Each FOLDER is published code, so whatever is
found in it counts as a false alarm.
"""

import argparse
import csv
import sys
import time
import timeit
from pathlib import Path

from devplane.hookclient.secrets import find
from devplane.ops.setup.scanning import Scan

SUFFIXES = (".py", ".js", ".md", ".json")
SKIPPED = {"site-packages", "test"}  # the standard library's own, which hold keys on purpose
ORDINARY = "git status --short && npm test 2>&1 | tail -20"
REPEATED = [
    *("token=", "sk-", "://a:", "://a:b/", "Bearer ", " -p", 'key"', "eyJ.", "password=a"),
    *("$6$", "login('a','", "\npassword = a", "?sig=", "kinit <<<", "echo a|"),
    *("PASSWORD='a b' ", 'secret="a ', "eval \"'"),
    *("password='a&", "cookie:a=b;", "cookie:", "<password>", "-----BEGIN PRIVATE KEY-----\n"),
]


def misses(clone, show):
    lines = (clone / ".leaky-meta/secrets.csv").read_text().splitlines()
    rows = csv.reader(line for line in lines if line.strip() and not line.startswith("#"))
    risky = [path for path, risks, _ in rows if int(risks)]
    found = {each.path for each in Scan(str(clone.resolve())).findings()}
    missed = [path for path in risky if path not in found]
    print(f"{clone}: {len(risky) - len(missed)} of {len(risky)} risky files found")
    for path in missed if show else ():
        print("   missed", path)


def false_alarms(folder, show):
    lines = size = seconds = 0
    alarms = []
    for path in sorted(folder.rglob("*")):
        if path.suffix in SUFFIXES and path.is_file():
            if SKIPPED.isdisjoint(path.relative_to(folder).parts[:1]):
                text, began = path.read_text(errors="replace"), time.process_time()
                spans = find(text)
                seconds += time.process_time() - began
                lines, size = lines + text.count("\n"), size + len(text)
                alarms += [text[max(start - 40, 0) : end + 3][:120] for start, end, _ in spans]
    if not size:
        sys.exit(f"{folder} holds no file that ends in {', '.join(SUFFIXES)}. Name another folder.")
    rate = size / seconds / 1e6
    print(f"{folder}: {len(alarms)} false alarms in {lines:,} lines, {rate:.0f} MB/s")
    for alarm in alarms if show else ():
        print("  ", repr(alarm))


def seconds_for(text, number=1):
    return (
        min(timeit.repeat(lambda: find(text), timer=time.process_time, number=number, repeat=3))
        / number
    )


def speed():
    print(f"an ordinary command: {seconds_for(ORDINARY, 2_000) * 1e6:.1f} µs")
    growth = {}
    for unit in REPEATED:
        small, large = (unit * (size // len(unit)) + "@</" for size in (30_000, 300_000))
        growth[unit] = seconds_for(large) / seconds_for(small)
    worst = max(growth, key=growth.get)
    print(f"ten times the text: at worst {growth[worst]:.1f} times the time, for {worst!r}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    parser.add_argument("--leaky", type=Path, metavar="CLONE")
    parser.add_argument("--show", action="store_true", help="list each miss and false alarm")
    options = parser.parse_args()
    if options.leaky:
        misses(options.leaky, options.show)
    for folder in options.folders:
        false_alarms(folder, options.show)
    speed()


if __name__ == "__main__":
    main()
