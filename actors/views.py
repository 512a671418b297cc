"""The JSON form of work, shared by the command line and the HTTP API."""

from dataclasses import asdict
from typing import Any

from devplane.actors.trees import is_verified
from devplane.schemas.layout import Layout
from devplane.schemas.records import Work

PUBLIC_FIELDS = (
    "id title kind agent phase active reason repository base_branch base_commit branch worktree "
    "created_at session cost_usd questions attempts setup_report flags"
).split()


def work_view(work: Work, layout: Layout) -> dict[str, Any]:
    """`verified` is worked out afresh, since an edit since the gate ran makes it stale."""
    fields, verified = asdict(work), is_verified(work, layout)
    return {name: fields[name] for name in PUBLIC_FIELDS} | {
        "verified": verified,
        "stale": bool(work.passed and work.commit) and not verified,
        "tree": work.result_tree or None,
        "commit": work.commit or None,
    }
