"""Searching the decision log."""

from dataclasses import dataclass

from devplane.actors.shared.records.database import LAST_CHARACTER, Reader
from devplane.schemas.records import Decision
from devplane.schemas.text import well_formed

SEARCHED = """subject || ' ' || tool || ' ' || coalesce(rule, '') || ' ' || reason || ' ' || project
    || ' ' || vendor || ' ' || session || ' ' || coalesce(work_id, '') || ' ' || CASE verdict
    WHEN 'deny' THEN 'denied' WHEN 'ask' THEN 'asked' WHEN 'allow' THEN 'allowed' ELSE 'no rule' END
"""


@dataclass(frozen=True)
class Search:
    project: str = ""  # a path, or a folder's name
    session: str = ""  # the start of an id
    work: str = ""  # likewise
    vendor: str = ""
    verdicts: tuple[str, ...] = ()
    since: float | None = None
    until: float | None = None
    words: tuple[str, ...] = ()  # each must occur, in any case
    data: bool = False  # only the data policy's verdicts, its routine ones included


def _literal(text: str) -> str:
    return text.replace("\\", "\\\\").replace("%", "\\%").replace("_", "\\_")


def search(reader: Reader, wanted: Search, limit: int) -> list[Decision]:
    """Newest first."""
    terms, values = ["1"], list[object]()

    def need(term: str, *given: object) -> None:
        terms.append(term)
        values.extend(well_formed(each) if isinstance(each, str) else each for each in given)

    if wanted.project.startswith("/"):
        need("project = ?", wanted.project)
    elif wanted.project:
        need("project LIKE ? ESCAPE '\\'", f"%/{_literal(wanted.project)}")
    if wanted.session:
        need("session >= ? AND session < ?", wanted.session, wanted.session + LAST_CHARACTER)
    if wanted.work:
        need("work_id = ?", reader.find_work(wanted.work).id)
    if wanted.vendor:
        need("vendor = ?", wanted.vendor)
    if wanted.verdicts:
        need(f"verdict IN ({', '.join('?' * len(wanted.verdicts))})", *wanted.verdicts)
    if wanted.since is not None:
        need("at >= ?", wanted.since)
    if wanted.until is not None:
        need("at < ?", wanted.until)
    for word in wanted.words:
        if word.isascii():
            need(f"{SEARCHED} LIKE ? ESCAPE '\\'", f"%{_literal(word)}%")
        else:  # SQLite knows the case of ASCII letters only
            reader.connection.create_function("casefold", 1, str.casefold)
            need(f"instr(casefold({SEARCHED}), ?)", word.casefold())
    if wanted.data:
        need("tool LIKE 'data:%' AND vendor = 'devplane'")
    found = reader.decisions(limit, " AND ".join(terms), *values)
    if wanted.data:
        found += reader.decisions(limit, " AND ".join(terms), *values, table="routine")
        found.sort(key=lambda each: each.at, reverse=True)
    return found[:limit]
