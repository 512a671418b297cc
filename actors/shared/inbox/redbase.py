"""One inbox item for a red base, however many pieces of work have failed on it."""

from collections import defaultdict

from msgspec.structs import replace

from devplane.actors.shared.checks import outcomes
from devplane.actors.shared.inbox.workitem import work_item
from devplane.actors.shared.system.text import some_of
from devplane.schemas.records import InboxItem
from devplane.schemas.work.record import Work


def items(open_work: list[Work]) -> tuple[list[InboxItem], set[str]]:
    """With the ids that they stand for. A piece that is alone has its own item."""
    bases = defaultdict[tuple[str, str], list[Work]](list)
    for work in reversed(open_work):
        if work.is_red_like_its_base and not work.active:
            bases[work.repository, work.checkout.base_branch].append(work)
    shared = [failed for failed in bases.values() if failed[1:]]
    return list(map(_item, shared)), {work.id for failed in shared for work in failed}


def _item(failed: list[Work]) -> InboxItem:
    first, ids = failed[0], [each.id for each in failed]
    branch, report = first.checkout.base_branch, first.checks.attempts[-1].report
    lines = [
        f"{outcomes.summary(report)}, on {branch} itself and with {some_of(ids, 20)}.",
        *outcomes.excerpt(report, 4),
        f"Once {branch} is mended, `devplane work update ID` brings it in and checks again.",
    ]
    item = work_item(first, "base_red", "\n".join(lines), f"devplane work show {first.id}")
    title = f"{branch} is red, and {len(ids)} pieces of work fail with it"
    return replace(item, title=title, occurrence=first.checkout.base_commit)
