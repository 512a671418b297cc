"""What memory and feedback do to a brief. Pure, and neither corrects a record."""

from collections import Counter

from devplane.actors.shared.briefs.sieve import Sieve
from devplane.actors.shared.system.text import counted
from devplane.schemas.briefs import Brief, Memory

MAX_MEMORY, COUNTED = 15, 3
# Gravest first. category: (what each report costs in confidence, what it says, what to do first)
FEEDBACK = {
    "wrong": (0.3, "wrong", "Check this brief against the files before relying on it."),
    "stale": (0.2, "out of date", "Look at what has changed since, with `git log` and `git diff`."),
    "missing": (0.15, "incomplete", "Ask the person what this brief leaves out."),
    "too_sensitive": (0.1, "too revealing", "Do not pass this brief on; [privacy] can narrow it."),
    "too_broad": (0.1, "too broad", "Ask the person which part matters."),
}


def shape(brief: Brief, items: list[Memory], sieve: Sieve) -> None:
    """`items` are the visible ones that bear on it, oldest first."""
    latest = {each.kind: each.text for each in items}
    if "goal" in latest and not brief.goal:
        brief.goal = sieve.text("goal", latest["goal"], 2_000) or None
        brief.confidence += 0.3 * bool(brief.goal)
    elif not brief.goal and all(each.what != "goal" for each in sieve.withheld):
        command = "devplane memory add TEXT --kind goal" + f" --about {brief.id}" * bool(brief.id)
        brief.notes.append(f"No goal is recorded: `{command}` gives one.")
    if "next" in latest:
        brief.next_action = sieve.text("memory", latest["next"], 500)
        brief.confidence += 0.1
    notes = [each.text for each in reversed(items) if each.kind == "note"]
    brief.memory = sieve.lines("memory", notes, MAX_MEMORY, 500)
    counts = Counter(each.category for each in items)
    brief.feedback = {category: counts[category] for category in FEEDBACK if counts[category]}
    for category, count in brief.feedback.items():
        cost, called, _ = FEEDBACK[category]
        brief.confidence *= (1 - cost) ** min(count, COUNTED)
        brief.notes.append(f"Earlier briefs were called {called} {counted(count, 'time')}.")
    said = [each.text for each in reversed(items) if each.category and each.text]
    brief.notes += [f"Feedback: {each}" for each in sieve.lines("feedback", said, COUNTED)]
    if gravest := next(iter(brief.feedback), None):
        brief.next_action = f"{FEEDBACK[gravest][2]} Then: {brief.next_action}"
    brief.confidence = round(min(brief.confidence, 1), 2)
