"""Passing a brief's parts through the data policy, and noting what is left out."""

from devplane.actors.shared.system.text import bounded
from devplane.hookclient.engine.credentials import is_credential
from devplane.hookclient.engine.datapolicy import EXPORT, DataPolicy, judge
from devplane.hookclient.engine.model import ALLOW
from devplane.schemas.briefs import Withheld


class Sieve:
    def __init__(self, policy: DataPolicy) -> None:
        self.policy, self.withheld = policy, list[Withheld]()

    def note(self, what: str, reason: str) -> None:
        if (entry := Withheld(what, reason)) not in self.withheld:
            self.withheld.append(entry)

    def text(self, kind: str, text: str, length: int = 300) -> str:
        verdict = judge(self.policy, EXPORT, kind, text)
        if text and verdict.verdict != ALLOW:
            self.note(kind, verdict.reason)
        return bounded(text, length) if verdict.verdict == ALLOW else ""

    def lines(self, kind: str, lines: list[str], count: int, length: int = 300) -> list[str]:
        kept = [text for each in lines[: count * 4] if (text := self.text(kind, each, length))]
        if kept and (len(kept) > count or len(lines) > count * 4):
            self.note(kind, f"a brief holds {count} of the {len(lines):,}")
        return kept[:count]

    def paths(self, paths: list[str], count: int) -> list[str]:
        ordinary = [each for each in paths if not is_credential(each)]
        if ordinary != paths:
            self.note("paths", "credential files are not named")
        return self.lines("paths", ordinary, count, 200)
