"""The inbox item for a call that waits on a person."""

import json

from msgspec.structs import replace

from devplane.schemas.records import Advice, InboxItem


def advised(item: InboxItem, advice: Advice | None) -> InboxItem:
    if advice is None:
        return item
    lines = [item.detail]
    if advice.rules:
        quoted = ", ".join(json.dumps(rule, ensure_ascii=False) for rule in advice.rules)
        lines.append(f"To end this prompt, add to auto_allow: {quoted}")
    return replace(
        item,
        detail="\n".join(filter(None, [*lines, advice.note])),
        unruled=advice.unruled,
        rules=advice.rules,
        wider_rules=advice.wider_rules,
    )
