"""The JUnit files that `gates.report` names."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from devplane.actors.shared.checks.hearing.streams import Result
from devplane.actors.shared.system.stamps import stamp

MAX_BYTES = 100_000_000


def reports(tree: Path, pattern: str) -> dict[Path, int]:
    """Each with its stamp, since only one that the gate writes says anything about this run."""
    found = (each for each in tree.glob(pattern) if each.resolve().is_relative_to(tree.resolve()))
    return {each: stamp(str(each)) for each in found if each.is_file()}


def read(path: Path) -> Iterator[Result]:
    with contextlib.suppress(OSError, ValueError, LookupError, ElementTree.ParseError):
        if path.stat().st_size > MAX_BYTES:
            return
        for case in ElementTree.parse(path).iter("testcase"):
            marks = {each.tag for each in case}
            word = "failed" if marks & {"failure", "error"} else "passed"
            parts = dict.fromkeys([case.get("classname"), case.get("name")])  # jest's are alike
            name = "::".join(filter(None, parts))
            yield "skipped" if "skipped" in marks else word, name
