"""Inbox items for the pull requests of open work."""

import shlex
from collections.abc import Iterator

from devplane.schemas.records import Level
from devplane.schemas.work.record import Work

Found = tuple[str, Level, str, str]  # kind, level, detail, command


def pull_items(work: Work) -> Iterator[Found]:
    pull, retry = work.pull, f"devplane work retry {work.id}"
    if pull is None or work.active:
        return
    address = shlex.quote(pull.url)
    if pull.trouble and work.phase not in ("done", "cancelled"):
        waits = "The work is safe on its branch." if work.unsent else "What is known may be old."
        detail = f"{pull.detail}\n{waits} Devplane tries again by itself, less and less often."
        yield "github_blocked", "high" if work.unsent else "normal", detail, retry
    if not work.reviewable:
        return
    if pull.state == "closed":
        detail = f"{pull.url} was closed unmerged. Reopen it, or give the work up."
        yield "pr_closed", "normal", detail, f"devplane work cancel {work.id}"
    elif pull.state == "merged":
        branch = work.checkout.branch
        detail = f"{pull.url} was merged without the last round, which is only on {branch}."
        yield "pr_closed", "high", detail, f"devplane work diff {work.id}"
    elif pull.state == "open" and not work.unsent:
        if pull.checks == "failed":
            yield "ci_red", "high", f"{pull.url} fails {', '.join(pull.failing[:10])}", retry
        if work.has_unheard_review:
            yield "changes_requested", "high", f"A reviewer asks for changes to {pull.url}", retry
        is_green = pull.checks == "passed" or (pull.checks, pull.review) == ("none", "approved")
        if is_green and pull.review != "changes_requested" and not pull.conflicts:
            step = "ready" if pull.draft else "view --web" if pull.review == "required" else "merge"
            facts = {
                "passes its checks": pull.checks == "passed",
                "is still a draft": pull.draft,
                "is approved": pull.review == "approved",
                "needs a review": pull.review == "required",
            }
            detail = f"{pull.url} {', and '.join(filter(facts.get, facts))}"
            yield "pr_ready", "normal", detail, f"gh pr {step} {address}"


def pull_summary(work: Work, is_followed: bool) -> str:
    pull = work.pull
    if pull is None:
        return ""
    if not is_followed and pull.state != "merged":
        what = f"{pull.url} is no longer followed" if pull.number else "it is not pushed"
        return f"{what}, since the repository no longer opts in to pull requests"
    facts: list[str] = ["a draft" if pull.draft and pull.state == "open" else pull.state]
    if pull.state == "open":
        facts += [f"checks {pull.checks}"] * (pull.checks != "none")
        facts += ["has conflicts"] * pull.conflicts
        facts += [f"review {pull.review.replace('_', ' ')}"] * (pull.review != "none")
    why = pull.withheld or (pull.detail.partition("\n")[0] if work.unsent else "")
    parts = [f"{pull.url} ({', '.join(facts)})"] * bool(pull.number)
    return "; ".join(parts + [f"not on GitHub as it stands: {why}"] * bool(why))
