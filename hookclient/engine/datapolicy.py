"""The data policy: what may be observed, stored, exported and done. Pure."""

from devplane.hookclient.engine.model import ALLOW, DENY, Verdict
from devplane.hookclient.engine.wildcard import match_stars

OBSERVE, STORE, EXPORT, ACTION = "observe", "store", "export", "action"
REMOTE = "remote"  # an export that leaves the machine
METADATA = ("goal", "plan", "paths", "failures", "memory")
CONTENT = ("output", "commands", "findings", "feedback")
LEVELS = ("none", "metadata", "content")
# A file that will not load may be one that says no.
UNREADABLE: dict[str, object] = {"unreadable": True}

Table = dict[str, object]  # the keys that one file's [privacy] sets


class DataPolicy:
    """The machine's table, tightened by each repository's."""

    def __init__(self, machine: Table, repositories: list[Table]) -> None:
        tables = [machine, *repositories]
        self.unreadable = UNREADABLE in tables
        self.off = {key for table in tables for key, value in table.items() if value is False}
        levels = [machine.get(EXPORT, "metadata"), *(each.get(EXPORT) for each in repositories)]
        self.level = next(each for each in LEVELS if each in levels)
        self.withhold, self.sensitive = _joined(tables, "withhold"), _joined(tables, "sensitive")

    def is_sensitive(self, text: str) -> bool:
        return any(match_stars(f"*{each.lower()}*", text.lower()) for each in self.sensitive)


def _joined(tables: list[Table], key: str) -> list[str]:
    lists = [table.get(key) for table in tables]
    return [each for one in lists if isinstance(one, list) for each in one if each.strip()]


def judge(
    policy: DataPolicy, operation: str, kind: str = "", text: str = "", grant: str = ""
) -> Verdict:
    """`kind` is a class of data, `text` the data itself, and `grant` what permits it."""
    if policy.unreadable and operation != ACTION:
        return Verdict(DENY, "privacy", "a file with a [privacy] table will not load")
    if text and policy.is_sensitive(text):
        return Verdict(DENY, "privacy.sensitive", "it matches privacy.sensitive")
    if operation in (OBSERVE, STORE):
        if operation in policy.off:
            return Verdict(DENY, f"privacy.{operation}", f"privacy.{operation} is false")
        return Verdict(ALLOW, f"privacy.{operation}", "it stays on this machine")
    if operation == ACTION or kind == REMOTE:
        key = "actions" if operation == ACTION else REMOTE
        if key in policy.off:
            return Verdict(DENY, f"privacy.{key}", f"privacy.{key} is false")
        return Verdict(ALLOW if grant else DENY, f"privacy.{key}", grant or "nothing grants it")
    if kind in policy.withhold:
        return Verdict(DENY, "privacy.withhold", f"privacy.withhold names {kind}")
    if kind not in ("", *METADATA, *CONTENT):
        return Verdict(DENY, "privacy.export", "it is never exported")
    allowed = policy.level == "content" or (policy.level == "metadata" and kind not in CONTENT)
    return Verdict(
        ALLOW if allowed else DENY, "privacy.export", f'privacy.export is "{policy.level}"'
    )
