"""What becomes of a call that would wait for a person, when there is none."""

from devplane.hookclient.engine.model import ALLOW, ASK, DENY, NONE, Call, Verdict
from devplane.hookclient.engine.subjects import FILE_TOOLS

UNATTENDED = "builtin:unattended"
GO_ON = "Nobody is there to ask, so go on without it"
HAVE_SUBJECTS = ("Bash", "Monitor", "WebFetch", *FILE_TOOLS)


def without_a_person(verdict: Verdict, call: Call, is_confined: bool, is_exact: bool) -> Verdict:
    """A call whose subject was guessed is refused even in a sandbox: a rule might forbid it."""
    if verdict.verdict not in (ASK, NONE):
        return verdict
    is_seen = is_exact or call.tool not in HAVE_SUBJECTS
    if verdict.verdict == NONE and is_confined and is_seen:
        return Verdict(ALLOW, UNATTENDED, "no rule stops it, and it runs in the sandbox")
    why = f"{verdict.rule} would ask" if verdict.verdict == ASK else "nothing grants it"
    return Verdict(DENY, UNATTENDED, f"{why}: {verdict.reason}. {GO_ON}")
