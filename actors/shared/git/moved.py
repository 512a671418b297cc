"""Whether a base branch has moved since work was last compared with it. Runs no git."""

import os

from devplane.actors.shared.system.stamps import stamp
from devplane.schemas.work.record import Work


def mark(work: Work, refs: dict[str, str] | None = None) -> str:
    """Differs whenever the work or its base has. It is "" if there is nothing to compare.

    `refs` keeps what is read, for the other pieces of one list.
    """
    place, is_resting = work.checkout, work.stage == "idle" and not work.removed
    if not is_resting or not work.checks.changed or work.outcome == "landed" or work.landing.is_due:
        return ""
    if work.group.rivalry.lost_to or (work.group.rivalry.ids and work.group.wait):
        return ""  # a rival may land the very same change
    common = os.path.dirname(os.path.dirname(place.git_dir))
    paths = [f"{common}/refs/{kind}/{place.base_branch}" for kind in ("heads", "remotes/origin")]
    refs = {} if refs is None else refs
    refs.update({path: _read(path) for path in paths if path not in refs})
    own, upstream = map(refs.__getitem__, paths)
    if not work.checks.commit or (own == place.base_commit and upstream in ("", own)):
        return "" if not work.landing.conflicts else own
    packed = own or [
        stamp(f"{common}/{n}") for n in ("packed-refs", "reftable/tables.list", "HEAD")
    ]
    return f"{work.checks.commit} {packed} {upstream}"


def _read(path: str) -> str:
    try:
        with open(path) as file:
            return file.read(100).strip()
    except (OSError, ValueError):
        return ""
