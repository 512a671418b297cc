"""Finding what a brief is about, with or without the daemon."""

import contextlib
import functools
from dataclasses import dataclass
from pathlib import Path

from devplane.actors.shared.briefs.ofsession import Seen
from devplane.actors.shared.projects.repository import find_checkout
from devplane.actors.shared.records.database import Reader
from devplane.actors.shared.sessions.liveness import settle
from devplane.hookclient.record import PENDING_NAME
from devplane.schemas.errors import AmbiguousError, UserError
from devplane.schemas.layout import Layout
from devplane.schemas.observations import read_lines
from devplane.schemas.records import Sighting
from devplane.schemas.sessions import Session
from devplane.schemas.work.record import Work

MAX_CALLS, MAX_UNFILED_BYTES = 500, 2_000_000
OPEN_IN = "phase NOT IN ('done', 'cancelled') AND json_extract(record, '$.repository') = ?"


@dataclass(frozen=True)
class Subject:
    project: str
    source: Work | Session | None = None  # None is the repository as a whole

    @property
    def id(self) -> str:
        return self.source.id if self.source else ""


class Records:
    """The database, and the decisions that hooks wrote down while the daemon was away."""

    def __init__(self, reader: Reader, home: Layout) -> None:
        self.reader, self.home = reader, home

    @functools.cached_property
    def _unfiled(self) -> list[Sighting]:
        """Newest first."""
        lines, pending = list[bytes](), self.home.root / PENDING_NAME
        with contextlib.suppress(OSError), pending.open("rb") as file:
            start = file.seek(max(pending.stat().st_size - MAX_UNFILED_BYTES, 0))
            lines = file.readlines()[bool(start) :]
        return [each for each in read_lines(lines)[0][::-1] if each.session and not each.unwatched]

    def calls(self, session: str) -> list[Seen]:
        unfiled: list[Seen] = [each for each in self._unfiled if each.session == session]
        unfiled += self.reader.decisions(MAX_CALLS, "session = ?", session)
        return unfiled[:MAX_CALLS]

    def _sessions(self, prefix: str) -> dict[str, Session]:
        found = {
            each.session: Session(each.session, each.vendor, each.at, each.at, project=each.project)
            for each in self._unfiled
            if each.session.startswith(prefix)
        }
        for each in self.reader.sessions_starting(prefix):
            settle(each)
            found[each.id] = each
        return found

    def find(self, prefix: str | None, directory: Path) -> Subject:
        """With no id: the work whose worktree `directory` is in, or else its repository."""
        if not prefix:
            return self._around(directory)
        work = self.reader.work_starting(prefix)
        found: dict[str, Work | Session] = {each.id: each for each in work}
        found |= self._sessions(prefix)
        if not found:
            raise UserError(
                f"no work or session has the id {prefix!r}. `devplane work list` and `devplane ls "
                "--all` show them."
            )
        if len(found) > 1 and prefix not in found:
            raise AmbiguousError(prefix, list(found))
        source = found.get(prefix) or next(iter(found.values()))
        if isinstance(source, Session) and source.work_id:
            source = self.reader.find_work(source.work_id)
        return Subject(source.repository if isinstance(source, Work) else source.project, source)

    def _around(self, directory: Path) -> Subject:
        if (checkout := find_checkout(directory)) is None:
            raise UserError(
                f"{directory} is not in a repository. Change to one, or give the id of work or a "
                "session."
            )
        is_linked = checkout.root != checkout.owner
        listed = self.reader.work("NOT removed") if is_linked else []
        here = (each for each in listed if each.checkout.worktree == checkout.root)
        return Subject(checkout.owner, next(here, None))

    def latest(self, project: str) -> Work | Session | None:
        """The open work, or the session started by hand, that was last heard from."""
        heard: list[tuple[float, Work | Session]] = []
        for work in self.reader.work(OPEN_IN, project):
            query = "SELECT at FROM events WHERE work_id = ? ORDER BY sequence DESC LIMIT 1"
            last = self.reader.rows("work", query, work.id)
            heard.append((last[0][0] if last else work.created_at, work))
        calls: list[Seen] = [*[each for each in self._unfiled if each.project == project][:1]]
        calls += self.reader.decisions(
            1, "project = ? AND session != '' AND work_id IS NULL", project
        )
        for call in calls:
            if (session := self._sessions(call.session).get(call.session)) and not session.work_id:
                heard.append((call.at, session))
        return max(heard, key=lambda each: each[0])[1] if heard else None
