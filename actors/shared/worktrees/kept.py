"""What `finish` keeps of a worktree for the retention period, and `restore` brings back.

The whole folder is moved aside, and then only what is known to exist elsewhere is deleted. Commits
are kept as a pack, which `git gc` cannot reach and `git push` cannot publish.
"""

import contextlib
import json
import os
import shutil
import time
from pathlib import Path

from devplane.actors.shared.git import ignored
from devplane.actors.shared.git.commons import private_ref
from devplane.actors.shared.git.run import NO_HOOKS, Git, terminated
from devplane.actors.shared.git.trees import GITLINK, Worktree
from devplane.actors.shared.system import folders
from devplane.actors.shared.system.rebuildable import COMPILED, is_rebuildable
from devplane.actors.shared.system.stamps import read_cache
from devplane.schemas import stores
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.work.notes import NOTE_FILES
from devplane.schemas.work.record import Work

AUTOSTASHES = ("MERGE_AUTOSTASH", "rebase-merge/autostash", "rebase-apply/autostash")
FACTS, NESTED = "facts.json", "nested.json"


def _folder(work: Work, layout: Layout) -> Path:
    return layout.kept.resolve() / work.id


def present(layout: Layout) -> list[Path]:
    return sorted(layout.kept.resolve().glob("w-*"))


def take(worktree: Worktree, tip: str, is_merged: bool) -> None:
    """Move the worktree and its git folder out of the repository's sight."""
    work, place = worktree.work, worktree.work.checkout
    folder, has_tree = _folder(work, worktree.layout), os.path.isdir(place.worktree)
    if has_tree or not (folder / FACTS).exists():
        folders.remove(folder)
        folder.mkdir(mode=0o700, parents=True)
        tip = tip or work.checks.commit or place.base_commit
        facts = {"tip": tip, "has_commits": _pack(worktree, tip, is_merged, folder)}
        entries = Git(work.repository, worktree.git.environment).entries(tip)
        unchanged, remade = (
            _exist_elsewhere(worktree, tip, entries) if has_tree else ([*entries], [])
        )
        if (nested := worktree.index.with_name(NESTED)).exists():
            shutil.copyfile(nested, folder / NESTED)
        facts |= {"unchanged": unchanged, "remade": remade}
        stores.write_beneath(str(folder), FACTS, json.dumps(facts).encode())
    if has_tree:
        os.chmod(place.worktree, 0o700)
        os.rename(place.worktree, folder / "tree")
    if os.path.isdir(place.git_dir):
        folders.remove(folder / "git")
        shutil.move(place.git_dir, folder / "git")


def _pack(worktree: Worktree, tip: str, is_merged: bool, folder: Path) -> bool:
    """Returns whether any commit is on none of the person's branches."""
    work = worktree.work
    git = Git(work.repository, worktree.git.environment, NO_HOOKS)
    own = Git(work.repository, git.environment, NO_HOOKS | {"GIT_DIR": work.checkout.git_dir})
    named = [tip, *(commit for commit, _ in worktree.made_here())]
    named += own.resolve("HEAD").split()
    named += git("for-each-ref", "--format=%(objectname)", private_ref(work.id, "was")).split()
    for name in AUTOSTASHES:
        if (file := Path(work.checkout.git_dir, name)).is_file():
            named += file.read_text().split()
    commits = "".join(f"{each}\n" for each in git.sizes(named))  # those that still exist
    safe = (
        "--not",
        *[tip] * is_merged,
        work.checkout.base_commit,
        "--exclude=devplane/*",
        "--branches",
        "--remotes",
    )
    is_stray = bool(git("rev-list", "-1", "--stdin", *safe, stdin=commits))
    staged = "".join(f"{each}\n" for each in own.maybe("write-tree").split())
    wanted = f"{commits}{staged}^{work.checkout.base_commit}\n"
    git("pack-objects", "--quiet", "--revs", str(folder / "pack"), stdin=wanted)
    return is_stray


def _exist_elsewhere(
    worktree: Worktree, tip: str, entries: dict[str, str]
) -> tuple[list[str], list[str]]:
    """The files that the commit holds; and what is included, or what a tool makes again."""
    place, remade = worktree.work.checkout, [".git", *NOTE_FILES]

    def set_aside(folder: str) -> bool:
        remade.extend([os.path.relpath(folder, place.worktree)] * is_rebuildable(folder))
        return is_rebuildable(folder)

    try:
        by_setup = {path: each for path, each in place.leftovers.items() if each.by != "gate"}
        tree = worktree.snapshot(by_setup)
        edited = worktree.changes(tip, tree)
        held = worktree.git.entries(tree) if edited else entries
        theirs = {*ignored.written(worktree), *ignored.edited_includes(worktree)}
        uncommitted = folders.outermost([*worktree.ignored, *place.included])
        found = list(ignored.files(place.worktree, uncommitted, set_aside))
    except (UserError, OSError):  # then all of it is kept
        return [], []
    remade += [path for path in found if path not in theirs or COMPILED.search(path)]
    remade += [path for path in by_setup if path not in held and path not in entries]
    unchanged = [p for p, e in entries.items() if p not in edited and not e.startswith(GITLINK)]
    return unchanged, remade


