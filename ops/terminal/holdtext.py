"""Why work is held or blocked, and what its agent said last, shown in the terminal."""

from devplane.actors.shared.inbox.work import REVIEWED
from devplane.ops import output
from devplane.schemas.work.checks import Hold
from devplane.schemas.work.record import Work

LINE_TONES = {"-": "bad", "+": "good", "@": "quiet"}


def is_reason(item: Work) -> bool:
    """Whether the holds that `show` prints are why the work has stopped."""
    return item.attention == "held" and bool(item.holding.holds) and not item.landing.wait


def show(item: Work, is_told: bool = False) -> None:
    """`is_told`: the transcript has just been printed."""
    holding, is_held = item.holding, item.attention == "held"
    for hold in holding.holds if is_held else []:
        _show_hold("held:", hold)
    for hold in [] if is_told else holding.accepted:
        output.say(("accepted:", "warn"), hold.detail)
    for why in [] if is_told else holding.untried:
        output.say((why, "quiet"))
    _quote("The agent is blocked:", item.blocked)
    _quote("The agent had stopped, and wrote:", item.unanswered)
    if not is_told:
        _quote("The agent explains:", holding.explanation)
        if item.attention in REVIEWED and item.talk.last_words != holding.explanation:
            _quote("The agent's last words:", item.talk.last_words)


def _show_hold(label: str, hold: Hold) -> None:
    output.say((label, "warn"), hold.detail)
    for line in hold.failure:
        output.say((f"  {line}", "quiet"))
    for path, diff in hold.diffs.items():
        output.say((f"  {path}", "bold"), ("(- the old expectation, + the new)", "quiet"))
        for line in diff.split("\n"):
            output.say((f"    {line}", LINE_TONES.get(line[:1], "plain")))


def _quote(heading: str, text: str) -> None:
    if text:
        output.say((heading, "bold"))
        for line in text.split("\n"):
            output.say(f"  {line}")
