"""What a piece of work changes, as a patch."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from devplane.actors.shared.git.run import Git
from devplane.actors.shared.git.trees import Worktree
from devplane.hookclient.engine.credentials import is_credential
from devplane.hookclient.secrets import redact
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
from devplane.schemas.work.landing import Repair
from devplane.schemas.work.record import Work

# Git would otherwise print an accented name in octal.
COMPARE = ("-c", "core.quotePath=false", "diff-tree", "-p", "-M", "--no-textconv")


def _quarantined(part: str) -> str:
    """One file's part of a patch, with no secret in it."""
    header, hunks, _ = part.partition("\n@@")
    paths = re.findall(r'^(?:---|\+\+\+) "?[ab]/(.*?)"?\t?$', header, re.MULTILINE)
    if hunks and any(map(is_credential, paths)):
        return f"{header}\n@@ -0,0 +0,0 @@ a credential file, whose contents are not shown"
    return redact(part)


def work_diff(item: Work, layout: Layout) -> str:
    """Uncommitted and new files included. Flagged files come first."""
    return between(item, item.checkout.base_commit, tree_of(item, layout))


def between(
    item: Work, before: str, after: str, paths: Sequence[str] = (), options: Sequence[str] = ()
) -> str:
    git, compare = Git(item.repository), (*COMPARE, *options, before, after, "--")
    if paths:
        return _fit_to_show(git(*compare, *(f":(literal){path}" for path in paths)))
    flagged = dict.fromkeys(flag.path for flag in item.checks.flags if flag.path != ".")
    first = git(*compare, *(f":(literal){path}" for path in flagged)) if flagged else ""
    rest = git(*compare, *(f":(exclude,literal){path}" for path in flagged))
    return _fit_to_show("\n".join(filter(None, [first, rest])))


def repair_diffs(item: Work, layout: Layout) -> list[tuple[Repair, str]]:
    """What each repair changed, from the merge as git left it. The last may be unfinished."""
    git, mending = Git(item.repository), item.landing.mending
    spans = [(each, each.after) for each in item.landing.repairs]
    spans += [(mending, tree_of(item, layout))] if mending and mending.onto else []
    # Nothing refers to an unresolved merge, so in time git lets it go.
    return [(each, _fit_to_show(git.maybe(*COMPARE, each.merged_tree, to))) for each, to in spans]


def tree_of(item: Work, layout: Layout) -> str:
    if item.checkout.git_dir and Path(item.checkout.worktree).is_dir():
        return Worktree(item, layout, dict(os.environ)).snapshot(item.checkout.leftovers)
    if not item.checks.commit:
        raise UserError(
            f"{item.id} has no worktree and no commit, so there is nothing to show. "
            f"`devplane work show {item.id}` says why."
        )
    return item.checks.commit


def _fit_to_show(patch: str) -> str:
    text = "\n".join(map(_quarantined, re.split(r"\n(?=diff --git )", patch)))
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