def prune(work: Work, layout: Layout) -> bool:
    """Returns whether anything is left."""
    folder = _folder(work, layout)
    if not (facts := read_cache(folder / FACTS)):
        return False
    tree, paths = folder / "tree", (*facts["unchanged"], *facts["remade"])
    for path in paths:
        with contextlib.suppress(OSError):  # a container may have left files of root's
            folders.remove_within(tree, path)
    if facts["has_commits"] or work.checkout.forced or _holds_a_file(tree):
        return True
    folders.remove(folder)
    return False


def _holds_a_file(tree: Path) -> bool:
    try:
        return not all(entry.is_dir(follow_symlinks=False) for _, entry in folders.walk(str(tree)))
    except PermissionError:
        return True


def expire(layout: Layout, days: int) -> None:
    for folder in present(layout) if days else ():
        with contextlib.suppress(OSError):
            if time.time() - folder.stat().st_mtime > days * 86_400:
                folders.remove(folder)


def exists(work: Work, layout: Layout) -> bool:
    return (_folder(work, layout) / FACTS).exists()


def require(work: Work, layout: Layout) -> None:
    if not exists(work, layout):
        raise UserError(
            f"nothing of {work.id} is kept: all that it held was merged, or retention.days have "
            "passed since it was finished."
        )
    if os.path.lexists(work.checkout.worktree) and (_folder(work, layout) / "tree").exists():
        raise UserError(f"{work.checkout.worktree} is in the way. Move it aside.")


def bring_back(worktree: Worktree) -> None:
    """Safe to repeat, until `forget`."""
    work, place, layout = worktree.work, worktree.work.checkout, worktree.layout
    folder, git = _folder(work, layout), Git(work.repository, worktree.git.environment, NO_HOOKS)
    facts, git_dir = read_cache(folder / FACTS), Path(place.git_dir)
    objects = git("rev-parse", "--path-format=absolute", "--git-path", "objects/pack")
    for file in sorted(folder.glob("pack-*"), key=lambda each: each.suffix == ".idx"):
        if not Path(objects, file.name).exists():
            shutil.copyfile(file, Path(objects, file.name))
    if not git.resolve(f"refs/heads/{place.branch}"):
        git("branch", "--no-track", place.branch, facts["tip"])
    if (folder / "tree").exists():
        os.rename(folder / "tree", place.worktree)
    git_dir.parent.mkdir(exist_ok=True)
    if (folder / "git").exists() and not git_dir.exists():
        shutil.move(folder / "git", git_dir)
    Path(place.worktree).mkdir(exist_ok=True)
    _link(worktree, git_dir)
    layout.make_folder(layout.work(work.id))
    if (folder / NESTED).exists():
        shutil.copyfile(folder / NESTED, worktree.index.with_name(NESTED))
    worktree = Worktree(work, layout, git.environment)  # now that it can see what the disk can do
    own = Git(
        place.worktree,
        git.environment,
        worktree.git.overrides | {"GIT_INDEX_FILE": str(worktree.index)},
    )
    own("read-tree", facts["tip"])
    missing = [
        path for path in facts["unchanged"] if not os.path.lexists(f"{place.worktree}/{path}")
    ]
    own("checkout-index", "--index", "-z", "--stdin", stdin=terminated(missing))
    if not (git_dir / "index").exists():
        shutil.copy2(worktree.index, git_dir / "index")


def _link(worktree: Worktree, git_dir: Path) -> None:
    """The files by which a worktree and its repository know each other."""
    place = worktree.work.checkout
    git_dir.mkdir(exist_ok=True)
    texts = {
        "commondir": "../..",
        "gitdir": f"{place.worktree}/.git",
        "HEAD": f"ref: refs/heads/{place.branch}",
    }
    for name in (each for each in texts if not (git_dir / each).exists()):
        (git_dir / name).write_bytes(os.fsencode(f"{texts[name]}\n"))
    stores.write_beneath(place.worktree, ".git", os.fsencode(f"gitdir: {git_dir}\n"), 0o644)


def forget(work: Work, layout: Layout) -> None:
    folders.remove(_folder(work, layout))
