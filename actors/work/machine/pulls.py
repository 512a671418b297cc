"""What news of its pull request does to a piece of work."""

from msgspec.structs import replace

from devplane.actors.work.machine.transitions import Transition, after, end
from devplane.schemas.github import PullRequest
from devplane.schemas.records import Note
from devplane.schemas.work.landing import Ask, Landed
from devplane.schemas.work.record import Work


def heard(work: Work, pull: PullRequest) -> Transition:
    before, notes = work.pull or PullRequest(), []
    if pull.state != before.state:
        notes.append(
            Note(
                "github",
                f"{pull.url} is {pull.state}",
                "good" if pull.state != "closed" else "warn",
            )
        )
    if pull.checks == "failed" != before.checks:
        notes.append(Note("github", f"checks fail: {', '.join(pull.failing)}", "bad"))
    if pull.review == "changes_requested" and pull.review_key != before.review_key:
        notes.append(Note("github", "a reviewer asks for changes", "warn"))
    if pull.trouble and pull.trouble != before.trouble:
        notes.append(Note("github", pull.detail, "bad"))
    if pull.withheld and pull.withheld != before.withheld:
        notes.append(Note("github", f"not pushed, because {pull.withheld}", "warn"))
    work = replace(work, pull=pull)
    # A merge that left the last round out, even one that failed or was interrupted,
    # does not finish the work.
    is_in = (
        pull.state == "merged" and bool(work.checks.commit) and pull.landed == work.checks.commit
    )
    if is_in and work.stage in ("idle", "release") and work.reviewable:
        landed = Landed(work.checks.commit, pull.merged_as, Ask("pull request"))
        work = work.with_landing(landed=landed)
        return after(notes, end(work, "done", f"merged as pull request #{pull.number}"))
    return work, notes
