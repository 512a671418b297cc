"""Changes that would give a secret away, or that the host would run without being asked."""

import os
import re

from devplane.actors.shared.git.run import Git
from devplane.actors.shared.git.trees import Worktree
from devplane.hookclient import secrets
from devplane.hookclient.engine.credentials import is_credential
from devplane.hookclient.engine.protected import is_protected
from devplane.schemas.text import decode, is_binary
from devplane.schemas.work.checks import Flag

MAX_FLAGS, MAX_FILES, MAX_BLOB_BYTES = 50, 500, 5_000_000
AGENT_SETTINGS = (
    ".codex/",
    ".gemini/",
    ".opencode/",
    "opencode.json",
    ".github/hooks/",
    ".github/copilot/",
)
ALSO_RUN = (*AGENT_SETTINGS, ".githooks/", ".github/workflows/", ".gitattributes", "devplane.toml")
AS_PATCH = ("-p", "-U0", "--no-textconv", "--full-index")
PATCH = ("-c", "core.quotePath=false", "diff-tree", *AS_PATCH)
BINARY = re.compile(r"^index (\w+)\.\.(\w+).*\nBinary files ", re.MULTILINE)


def _without_attributes(worktree: Worktree) -> Git:
    """Git away from .gitattributes, which could make any file's patch say only "binary"."""
    git, folder = worktree.git, worktree.index.parent
    place = {"GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(folder / "no-index")}
    return Git(folder, git.environment, git.overrides | place)


def _adds_secret(git: Git, patch: str) -> bool:
    added = [line[1:] for line in patch.split("\n") if line[:1] == "+"]
    for before, after in BINARY.findall(patch)[:MAX_FILES]:
        lines = _text_lines(git, after)
        kept = set(_text_lines(git, before) if lines else ())
        added += [line for line in lines if line not in kept]
    return any(rule not in secrets.GUESSED for _, _, rule in secrets.find("\n".join(added)))


def _text_lines(git: Git, blob: str) -> list[str]:
    """The lines of a file that git takes for binary, if it is text after all, as UTF-16 is."""
    if not blob.strip("0") or int(git.maybe("cat-file", "-s", blob) or 0) > MAX_BLOB_BYTES:
        return []
    text = decode(os.fsencode(git.maybe("cat-file", "blob", blob)), "replace")
    return [] if is_binary(text) else text.splitlines()


def in_history(worktree: Worktree, after: str, tip: str) -> bool:
    """Whether a commit of the work's own adds a secret, which a later one may have taken out."""
    log = ("log", "--format=", "--first-parent", "--no-merges", "--no-renames", f"{after}..{tip}")
    git = _without_attributes(worktree)
    names = git(*log, "-z", "--name-only", "--diff-filter=A").split("\0")
    return any(is_credential(name.strip()) for name in names) or _adds_secret(
        git, git(*log, *AS_PATCH, "--no-ext-diff", "--no-color")
    )


def flags(worktree: Worktree, tree: str, changes: dict[str, tuple[str, str]]) -> list[Flag]:
    work, present = worktree.work, [path for path, (_, after) in changes.items() if after]
    found = [
        Flag("secret_added", path)
        for path in present
        if is_credential(path) and not changes[path][0]
    ]
    readable = [f":(literal){path}" for path in present if not is_credential(path)][:MAX_FILES]
    if readable:
        git = _without_attributes(worktree)
        patch = git(*PATCH, work.checkout.base_commit, tree, "--", *readable)
        for part in patch.split("\ndiff --git "):
            header, _, body = part.partition("\n@@")
            if not _adds_secret(git, body or header):
                continue
            if binary := BINARY.search(header):
                paths = [path for path in present if changes[path][1].endswith(binary[2])]
            else:
                paths = [header.rpartition("\n+++ ")[2].strip('"\t').removeprefix("b/")]
            found += [Flag("secret_added", path) for path in paths]
    if work.terms.sandbox:
        hooks = (
            worktree.git.maybe("config", "--local", "core.hooksPath").removeprefix("./").rstrip("/")
        )
        run = (*ALSO_RUN, *[f"{hooks}/"] * bool(hooks))
        found += [
            Flag("host_would_run", p) for p in changes if is_protected(f"/{p}") or p.startswith(run)
        ]
    return list(dict.fromkeys(found))[:MAX_FLAGS]
