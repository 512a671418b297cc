"""Changes that would give a secret away, or that the host would run without being asked."""

import re
from collections.abc import Iterator
from itertools import accumulate, filterfalse, groupby

from devplane.actors.shared.git.run import Git
from devplane.actors.shared.git.trees import Changes, Worktree
from devplane.hookclient import secrets
from devplane.hookclient.engine.credentials import is_credential
from devplane.hookclient.engine.protected import is_protected
from devplane.schemas.text import decode, is_binary
from devplane.schemas.work.checks import Flag

MAX_FLAGS, MAX_BLOB_BYTES = 50, 50 * 2**20  # a larger file is flagged for its size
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
# A larger file is taken for binary, and is flagged for its size.
SETTINGS = ("-c", "core.quotePath=false", "-c", "core.bigFileThreshold=50m")
PRINTABLE = re.compile(rb"[\t\r\n -~]{16,}")
NEW_BLOB = re.compile(r"^index \w+\.\.(\w+)", re.MULTILINE)
BINARY = re.compile(r"^index (\w+)\.\.(\w+).*\nBinary files ", re.MULTILINE)


def _without_attributes(worktree: Worktree) -> Git:
    """Git away from .gitattributes, which could make any file's patch say only "binary"."""
    git, folder = worktree.git, worktree.index.parent
    place = {"GIT_WORK_TREE": str(folder), "GIT_INDEX_FILE": str(folder / "no-index")}
    return Git(folder, git.environment, git.overrides | place)


def _holds_secret(lines: list[str]) -> bool:
    return any(rule not in secrets.GUESSED for _, _, rule in secrets.find("\n".join(lines)))


def _adds_secret(patch: str) -> bool:
    return _holds_secret([line[1:] for line in patch.split("\n") if line[:1] == "+"])


def _binaries_with_secrets(git: Git, patch: str) -> Iterator[str]:
    """Blobs that git takes for binary: UTF-16, or a database or a build with text inside."""
    pairs = BINARY.findall(patch)
    sizes = git.sizes({blob for pair in pairs for blob in pair})
    sizes = {blob: size for blob, size in sizes.items() if size <= MAX_BLOB_BYTES}
    totals = accumulate(sizes.get(before, 0) + sizes.get(after, 0) for before, after in pairs)
    for _, batch in groupby(zip(totals, pairs, strict=True), lambda e: e[0] // MAX_BLOB_BYTES):
        some = [pair for _, pair in batch]
        data = git.contents({blob for pair in some for blob in pair if blob in sizes})
        for before, after in some:
            kept, lines = (_text_lines(data.get(blob, b"")) for blob in (before, after))
            if _holds_secret(list(filterfalse(set(kept).__contains__, lines))):
                yield after


def _text_lines(data: bytes) -> list[str]:
    text = decode(data, "replace")
    return (b"\n".join(PRINTABLE.findall(data)).decode() if is_binary(text) else text).splitlines()


def in_history(worktree: Worktree, after: str, tip: str) -> bool:
    """Whether a commit of the work's own adds a secret, which a later one may have taken out."""
    log = ("log", "--format=", "--first-parent", "--no-merges", "--no-renames", f"{after}..{tip}")
    git = _without_attributes(worktree)
    names = git(*log, "-z", "--name-only", "--diff-filter=A").split("\0")
    patch = git(*SETTINGS, *log, *AS_PATCH, "--no-ext-diff", "--no-color")
    is_named = any(is_credential(name.strip()) for name in names)
    return is_named or _adds_secret(patch) or any(_binaries_with_secrets(git, patch))


def patch_of(worktree: Worktree, tree: str) -> str:
    start = worktree.work.checkout.base_commit
    return _without_attributes(worktree)(*SETTINGS, "diff-tree", *AS_PATCH, start, tree)


def flags(worktree: Worktree, patch: str, changes: Changes) -> list[Flag]:
    work, present = worktree.work, [path for path, (_, after) in changes.items() if after]
    paths = [path for path in present if is_credential(path) and not changes[path][0]]
    if present:
        blobs = set(_binaries_with_secrets(worktree.git, patch))
        for header, _, body in (part.partition("\n@@") for part in patch.split("\ndiff --git ")):
            if _adds_secret(body):
                blobs.update(NEW_BLOB.findall(header))
        paths += [p for p in present if changes[p][1].split()[1] in blobs]
    found = [Flag("secret_added", path) for path in paths]
    if work.terms.sandbox:
        hooks = (
            worktree.git.maybe("config", "--local", "core.hooksPath").removeprefix("./").rstrip("/")
        )
        run = (*ALSO_RUN, *[f"{hooks}/"] * bool(hooks))
        found += [
            Flag("host_would_run", p) for p in changes if is_protected(f"/{p}") or p.startswith(run)
        ]
    return list(dict.fromkeys(found))[:MAX_FLAGS]
