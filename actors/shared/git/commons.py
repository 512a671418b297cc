"""What all of a repository's worktrees share, and whether an agent's turn changed any of it."""

import functools
import json
import os
import re
from pathlib import Path
from typing import Any

from devplane.actors.shared.git.base import LANDING
from devplane.actors.shared.git.run import NO_HOOKS, Git
from devplane.actors.shared.git.trees import Worktree
from devplane.actors.shared.system.stamps import digest, read_cache, stamp
from devplane.hookclient.engine.paths import inside
from devplane.schemas.text import spelled

# Everyday commands write these, and they change nothing that a person has chosen.
ROUTINE_SETTINGS = re.compile(r"(branch|submodule|lfs|extensions|gui)\.")
OWN_BRANCHES = "refs/heads/devplane/"
MAX_TOLD = 20


def private_ref(work_id: str, name: str = "") -> str:
    """Holds a commit against `git gc` until the work is finished."""
    return f"refs/devplane/{work_id}/{name}"


def _record(worktree: Worktree) -> Path:
    return worktree.index.with_name("commons.json")


def _common(worktree: Worktree) -> Path:
    return Path(worktree.work.checkout.git_dir).parents[1]


def _lines(path: Path) -> list[str]:
    return os.fsdecode(path.read_bytes()).splitlines() if path.is_file() else []


@functools.lru_cache(maxsize=64)
def _settings(file: str, search_path: str, _stamp: int) -> list[str]:
    return Git("/", {"PATH": search_path}).listed("config", "--file", file, "-lz")


def _look(worktree: Worktree) -> dict[str, Any]:
    common, git = _common(worktree), Git(worktree.work.repository, worktree.git.environment)
    settings: dict[str, str] = {}  # digests, since a remote's address may hold a token
    hooks, file = common / "hooks", str(common / "config")
    listed = _settings(file, git.environment.get("PATH", os.defpath), stamp(file))
    for key, _, value in (each.partition("\n") for each in listed):
        hooks = Path(git.directory, value) if key == "core.hookspath" else hooks
        if not ROUTINE_SETTINGS.match(key):
            settings[key] = digest(settings.get(key), value)
    refs = git("for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/tags")
    files = [each for each in hooks.glob("*") if each.is_file() and each.suffix != ".sample"]
    return {
        "settings": settings,
        "hooks": {each.name: digest(each.read_bytes(), each.stat().st_mode) for each in files},
        "links": {str(each): os.readlink(each) for each in hooks.glob("*") if each.is_symlink()},
        "refs": dict(line.split(" ") for line in refs.splitlines()),
        "stash": {
            line.split()[1]: line.partition("\t")[2] for line in _lines(common / "logs/refs/stash")
        },
    }


def note(worktree: Worktree) -> None:
    """Before setup or a turn. A note that has not been compared yet stands."""
    if not _record(worktree).exists():
        look = json.dumps(_look(worktree)).encode()
        worktree.layout.write(_record(worktree), look, durable=False)


def changes(worktree: Worktree) -> list[str]:
    """In words, since `note`. A commit that has lost its name is kept."""
    before, work = read_cache(_record(worktree)), worktree.work
    _turn_back(before.get("links", {}), work.checkout.worktree)
    now = _look(worktree)
    worktree.layout.remove(_record(worktree))
    if not before or before == now:
        return []

    def differing(part: str) -> list[str]:
        names = sorted({*before[part], *now[part]})
        return [name for name in names if before[part].get(name) != now[part].get(name)]

    told = [f"the git setting {key} changed" for key in differing("settings")]
    hooks = dict.fromkeys([*differing("hooks"), *map(os.path.basename, differing("links"))])
    told += [f"the hook {name} changed" for name in hooks]
    lost = []
    for commit in differing("stash"):
        if commit in before["stash"]:
            if _was_popped_by_person(worktree, commit):
                continue
            told.append(f"a stash was taken; to put it back: git stash store {commit[:12]}")
            lost.append(commit)
        elif f" {work.checkout.branch}:" in now["stash"][commit]:
            told.append(f"the agent added {commit[:12]} to your stash")
    for ref in differing("refs"):
        was, is_now = before["refs"].get(ref), now["refs"].get(ref)
        if not was or ref.startswith(OWN_BRANCHES):
            continue
        if not _was_landed(worktree, ref, is_now) and not _was_elsewhere(worktree, is_now):
            what = f"moved to {is_now[:12]}" if is_now else "was deleted"
            told.append(f"{ref.split('/', 2)[2]} {what}; it was at {was[:12]}")
            lost.append(was)
    git = Git(work.repository, worktree.git.environment, NO_HOOKS)
    for commit in lost:
        git.maybe("update-ref", private_ref(work.id, f"was/{commit}"), commit)
    return [spelled(each) for each in told[:MAX_TOLD]]


def _turn_back(links: dict[str, str], worktree: str) -> None:
    """A hook that setup has linked into the worktree would be the agent's, and then be gone."""
    for path, target in links.items():
        if os.path.islink(path) and inside(os.path.realpath(path), worktree):
            os.unlink(path)
            os.symlink(target, path)


def _was_popped_by_person(worktree: Worktree, stash: str) -> bool:
    """Whether their own checkout now holds its changes."""
    git = Git(worktree.work.repository, worktree.git.environment, NO_HOOKS)
    patch = git.maybe("diff-tree", "-p", "--binary", f"{stash}^", stash)
    undo = "apply", "--reverse", "--check", "--numstat"
    return bool(patch and git.maybe(*undo, stdin=f"{patch}\n"))


def _was_landed(worktree: Worktree, ref: str, commit: str | None) -> bool:
    log = "log", "--walk-reflogs", "--no-show-signature", "-100", "--format=%H %gs", ref, "--"
    return f"{commit} {LANDING} " in worktree.git.maybe(*log)


def _was_elsewhere(worktree: Worktree, commit: str | None) -> bool:
    """Whether the person made or fetched the commit, going by the other checkouts' logs."""
    if not commit or any(
        each == commit and how.startswith("commit") for each, how in worktree.made_here()
    ):
        return False
    common, own = _common(worktree), Path(worktree.work.checkout.git_dir, "logs/HEAD")
    logs = [common / "logs/HEAD", *common.glob("worktrees/*/logs/HEAD")]
    heads = (line for log in logs if log != own for line in _lines(log))
    # A branch that is moved from another worktree is logged without a reason.
    is_checked_out = any(line.split()[1:2] == [commit] and "\t" in line for line in heads)
    remote = "for-each-ref", "--points-at", commit, "refs/remotes"
    return is_checked_out or bool(worktree.git.maybe(*remote))
