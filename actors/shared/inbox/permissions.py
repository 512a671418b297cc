"""The inbox item for a call that waits on a person."""

from msgspec.structs import replace

from devplane.schemas.records import Advice, InboxItem


def advised(item: InboxItem, advice: Advice | None) -> InboxItem:
    if advice is None:
        return item
    lines = [item.detail]
    if advice.rules:
        lines.append(f"To end this prompt, add to auto_allow: {advice.quoted}")
    return replace(
        item,
        detail="\n".join(filter(None, [*lines, advice.note])),
        unruled=advice.unruled,
        rules=advice.rules,
        wider_rules=advice.wider_rules,
    )
