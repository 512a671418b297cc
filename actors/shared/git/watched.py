"""Every file whose change could alter a worktree's snapshot, or its branch."""

import os
from typing import NamedTuple

from devplane.actors.shared.git.run import LIST_IGNORED, Git
from devplane.actors.shared.git.trees import Worktree

NAMED_FILES = r"^core\.(excludes|attributes)file$"


class Watched(NamedTuple):
    settings: list[str]  # git's, which worktrees share
    others: list[str]  # with folders, whose stamps change when a file is added


def files_of(worktree: Worktree) -> Watched | None:
    """None if the worktree holds another repository, which only git sees into."""
    place = worktree.work.checkout
    if os.path.lexists(f"{place.worktree}/.gitmodules") or (walked := _walk(worktree)) is None:
        return None
    common = os.path.dirname(os.path.dirname(place.git_dir))
    refs = [f"{common}/refs/heads/{place.branch}"]
    if not os.path.isfile(refs[0]):
        refs += [f"{common}/packed-refs", f"{common}/reftable/tables.list"]
    own = [f"{place.git_dir}/index", f"{place.git_dir}/config.worktree", str(worktree.index)]
    others = {".", *refs, *own, *walked, *_with_folders(_tracked(worktree))}
    return Watched(_settings(worktree.git, common), sorted(others))


def _walk(worktree: Worktree) -> list[str] | None:
    passed_over = {*_ignored_folders(worktree.git), *worktree.work.checkout.included}
    found, pending = [], [""]
    while pending:
        folder = pending.pop()
        with os.scandir(f"{worktree.work.checkout.worktree}/{folder}") as entries:
            for entry in entries:
                if folder and entry.name.lower() == ".git":
                    return None
                if (path := folder + entry.name) not in passed_over:
                    found.append(path)
                    pending += [f"{path}/"] * entry.is_dir(follow_symlinks=False)
    return found


def _ignored_folders(git: Git) -> list[str]:
    """Those that a pattern names. Git also lists one that merely holds nothing else just now."""
    folders = [each[:-1] for each in git.listed(*LIST_IGNORED) if each.endswith("/")]
    return git.ignored_among(folders, "--no-index")


def _tracked(worktree: Worktree) -> list[str]:
    """These count even in an ignored folder: by the agent's index, or by ours."""
    git = worktree.git
    ours = Git(
        git.directory, git.environment, git.overrides | {"GIT_INDEX_FILE": f"{worktree.index}"}
    )
    return [*git.listed("ls-files", "-z"), *ours.listed("ls-files", "-z")]


def _with_folders(paths: list[str]) -> list[str]:
    found: dict[str, None] = {}
    for path in paths:
        while path and path not in found:
            found[path], path = None, path.rpartition("/")[0]
    return list(found)


def _settings(git: Git, common: str) -> list[str]:
    """They say what is ignored, and how a file's bytes become a blob."""
    origins = git.listed("config", "-z", "--list", "--show-origin", "--name-only")[::2]
    named = git.maybe("config", "-z", "--type=path", "--get-regexp", NAMED_FILES).split("\0")[:-1]
    home = os.path.expanduser("~")
    usual = f"{os.environ.get('XDG_CONFIG_HOME') or f'{home}/.config'}/git"
    paths = [
        *(each.removeprefix("file:") for each in origins if each.startswith("file:")),
        *(each.partition("\n")[2] for each in named),
        *(f"{usual}/{name}" for name in ("config", "ignore", "attributes")),
        *(f"{home}/.gitconfig", f"{common}/info/exclude", f"{common}/info/attributes"),
    ]
    return sorted({os.path.join(git.directory, each) for each in paths if each})
