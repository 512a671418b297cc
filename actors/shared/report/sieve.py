"""Passing a report's text through one repository's data policy."""

from devplane.hookclient.engine.datapolicy import EXPORT, DataPolicy, judge
from devplane.hookclient.secrets import redact

WITHHELD = "(withheld)"
# A reason is a sentence, which may quote any of these.
PROSE = ("failures", "paths", "commands")


class Sieve:
    """The default of `privacy.export` is not asked, since it would hide what was refused."""

    def __init__(self, policy: DataPolicy) -> None:
        self.policy, self.reasons = policy, set[str]()

    def allows(self, text: str, *kinds: str) -> bool:
        policy, named = self.policy, [each for each in kinds if each in self.policy.withhold]
        is_closed = policy.unreadable or (policy.level == "none" and bool(kinds))
        if text and (is_closed or named or policy.is_sensitive(text)):
            self.reasons.add(judge(policy, EXPORT, "".join(named[:1]), text).reason)
            return False
        return True

    def text(self, text: str, *kinds: str) -> str:
        return redact(text) if self.allows(text, *kinds) else WITHHELD

    def prose(self, text: str, *kinds: str) -> str:
        return self.text(text, *PROSE, *kinds)

    def each(self, texts: list[str], *kinds: str) -> list[str]:
        return [self.text(text, *kinds) for text in texts]
