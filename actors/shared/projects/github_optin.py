"""Which repositories have opted in to GitHub: those that are trusted and have a [github] table."""

import functools

from devplane.actors.shared.projects import datapolicy
from devplane.actors.shared.projects.repository import load_config
from devplane.actors.shared.system.stamps import stamp
from devplane.hookclient.checkouts import CONFIG_NAME, trusted_folders
from devplane.hookclient.engine.datapolicy import EXPORT, REMOTE, judge
from devplane.schemas.config import GitHub
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout


@functools.lru_cache(1_024)
def _table(owner: str, _stamp: int) -> GitHub | None:
    try:
        return load_config(owner).github
    except UserError:  # a file that will not load opts in to nothing
        return None


def opted_in(home: Layout) -> dict[str, GitHub]:
    tables = {
        each: _table(each, stamp(f"{each}/{CONFIG_NAME}"))
        for each in trusted_folders(str(home.root))
    }
    return {
        owner: table
        for owner, table in tables.items()
        if table and datapolicy.allows(owner, home, EXPORT, REMOTE, datapolicy.OPTED_IN)
    }


def require_opt_in(owner: str, home: Layout) -> GitHub:
    if table := opted_in(home).get(owner):
        return table
    verdict = judge(datapolicy.policy_of(owner, home), EXPORT, REMOTE, grant=datapolicy.OPTED_IN)
    datapolicy.require(verdict, EXPORT, "using GitHub", owner, home)
    raise UserError(
        f"{owner} has not opted in to GitHub, so `gh` is not run. Add a [github] table to its "
        "devplane.toml, and trust it."
    )


def may_push(owner: str, home: Layout) -> bool:
    """Work keeps the terms that it started with, but the opt-in can be taken back at any time."""
    table = opted_in(home).get(owner)
    return table is not None and table.pull_request
