"""Putting an operation to the data policy, and logging the verdict."""

from devplane.hookclient import privacy
from devplane.hookclient.engine.datapolicy import ACTION, DataPolicy, judge
from devplane.hookclient.engine.model import ALLOW, Verdict
from devplane.schemas.errors import UserError
from devplane.schemas.layout import Layout

STARTED = "the repository is trusted, and the work was started explicitly"
OPTED_IN = "the repository is trusted, and has a [github] table"


def policy_of(project: str, home: Layout) -> DataPolicy:
    return privacy.in_force(str(home.root), project)


def allows(project: str, home: Layout, operation: str, kind: str = "", grant: str = "") -> bool:
    return judge(policy_of(project, home), operation, kind, grant=grant).verdict == ALLOW


def log(
    verdict: Verdict,
    operation: str,
    subject: str,
    project: str,
    home: Layout,
    *,
    key: str = "",
    routine: bool = False,
) -> None:
    """Like verdicts make one row a day, unless each has a `key` of its own."""
    row = privacy.row(verdict, operation, subject, project, routine)
    privacy.log(str(home.root), row | {"id": key} if key else row)


def require(verdict: Verdict, operation: str, subject: str, project: str, home: Layout) -> None:
    if verdict.verdict != ALLOW:
        log(verdict, operation, subject, project, home)
        files = f"{project}/devplane.toml and " * bool(project) + str(home.machine_policy)
        raise UserError(f"{subject} is denied, because {verdict.reason}. See [privacy] in {files}.")


def require_action(project: str, home: Layout) -> None:
    """For a command that has passed the trust check. The store logs the grant with the work."""
    verdict = judge(policy_of(project, home), ACTION, grant=STARTED)
    require(verdict, ACTION, "running an agent or a gate", project, home)


def keeps_private(policy: DataPolicy, title: str) -> bool:
    return policy.unreadable or "goal" in policy.withhold or policy.is_sensitive(title)
