"""A checkout that holds exactly a commit, the included files, and what setup made of the two.

It is used again, so a record of every file in it is taken after setup. Before each gate, whatever
differs from that record is undone; and where that cannot be done, the checkout is made anew.
"""

import contextlib
import os
import pickle
import re
import shutil
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from devplane.actors.shared.checks import gitfolder, judge
from devplane.actors.shared.checks.setupinputs import Inputs, Watch, folders_of
from devplane.actors.shared.environment import copying, includes
from devplane.actors.shared.environment.variables import Surroundings
from devplane.actors.shared.git import filters
from devplane.actors.shared.git.run import Git, faithful, terminated
from devplane.actors.shared.git.trees import GITLINK, SYMLINK
from devplane.actors.shared.system import folders
from devplane.actors.shared.system.stamps import digest
from devplane.hookclient.engine.paths import inside
from devplane.schemas.messages import CheckCommit

RECORD_FORMAT = 1
MAX_AGE_SECONDS = 86_400  # what setup takes from the network, or from outside the checkout, drifts
# Caches that compare themselves with their sources. Python's goes only by whole seconds and size,
# which is enough for packages but not for the project's own files.
SELF_CHECKING = re.compile(
    r"/target/([^/]+/)?(debug|release)/(deps|build|incremental|\.fingerprint)$"
    r"|/site-packages/(.*/)?__pycache__$"
)


@dataclass
class Record:
    key: str  # of all that it was made from, but the commit
    made_at: float
    commit: str
    entries: dict[str, str]  # of that commit
    stamps: folders.Stamps
    rewritten: set[str] = field(default_factory=set)  # tracked files that setup changed
    inputs: Inputs | None = None  # None if there is no setup
    borrowed: list[str] = field(default_factory=list)  # see `turn_links_inward`
    borrowed_fingerprint: str = ""
    was_confined: bool = False
    work: str = ""  # the work and ports that alone may use it, if setup knew of them


