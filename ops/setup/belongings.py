"""Everything on this machine that Devplane wrote: the registry's stores, and what lies outside."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from devplane.actors.shared.records.database import reading
from devplane.actors.shared.sandbox import scratch
from devplane.actors.shared.vendors import probes
from devplane.ops.daemon import ACTORS
from devplane.ops.service import files
from devplane.schemas import stores
from devplane.schemas.layout import Layout
from devplane.schemas.work.record import Work

HEX = "[0-9a-f]+"
OF_WORK = (
    r"(index|no-index)(\.lock)?|sharedindex\.\w+|stamps|session|handed-over|forgetful"
    r"|(nested|commons|lent)\.json|(relay|hatch)\.sock|passwd|group|hosts|git\d*-pointer"
    r"|gemini-policy-\d+\.toml|(home|git\d*|covers|pnpm-store|copilot-plugin|tmp\w{8})/.+"
)
OF_CHECKOUT = r"(index|altered)(\.lock)?|sharedindex\.\w+|record(\.tmp)?|used|stock/.+"
# What Devplane writes in each store that is a folder, beside the files that `Layout` names.
# Anything else there is somebody else's.
OWN_FILES = {
    "plans": rf"w-[^/]+/{HEX}\.md",
    "memory": rf"{HEX}/m-{HEX}\.json",
    "planning": rf"{HEX}\.json",
    "evidence": r"\d+\.json",
    "work": rf"w-[^/]+/({OF_WORK})",
    "checkouts": rf"{HEX}-{HEX}/({OF_CHECKOUT})",
    "last-good": rf"{HEX}\.json",
    "snoozed": rf"[^/]+\.\w+\.{HEX}",
    "logs": rf"(supervisor|{'|'.join(ACTORS)})\.log(\.1)?",
    "cache": rf"\w+\.bundle(\.more)?|(rules|warned|logged)/{HEX}",
    "run": r"[\w-]+\.lock|open\.html|prompts/[\d.]+",
}
DRAFT = rf"(\.{HEX}\.tmp)?"  # what a killed atomic write leaves


@dataclass(frozen=True)
class Store:
    name: str
    paths: list[str]
    bytes: int
    holds: str
    retention: str
    committed: bool = False


def size_of(path: Path | str) -> int:
    """A symlink counts as itself."""
    if not os.path.isdir(path) or os.path.islink(path):
        return os.lstat(path).st_size if os.path.lexists(path) else 0
    return sum(size_of(f"{folder}/{name}") for folder, _, names in os.walk(path) for name in names)


def entries(home: Layout) -> dict[str | None, list[Path]]:
    """What is in the state folder, by store. Under None is what Devplane did not write."""
    found: dict[str | None, list[Path]] = {}
    for path in sorted(home.root.iterdir()) if home.root.is_dir() else ():
        found.setdefault(stores.store_of(path.name), []).append(path)
    return found


def strangers(entry: Path) -> list[Path]:
    """The files below one of a store's entries that Devplane did not write. A link holds none."""
    if entry.is_symlink():
        return []
    named = [each.name for each in vars(Layout(entry.parent)).values() if each.parent == entry]
    patterns = [OWN_FILES.get(entry.name, ""), *map(re.escape, named)]
    own = re.compile(f"({'|'.join(patterns)}){DRAFT}", re.DOTALL)
    below = (Path(folder, name) for folder, _, names in os.walk(entry) for name in names)
    return sorted(
        path
        for path in below
        if not own.fullmatch(str(path.relative_to(entry))) and not path.is_symlink()
    )


def unknown(home: Layout) -> list[Path]:
    """All in the state folder that Devplane did not write, at the top or inside a store."""
    found = entries(home)
    at_top = found.pop(None, [])
    return at_top + [each for paths in found.values() for p in paths for each in strangers(p)]


def unrecorded_worktrees(home: Layout) -> list[Path]:
    """Those that no work names, as after a damaged database was set aside."""
    present = sorted(home.worktrees.resolve().glob("[!.]*/"))  # first, since a record precedes each
    with reading(home.database) as reader:
        known = tuple(work.checkout.worktree for work in reader.work("NOT removed"))
    return [path for path in present if not str(path).startswith(known)]


def remove_sparing(home: Layout, path: Path, spared: list[Path]) -> None:
    if not any(each.is_relative_to(path) for each in spared):
        home.remove(path)
    elif path not in spared:
        for inner in path.iterdir():
            remove_sparing(home, inner, spared)


def inventory(home: Layout, work: list[Work]) -> list[Store]:
    def store(name: str, paths: list[Path], holds: str, kept: str) -> Store:
        return Store(name, list(map(str, paths)), sum(map(size_of, paths)), holds, kept)

    present = entries(home)
    found = [
        store(name, present.get(name) or [home.root / names.split()[0]], holds, kept)
        for name, (names, holds, kept) in stores.STORES.items()
    ]
    until_finished = "until `devplane work finish`"
    settings = [
        Path(path) for each in probes.connected(home) for path in each.files if os.path.exists(path)
    ]
    services = [each.path for each in files.present(home) if files.state(each) != "foreign"]
    branches = [f"{each.repository}: {each.checkout.branch}" for each in work if not each.removed]
    return [
        *found,
        store(
            "worktrees",
            [home.worktrees, home.rooms],
            "each piece of work's checkout, and those in which gates run, with included files",
            f"{until_finished}; then what no branch holds, for retention.days; a gate's, "
            "for 7 days",
        ),
        Store(
            "branches",
            branches,
            0,
            "each piece of work's commits, whose message is its title; their size is git's",
            until_finished,
            committed=True,
        ),
        store(
            "agents' settings",
            settings,
            "hook entries and telemetry settings, among your own",
            "until `devplane disconnect`",
        ),
        store(
            "service",
            services,
            "the systemd unit or launchd agent, with your PATH and the folders that Devplane uses",
            "until `devplane service uninstall`",
        ),
        store(
            "sandbox copies",
            scratch.leftovers(),
            "a copy of a working tree, in the temporary folder",
            "until its run ends; after a kill, until the next",
        ),
    ]
