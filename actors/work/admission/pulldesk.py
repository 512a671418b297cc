"""What a person's commands need from GitHub: an issue to start on, or feedback to hand back."""

from devplane.actors.shared.projects.github_optin import require_opt_in
from devplane.actors.shared.projects.repository import require_trust
from devplane.broker.endpoint import Endpoint
from devplane.schemas.errors import UserError
from devplane.schemas.github import Issue
from devplane.schemas.layout import Layout
from devplane.schemas.messages import CommandWork, Feedback, ReadFeedback, ReadIssue, StartWork
from devplane.schemas.work.record import Work

GITHUB_SECONDS = 50  # within the time that a command waits


async def read_issue(request: StartWork, others: list[Work], bus: Endpoint, home: Layout) -> Issue:
    """Refuses an issue that one of the `others` is still on."""
    owner = require_trust(request.repository, home).owner
    require_opt_in(owner, home)
    for work in others:
        is_same = work.repository == owner and work.issue and work.issue.number == request.issue
        if is_same and work.id != request.work_id and work.phase not in ("done", "cancelled"):
            raise UserError(
                f"{work.id} is already on issue #{request.issue}. Steer it with `devplane say "
                f"{work.id}`, or run `devplane work cancel {work.id}` to start afresh."
            )
    return await bus.request(ReadIssue(owner, request.issue, request.environment), GITHUB_SECONDS)


async def read_feedback(work: Work, request: CommandWork, bus: Endpoint, home: Layout) -> Feedback:
    """What `retry` hands back, if the work's pull request is what has failed."""
    is_published = work.reviewable and work.terms.pull_request and not work.active
    if request.verb != "retry" or not is_published:
        return Feedback()
    require_opt_in(work.repository, home)
    pull = work.pull
    if not pull or pull.state != "open" or work.unsent:
        return Feedback()
    if pull.checks != "failed" and pull.review != "changes_requested":
        return Feedback()
    asking = ReadFeedback(work.repository, pull.number, request.environment)
    return await bus.request(asking, GITHUB_SECONDS)