class FreshCheckout:
    def __init__(self, folder: Path, room: Path, request: CheckCommit) -> None:
        gate = request.gate
        self.folder, self.request, self.room = folder, request, room
        # Not the repository's own name, under which docker compose would act on the person's.
        self.name = f"{Path(gate.repository).name[:60]}-{folder.name[-6:]}"
        self.tree, self.index = self.room / self.name, folder.resolve() / "index"
        self.owner = Git(gate.repository, gate.environment)
        self.surroundings = Surroundings(
            gate.environment, gate.repository, str(self.tree), self.room / "env", gate.directory
        )
        self.record: Record | None = None
        self._watch: Watch | None = None

    @cached_property
    def _places(self) -> list[Path]:
        said = self.owner(
            "rev-parse", "--path-format=absolute", "--git-common-dir", "--git-path", "hooks"
        )
        return [Path(each) for each in said.split("\n")]

    @property
    def hooks(self) -> Path:
        """The person's own, wherever their settings keep them."""
        return self._places[1]

    @cached_property
    def _programs(self) -> dict[str, str]:
        return filters.from_own_checkout(self.owner) if self.request.is_confined else {}

    def git(self, tree: Path | None = None, index: Path | None = None) -> Git:
        """With the repository's own folder, which has its filters' settings, keys and stores."""
        place = {"GIT_DIR": str(self._places[0]), "GIT_WORK_TREE": str(tree or self.tree)}
        place |= {"GIT_INDEX_FILE": str(index or self.index)}
        place |= faithful(self.tree / ".git/config", self._programs)
        return Git(tree or self.tree, self.owner.environment, place)

    @cached_property
    def _included(self) -> list[str]:
        return includes.chosen(self.owner, self.request.include)

    @cached_property
    def key(self) -> str:
        given, python = self.owner.environment, self.surroundings.python
        return digest(
            RECORD_FORMAT,
            self.request.setup,
            judge.of_environment(given) if self.request.setup else given.get("PATH"),
            python and python.fingerprint(),
            includes.fingerprint(self.request.gate.repository, self._included),
        )

    @property
    def _work(self) -> str:
        gate = self.request.gate
        return f"{gate.work_id} {gate.environment.get('DEVPLANE_PORT_BASE')}"

    def reuse(self, commit: str) -> bool:
        """Bring it to the commit without running setup, if that gives what setup would."""
        record = self.record or self._load()
        if (
            record is None
            or record.key != self.key
            or record.work not in ("", self._work)
            or not 0 <= time.time() - record.made_at < MAX_AGE_SECONDS
            or record.borrowed_fingerprint != self._fingerprint(record.borrowed)
        ):
            return False
        entries = record.entries if commit == record.commit else self.owner.entries(commit)
        if commit != record.commit and not self._can_follow(record, entries):
            return False
        try:
            spoiled = self._undo(record)
            if spoiled is not None:
                self._switch(record, commit, entries, spoiled)
        except PermissionError:  # a gate locked a folder
            return False
        return spoiled is not None

    def was_set_up_in_sandbox(self) -> bool:
        """For this work, which has therefore changed what setup reads."""
        record = self._load()
        return bool(record and record.was_confined and record.work == self._work)

    def _fingerprint(self, paths: list[str]) -> str:
        return includes.fingerprint(self.request.gate.repository, paths)

    def _can_follow(self, record: Record, entries: dict[str, str]) -> bool:
        before, inputs = record.entries, record.inputs
        if inputs and (inputs.everything or inputs.are_changed(before, entries)):
            return False
        had = {*before, *folders_of(before)}
        for path in {*entries, *folders_of(entries)} - had:
            if f"{self.name}/{path}" in record.stamps:  # setup made it, or it is included
                return False
        for path in (each for each in {*before, *entries} if before.get(each) != entries.get(each)):
            kinds = before.get(path, ""), entries.get(path, "")
            if (
                path in record.rewritten
                or path.endswith(".gitattributes")
                or (path in had and path not in before)  # a file takes a folder's place
                or any(each.startswith((GITLINK, SYMLINK)) for each in kinds)
            ):
                return False
        return True

    def _look(self) -> folders.Stamps:
        return folders.stamps(str(self.room), SELF_CHECKING.search)

    def _undo(self, record: Record) -> list[str] | None:
        """Removes what a gate added. Returns the tracked files to write again, or None if it
        spoiled something that only setup can make."""
        now, spoiled, caches, prefix = self._look(), [], set(), f"{self.name}/"
        for key in [key for key, stamp in record.stamps.items() if now.get(key) != stamp]:
            path = key.removeprefix(prefix)
            if path in record.entries and path not in record.rewritten and record.stamps[key] >= 0:
                spoiled.append(path)
            elif cache := includes.cache_around(path, self._included):
                caches.add(cache)
            elif not gitfolder.is_renewed(path):
                return None
        added = [
            key
            for key in now.keys() - record.stamps.keys()
            if not gitfolder.is_renewed(key.removeprefix(prefix))
        ]
        self._clear(added, now)
        for cache in caches:
            self._include_again(record, cache)
        return spoiled

    def _include_again(self, record: Record, path: str) -> None:
        """Tools write to their caches in node_modules, which is no reason to copy all of it."""
        self._forget()
        key, repository = f"{self.name}/{path}", self.request.gate.repository
        folders.remove_within(self.tree, path)
        record.stamps = {k: v for k, v in record.stamps.items() if not inside(k, key)}
        if os.path.isdir(f"{repository}/{path}") and copying.bring(
            [path], repository, str(self.tree)
        ):
            found = folders.stamps(f"{self.room}/{key}")
            record.stamps |= {f"{key}/{inner}": stamp for inner, stamp in found.items()}
            record.stamps[key] = folders.stamp_at(f"{self.room}/{key}") or 0

    def _clear(self, keys: list[str], stamps: folders.Stamps) -> None:
        """A folder goes once it is empty, which one that holds a compiler's cache is not."""
        for key in sorted(keys, reverse=True):
            if stamps[key] >= 0:
                folders.remove_within(self.room, key)
            else:
                with contextlib.suppress(OSError):
                    os.chmod(self.room / key, 0o700)
                    os.rmdir(self.room / key)

    def _switch(
        self, record: Record, commit: str, entries: dict[str, str], spoiled: list[str]
    ) -> None:
        before = record.entries
        stale = {*spoiled, *(p for p in {*before, *entries} if before.get(p) != entries.get(p))}
        if stale:
            self._forget()
            for path in stale:
                folders.remove_within(self.tree, path)
            for path in sorted(folders_of(before) - folders_of(entries), reverse=True):
                with contextlib.suppress(OSError):
                    os.rmdir(self.tree / path)
            git, wanted = self.git(), terminated(stale & entries.keys())
            git("read-tree", "--reset", commit)
            git("checkout-index", "--force", "--index", "-z", "--stdin", stdin=wanted)
            for path in stale.union(*map(folders.parents, stale)):
                record.stamps.pop(key := f"{self.name}/{path}", None)
                if (stamp := folders.stamp_at(f"{self.room}/{key}")) is not None:
                    record.stamps[key] = stamp
        has_moved, record.commit, record.entries = record.commit != commit, commit, entries
        self._point(commit)
        self.record = record
        if has_moved or not (self.folder / "record").exists():
            self._save(record)

    def _point(self, commit: str) -> None:
        gitfolder.point(self.owner, self.tree / ".git", self.request.branch, commit, self.index)

    def begin_anew(self, commit: str) -> None:
        """Leaves it ready for setup. `settle` must follow."""
        self._forget()
        key, gate = self.key, self.request.gate  # before the copy, so that a later edit shows
        self._empty(keeps_caches=not self.request.is_confined)
        self.room.parent.mkdir(mode=0o700, exist_ok=True)
        self.tree.mkdir(parents=True, exist_ok=True)
        self.index.unlink(missing_ok=True)
        gitfolder.make(self.owner, self._places[0], self.tree / ".git")
        git, entries = self.git(), self.owner.entries(commit)
        git("read-tree", "--reset", "-u", commit)
        self._point(commit)
        # A sandboxed agent's own submodules are not for git on the host to read.
        sources = [gate.repository, *[gate.directory] * (not self.request.is_confined)]
        gitfolder.fill_submodules(self.tree, entries, list(map(Path, sources)), gate.environment)
        if copied := set(copying.bring(self._included, gate.repository, str(self.tree))):
            # The person still has what the commit deletes, and it must not come back that way.
            for path in self.owner.entries(self.request.base).keys() - entries.keys():
                if folders.is_within(path, copied):
                    folders.remove_within(self.tree, path)
        if self.request.setup:
            history = [".git/index", f".git/{gitfolder.BRANCH.format(self.request.branch)}"]
            self._watch = Watch(self.tree, entries, history)
        stamps = {path: folders.stamp_at(f"{self.tree}/{path}") or 0 for path in entries}
        self._draft = Record(key, time.time(), commit, entries, stamps)
        self._turn_venvs(entries)
        self._turn_links(
            [path for path, entry in entries.items() if entry.startswith(SYMLINK)], False
        )

    def _turn_venvs(self, paths: Iterable[str]) -> None:
        """One that is committed, or that setup copied, still names the place where it was made."""
        for path in (each for each in paths if each.endswith("/pyvenv.cfg")):
            copying.relocate(os.path.dirname(path), self.request.gate.repository, str(self.tree))

    def _turn_links(self, links: list[str], borrows: bool) -> list[str]:
        source = self.request.gate.repository if borrows else ""
        return copying.turn_links_inward(str(self.tree), links, self.surroundings.moves, source)

    def _empty(self, keeps_caches: bool) -> None:
        with contextlib.suppress(PermissionError):
            if keeps_caches and (self.tree / "Cargo.toml").is_file():
                now = folders.stamps(
                    str(self.room), lambda p: "/target/" in p and SELF_CHECKING.search(p)
                )
                return self._clear(list(now), now)
        folders.remove(self.room)

    def settle(self, was_confined: bool) -> None:
        """Setup has passed. What the checkout holds now is what each gate will find."""
        record = self._draft
        if self._watch:
            record.inputs = self._watch.inputs(self.request.setup or "")
            record.inputs.everything |= was_confined
            record.work = self._work if record.inputs.names_the_work or was_confined else ""
            record.was_confined = was_confined
            if not was_confined:
                found = list(folders.walk(str(self.tree), lambda folder: folder == ".git"))
                self._turn_venvs(path for path, _ in found)
                made = [p for p, entry in found if entry.is_symlink() and p not in record.entries]
                record.borrowed = self._turn_links(made, True)
                self.git().maybe("update-index", "-q", "--ignore-submodules", "--refresh")
                shutil.copy2(self.index, self.tree / ".git/index")
        self.surroundings.variables()  # which makes what it needs
        as_checked_out, record.stamps = record.stamps, self._look()
        record.rewritten = {
            path
            for path, stamp in as_checked_out.items()
            if record.stamps.get(f"{self.name}/{path}") != stamp
        }
        record.borrowed_fingerprint = self._fingerprint(record.borrowed)
        self._save(record)
        self.record = record

    def touched(self) -> list[str]:
        """The tracked files that have been written since it was made ready."""
        assert self.record
        stamps = self.record.stamps
        return [
            path
            for path, entry in self.record.entries.items()
            if folders.stamp_at(f"{self.tree}/{path}") != stamps.get(f"{self.name}/{path}")
            and not entry.startswith(GITLINK)
        ]

    def alterations(self, tree: Path, touched: list[str]) -> tuple[list[str], str]:
        """Those of the files in `tree` that no longer match the commit, and the tree with them."""
        assert self.record
        if not touched:
            return [], ""
        git = self.git(tree, Path(shutil.copy2(self.index, self.index.with_name("altered"))))
        git(
            "update-index",
            "--add",
            "--remove",
            "--replace",
            "-z",
            "--stdin",
            stdin=terminated(touched),
        )
        result = git("write-tree")
        paths = git.listed("diff-tree", "-r", "-z", "--name-only", self.record.commit, result)
        return paths, result if paths else ""

    def _load(self) -> Record | None:
        try:
            record = pickle.loads((self.folder / "record").read_bytes())
        except Exception:  # whatever is wrong with it, making the checkout anew mends
            return None
        return record if isinstance(record, Record) else None

    def _save(self, record: Record) -> None:
        (draft := self.folder / "record.tmp").write_bytes(pickle.dumps(record))
        draft.rename(self.folder / "record")

    def _forget(self) -> None:
        """Before any change, so that one which is cut short leaves no record to trust."""
        self.record = None
        (self.folder / "record").unlink(missing_ok=True)
