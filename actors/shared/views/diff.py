"""What a piece of work changes, as a patch."""

import os
import re
from pathlib import Path

from devplane.actors.shared.git.run import Git
from devplane.actors.shared.git.trees import Worktree
from devplane.hookclient.engine.credentials import is_credential
from devplane.hookclient.secrets import redact
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout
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
    if item.checkout.git_dir and Path(item.checkout.worktree).is_dir():
        tree = Worktree(item, layout, dict(os.environ)).snapshot(item.checkout.leftovers)
    elif not (tree := item.checks.commit):
        raise UserError(
            f"{item.id} has no worktree and no commit, so there is nothing to show. "
            f"`devplane work show {item.id}` says why."
        )
    git = Git(item.repository)
    flagged = dict.fromkeys(flag.path for flag in item.checks.flags if flag.path != ".")
    compare = (*COMPARE, item.checkout.base_commit, tree, "--")
    first = git(*compare, *(f":(literal){path}" for path in flagged)) if flagged else ""
    rest = git(*compare, *(f":(exclude,literal){path}" for path in flagged))
    parts = re.split(r"\n(?=diff --git )", "\n".join(filter(None, [first, rest])))
    text = "\n".join(map(_quarantined, parts))
    return text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")
