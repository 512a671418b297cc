"""Which of the person's uncommitted files a checkout gets."""

import os
import re
import tempfile
from pathlib import Path

from devplane.actors.shared.git.run import Git
from devplane.actors.shared.system import folders
from devplane.actors.shared.system.rebuildable import CACHES, holds_dependencies
from devplane.actors.shared.system.stamps import digest
from devplane.hookclient.engine.paths import inside
from devplane.schemas.errors import UserError
from devplane.schemas.text import decode

LIST_FILE = ".worktreeinclude"
UNTRACKED_MATCHES = ("ls-files", "-z", "--others", "--ignored", "--directory")
# What tells an agent how to work. Its local settings are left out, since they grant.
INSTRUCTION_FILES = ("CLAUDE.local.md", "CLAUDE.md", "AGENTS.md", "AGENTS.override.md", "GEMINI.md")
INSTRUCTION_PLACES = (
    ".claude/CLAUDE.md .claude/skills .claude/commands .claude/agents .claude/rules .agents/skills "
    ".codex/skills .gemini/skills .gemini/commands .opencode/skills .github/skills "
    ".github/instructions .github/copilot-instructions.md"
).split()


def chosen(git: Git, include: list[str]) -> list[str]:
    """The paths that `workspace.include` and .worktreeinclude name. `git` is the owner's."""
    root = Path(git.directory)
    named = [os.path.normpath(each) for each in include if os.path.lexists(root / each)]
    globs = [each for each in include if re.search(r"[*?[]", each) and each not in named]
    if globs:
        named += _matching(git, *(f"--exclude=/{each.removeprefix('./')}" for each in globs))
    if (root / LIST_FILE).is_file():
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as clean:
            print(decode((root / LIST_FILE).read_bytes(), "replace"), file=clean, flush=True)
            named += _only_ignored(git, _matching(git, f"--exclude-from={clean.name}"))
    reached = [each for name in named for each in _with_target(root, name)]
    return _whole_or_by_file(git, folders.outermost(reached))


def instructions(git: Git) -> list[str]:
    ignored = _matching(git, "--exclude-standard", outermost=False)
    found = [each for each in ignored if os.path.basename(each) in INSTRUCTION_FILES]
    for place in INSTRUCTION_PLACES:
        if not folders.is_within(place, set(ignored)):
            found += [each for each in ignored if each.startswith(f"{place}/")]
        elif os.path.lexists(Path(git.directory, place)):
            found.append(place)
    return folders.outermost(found)


def fingerprint(repository: str, paths: list[str]) -> str:
    """Of what the paths hold, less the caches that the person's own tools keep there."""
    seen = []
    for path in (f"{repository}/{each}" for each in paths):
        inner = {} if os.path.islink(path) else folders.stamps(path, _is_cache)
        seen.append((path, folders.stamp_at(path), len(inner), sum(inner.values())))
    return digest(seen)


def cache_around(path: str, included: list[str]) -> str:
    """The outermost cache folder, inside an included one, that is or holds the path. Or ""."""
    around = [each for each in (path, *folders.parents(path)) if _is_cache(each)]
    return next(
        (e for e in reversed(around) if folders.is_within(os.path.dirname(e), set(included))), ""
    )


def _is_cache(folder: str) -> bool:
    return folder.rpartition("/")[2] in CACHES


def _matching(git: Git, *patterns: str, outermost: bool = True) -> list[str]:
    found = [each.rstrip("/") for each in git.listed(*UNTRACKED_MATCHES, *patterns)]
    return folders.outermost(found) if outermost else found


def _only_ignored(git: Git, paths: list[str]) -> list[str]:
    ignored, found = set(git.ignored_among(paths)), []
    for path in paths:
        found += [path] if path in ignored else _only_ignored(git, _children(git, path))
    return found


def _children(git: Git, path: str) -> list[str]:
    folder = Path(git.directory, path)
    is_folder = folder.is_dir() and not folder.is_symlink()
    return [f"{path}/{name}" for name in os.listdir(folder) if name != ".git"] if is_folder else []


def _with_target(root: Path, name: str) -> list[str]:
    """A link is copied as a link, so what it leads to must come too."""
    real = os.path.realpath(root / name)
    target = os.path.relpath(real, root)
    if not inside(real, str(root)) or target == "." or ".git" in target.split("/"):
        raise UserError(
            f"workspace.include: {name} leads out of the repository's files, to {real}. Take it "
            "off the list."
        )
    links = [each for each in (name, *folders.parents(name)) if (root / each).is_symlink()]
    return links[-1:] + [target] * os.path.lexists(real)


def _whole_or_by_file(git: Git, paths: list[str]) -> list[str]:
    """In a folder that git does not ignore, a file that the agent adds is part of its work."""
    inner = {path: _children(git, path) for path in paths}
    ignored, found = set(git.ignored_among(path for path in paths if inner[path])), []
    for path in paths:
        if (
            inner[path]
            and path not in ignored
            and not holds_dependencies(f"{git.directory}/{path}")
        ):
            found += _whole_or_by_file(git, sorted(inner[path]))
        else:
            found.append(path)
    return found
