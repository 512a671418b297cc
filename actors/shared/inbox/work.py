"""Inbox items for work."""

from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from devplane.actors.shared import landable, moves
from devplane.actors.shared.inbox import landing, redbase
from devplane.actors.shared.inbox.permissions import advised
from devplane.actors.shared.inbox.pulls import pull_items, pull_summary
from devplane.actors.shared.inbox.workitem import work_item
from devplane.actors.shared.system.text import some_of
from devplane.schemas.github import PullRequest
from devplane.schemas.records import InboxItem
from devplane.schemas.work.record import Work

SHARED = "While this work ran, what your checkout shares with it changed. If that was not you:"
STALE = "stale: it has changed since the checks passed"
REVIEWED, MAX_WORDS = ("ready_for_review", "human_step", "review_exhausted", "held"), 600


def rests_on_a_pass(work: Work) -> bool:
    """Whether it waits for a person with the word that its checks passed."""
    is_waiting = work.attention in ("ready_for_review", "human_step") and not work.active
    has_passed = bool(work.checks.commit) and work.is_green
    return is_waiting and has_passed and not work.is_plan_locked and not work.removed


def work_items(
    open_work: list[Work], stale: set[str], publishing: list[str] | None
) -> list[InboxItem]:
    """`publishing` has the repositories whose pull requests are followed, if that is known."""
    items = list[InboxItem]()
    about_bases, covered = redbase.items(open_work)
    for work in (each for each in open_work if each.id not in covered):
        is_followed = publishing is None or work.repository in publishing
        items += _items(work, work.id in stale, is_followed)
    return [
        *items,
        *about_bases,
        *landing.waits(open_work),
        *landing.conflicts(open_work),
        *_git_changes(open_work),
        *_logins(open_work),
    ]


def _items(work: Work, is_stale: bool, is_followed: bool) -> Iterator[InboxItem]:
    for each in work.questions:
        command = f"devplane decide {each.id} allow|deny"
        detail = "\n".join(filter(None, [each.preview, each.reason]))
        item = work_item(work, "permission", detail, command, each.id)
        item = replace(item, title=f"{each.tool}: {each.subject}", at=each.at, answerable=True)
        item = replace(item, tool=each.tool, subject=each.subject)
        yield advised(item, each.advice)
    if work.stalled:
        detail = f"the gate {work.checks.gate} has run for over {work.terms.stall_timeout:g} s"
        yield work_item(work, "stalled", detail, f"devplane work show {work.id}")
    about_pull = list(pull_items(work)) if is_followed else []
    for kind, level, detail, command in about_pull:
        pull = work.pull or PullRequest()
        item = work_item(work, kind, detail, command, f"r-{work.id[2:]}")
        again = f"{pull.trouble} {pull.pushed} {pull.review_key} {detail}"
        yield replace(item, level=level, occurrence=again)
    is_covered = work.attention == "ready_for_review" and any(
        each[0] != "github_blocked" for each in about_pull
    )
    is_covered = (is_covered and not is_stale) or landable.is_queued(work)
    is_covered = is_covered or landable.is_undecided(work)
    if work.attention not in ("", "signed_out") and not work.active and not is_covered:
        flagged = f"; flagged: {', '.join(sorted({flag.kind for flag in work.checks.flags}))}"
        lost = "; a message from `devplane say` was lost in a restart" * work.talk.message_lost
        detail = (
            (STALE if is_stale else landable.why_not(work))
            + (flagged if work.checks.flags else "")
            + lost
        )
        lines = filter(
            None, [detail, _refusals(work), pull_summary(work, is_followed), _own_words(work)]
        )
        command = moves.command_for(work, moves.next_move(work, is_stale))
        yield work_item(work, work.attention, "\n".join(lines), command)


def _own_words(work: Work) -> str:
    """An agent may have ended on a question, which nobody would otherwise see."""
    if work.unanswered:
        return f"The agent had stopped, and wrote: {work.unanswered}"
    if work.blocked:
        return work.blocked if work.blocked not in work.reason else ""
    said = work.talk.last_words if work.attention in REVIEWED else ""
    said = (work.attention == "held" and work.holding.explanation) or said
    cut = f"… {said[-MAX_WORDS:]}" if len(said) > MAX_WORDS else said
    return f"The agent says: {cut}" if said else ""


def _refusals(work: Work) -> str:
    subjects = [each.subject.partition("\n")[0][:80] or each.tool for each in work.talk.refused]
    return f"Refused while it ran: {some_of(subjects, 3)}" if subjects else ""


def _logins(open_work: list[Work]) -> Iterator[InboxItem]:
    """One for each agent, however much of its work waits."""
    waiting = defaultdict[str, list[Work]](list)
    for work in sorted(open_work, key=lambda each: each.created_at):
        if work.attention == "signed_out":
            waiting[work.step.agent].append(work)
    for agent, (first, *others) in waiting.items():
        detail = f"{first.reason}\nIts work waits: {some_of([w.id for w in (first, *others)])}"
        item = work_item(first, "signed_out", detail, moves.command_for(first, "resume"))
        yield replace(item, title=f"{agent} needs you to sign in")


def _git_changes(open_work: list[Work]) -> Iterator[InboxItem]:
    """Every agent that was running sees the same change, which is told once."""
    told = set[tuple[str, str]]()
    for work in reversed(open_work):
        seen = [] if work.removed else work.checkout.meddled
        if new := [each for each in seen if (work.repository, each) not in told]:
            told.update((work.repository, each) for each in new)
            detail, command = "\n".join([SHARED, *new]), f"devplane tail {work.id}"
            item = work_item(
                work, "git_changed", detail, command, f"g-{work.id.removeprefix('w-')}"
            )
            yield replace(item, occurrence=detail)
