"""A fresh checkout's own git folder. It shares only the repository's objects."""

import os
import re
import shutil
from pathlib import Path

from devplane.actors.shared.git.run import NO_HOOKS, Git
from devplane.actors.shared.git.trees import GITLINK
from devplane.actors.shared.system.folders import remove

# What checking out and committing need. The rest, a clone would not have either.
SETTINGS = (
    r"^(filter\.|user\.|hooks\.|lfs\.|remote\..*\.(url|fetch)$|core\.(autocrlf|eol|symlinks)$"
    r"|extensions\.objectformat$)"
)
BRANCH = "refs/heads/{}"


def is_renewed(path: str) -> bool:
    """Whether git writes this file even as it only looks, or `point` does."""
    return bool(re.search(r"(^|/)\.git/(.*/)?index$|^\.git/(HEAD|packed-refs|refs/.*)$", path))


def make(owner: Git, common: Path, folder: Path) -> None:
    (folder / "objects/info").mkdir(parents=True)
    (folder / "hooks").mkdir()
    (folder / "objects/info/alternates").write_bytes(os.fsencode(f"{common}/objects\n"))
    said = owner.maybe("config", "--local", "-z", "--get-regexp", SETTINGS).split("\0")[:-1]
    settings = ["core.repositoryformatversion\n1", f"lfs.storage\n{common}/lfs", *said]
    (folder / "config").write_bytes(os.fsencode("".join(map(_as_text, settings))))
    for name in ("shallow", "info/attributes"):
        if (common / name).is_file():
            (folder / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(common / name, folder / name)
    if (common / "git-crypt").is_dir():
        (folder / "git-crypt").symlink_to(common / "git-crypt")


def _as_text(setting: str) -> str:
    def quoted(text: str) -> str:
        return '"' + re.sub(r'(["\\])', r"\\\1", text).replace("\n", "\\n") + '"'

    key, has_value, value = setting.partition("\n")
    section, _, rest = key.partition(".")
    part, _, name = rest.rpartition(".")
    value = re.sub(r"^(https?://)[^/]*@", r"\1", value) if has_value else "true"  # less a login
    return f"[{section}{' ' + quoted(part) if part else ''}]\n{name} = {quoted(value)}\n"


def point(owner: Git, folder: Path, branch: str, commit: str, index: Path) -> None:
    """At a commit, with the repository's branches and tags as they are now."""
    own = BRANCH.format(branch)
    refs = owner(
        "for-each-ref",
        "--format=%(objectname) %(refname)",
        "refs/heads",
        "refs/remotes",
        "refs/tags",
    )
    for name in ("refs", "HEAD", "packed-refs", "index"):
        remove(folder / name)
    (folder / own).parent.mkdir(parents=True)
    for name, text in {"packed-refs": refs, own: commit, "HEAD": f"ref: {own}"}.items():
        (folder / name).write_bytes(os.fsencode(text + "\n" * bool(text)))
    shutil.copy2(index, folder / "index")


def fill_submodules(
    tree: Path, entries: dict[str, str], sources: list[Path], environment: dict[str, str]
) -> None:
    """Each from the first source that has its commit. One that none has stays empty."""
    for path, entry in entries.items():
        if not entry.startswith(GITLINK):
            continue
        commit, target = entry.split()[1], tree / path
        filled = [each / path for each in sources if (each / path / ".git").exists()]
        for source in (Git(each, environment, NO_HOOKS) for each in filled):
            if source.maybe("cat-file", "-t", commit):
                git = Git(target, environment, NO_HOOKS)
                git(
                    "clone",
                    "--quiet",
                    "--shared",
                    "--no-checkout",
                    "-o",
                    "origin",
                    str(source.directory),
                    ".",
                )
                git("checkout", "--quiet", "--detach", commit)
                fill_submodules(target, git.entries(commit), filled, environment)
                break
