"""The report in words, for the terminal and for Markdown alike. Pure."""

import os
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from devplane.actors.shared.report.totals import View
from devplane.actors.shared.system.text import counted, some_of
from devplane.schemas.work.talk import NETWORK

LABELS = {"gate_failed": "failed", "run_failed": "failed", "ready_for_review": "verified"}
LABELS |= {"cost_spike": "stopped", "human_step": "your step", "landing_failed": "cannot land"}
LABELS |= {"landing_waits": "cannot land"}
TONES = {"failed": "bad", "base red": "bad", "verified": "good", "green": "good", "red": "bad"}
NEEDS, REFUSED = "Needs you", "Refused"
MOST_REVIEWS = 3  # more than these are one entry


@dataclass(frozen=True)
class Entry:
    label: str
    text: str
    tone: str = "plain"
    detail: str = ""
    commands: list[str] = field(default_factory=list)  # to be run in this order
    then: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    entries: list[Entry]
    least: int = 1  # of them, on however small a screen


def headline(report: View) -> str:
    since = time.strftime("%a %d %b %H:%M", time.localtime(report["since"]))
    needing = len(report["needs_you"]) + len(report["alerts"])
    counts = {
        f"need{'s' * (needing == 1)} you": needing,
        "waiting for that": len(report["waiting"]),
        "landed": len(report["landed"]),
        "under way": len(report["under_way"]),
        "ended without landing": len(report["not_landed"]),
    }
    said = ", ".join(f"{count:,} {what}" for what, count in counts.items() if count)
    return f"Since {since}: {said or 'no work'}" + "; nothing needs you" * bool(
        said and not needing
    )


def sections(report: View, is_whole: bool) -> list[Section]:
    """Unless it `is_whole`, much work that is ready for review is one entry."""
    placed = (*report["bases"], *report["refused"], *report["flaky"])
    is_wide = len({each["repository"] for each in placed}) > 1
    needs = [*map(_alert, report["alerts"]), *_needs(report["needs_you"], is_wide, is_whole)]
    bases = [_base(each) for each in report["bases"]]
    landed = [_landed(each, is_wide) for each in report["landed"]]
    found = [
        Section(NEEDS, needs),
        Section("Landed" if landed else "Nothing landed", bases + landed, min(len(bases), 3)),
        Section("Repaired on the way", [_repaired(each) for each in report["repaired"]]),
        Section("Under way", [_going(each, is_wide) for each in report["under_way"]]),
        Section("Ended without landing", [_ended(each, is_wide) for each in report["not_landed"]]),
        Section(REFUSED, [_refused(each, is_wide) for each in report["refused"]]),
        Section("Flaky tests", [_flaky(each, is_wide) for each in report["flaky"]]),
        Section("Cost and time", _spent(report)),
        Section("Withheld", [Entry("", each, "quiet") for each in report["withheld"]]),
    ]
    return [each for each in found if each.entries]


def _short(piece: View) -> str:
    return str(piece["task"] or piece["id"])


def _project(view: View, is_wide: bool) -> str:
    return f"[{os.path.basename(view['repository'])}] " if is_wide else ""


def _named(piece: View, is_wide: bool = False) -> str:
    agent = f"({piece['agent']})" if piece.get("rivals") else ""
    words = filter(None, [piece["id"], piece["task"], piece["title"], agent])
    return _project(piece, is_wide) + " ".join(words)


def _alert(alert: View) -> Entry:
    label = alert["kind"].replace("_", " ")
    return Entry(label, alert["title"], "bad", alert["why"], [alert["command"]])


def _needs(pieces: list[View], is_wide: bool, is_whole: bool) -> list[Entry]:
    """Work that one command settles is one entry."""
    reviews = Counter(each["repository"] for each in pieces if each["kind"] == "ready_for_review")
    alike = defaultdict[tuple[str, ...], list[View]](list)
    for piece in pieces:
        is_many = reviews[piece["repository"]] > MOST_REVIEWS and not is_whole
        if piece["kind"] == "ready_for_review" and is_many:
            commands = "devplane work diff ID", "devplane work land --all"
            piece = piece | dict(zip(("read_first", "command"), commands, strict=True))
        alike[piece["kind"], piece["repository"], piece["command"], piece["read_first"]].append(
            piece
        )
    return [_need(each, is_wide) for each in alike.values()]


def _need(pieces: list[View], is_wide: bool) -> Entry:
    first = pieces[0]
    label = LABELS.get(first["kind"], first["kind"].replace("_", " "))
    text = _named(first, is_wide)
    if pieces[1:]:
        project = f" in {os.path.basename(first['repository'])}" * is_wide
        names = [" ".join(filter(None, [each["id"], each["task"]])) for each in pieces]
        text = f"{counted(len(pieces), 'piece')}{project}: {some_of(names, 4)}"
    held_up = {each["id"]: _short(each) for piece in pieces for each in piece["holds_up"]}
    return Entry(
        label,
        text,
        TONES.get(label, "warn"),
        "" if first["kind"] == "ready_for_review" else first["why"],
        [*filter(None, [first["read_first"], first["command"]])],
        f"holds up {some_of([*held_up.values()])}" * bool(held_up),
    )


def _base(base: View) -> Entry:
    at = f" at {base['commit'][:10]}" if base["commit"] else ""
    text = f"{base['branch']} of {os.path.basename(base['repository'])}{at}: {base['why']}"
    return Entry(base["state"], text, TONES.get(base["state"], "warn"))


def _landed(piece: View, is_wide: bool) -> Entry:
    clock = time.strftime("%H:%M", time.localtime(piece["ended_at"]))
    if piece["forced"]:
        return Entry(f"{clock} forced", _named(piece, is_wide), "warn")
    return Entry(clock, _named(piece, is_wide), "quiet")


def _repaired(repair: View) -> Entry:
    return Entry(_short(repair), repair["why"], "quiet")


def _going(piece: View, is_wide: bool) -> Entry:
    states = [each["state"] for each in piece["timeline"]] or [piece["phase"]]
    label = "parked" if piece["parked_until"] else states[-1].replace("_", " ")
    why = piece["reason"] if piece["parked_until"] else ""
    return Entry(label, _named(piece, is_wide), "accent", why)


def _ended(piece: View, is_wide: bool) -> Entry:
    if piece["lost_to"]:
        return Entry("lost", f"{_named(piece, is_wide)}, to {piece['lost_to']}", "quiet")
    label = piece["outcome"] or piece["phase"]
    return Entry(label, ": ".join(filter(None, [_named(piece, is_wide), piece["reason"]])), "quiet")


def _refused(refusal: View, is_wide: bool) -> Entry:
    label = "host" if refusal["tool"] == NETWORK else refusal["tool"]
    met = f" (in {counted(len(refusal['work']), 'piece')})" * bool(refusal["work"][1:])
    subject = _project(refusal, is_wide) + (refusal["subject"] or "(its text is not stored)")
    return Entry(label, subject + met, "warn", refusal["remedy"] or refusal["reason"])


def _flaky(test: View, is_wide: bool) -> Entry:
    name = _project(test, is_wide) + test["name"]
    return Entry(counted(len(test["work"]), "piece"), name, "warn")


def _length(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 60:
        return f"{seconds:.0f}s" if seconds >= 1 else "under 1s"
    return f"{minutes // 60}h{minutes % 60:02}m" if minutes >= 60 else f"{minutes}m"


def _spent(report: View) -> list[Entry]:
    entries = []
    for each in report["agents"]:
        cost, unknown = each["cost_usd"], each["cost_unknown_for"]
        money = "cost unknown" if cost is None else f"${cost:.2f}"
        if unknown and cost is not None:
            money += f" and unknown for {counted(unknown, 'piece')}"
        done = f"{counted(each['pieces'], 'piece')}, {each['landed']} landed"
        entries.append(Entry(each["agent"], f"{money}; {_length(each['seconds'])}; {done}"))
    if seconds := report["check_seconds"]:
        entries.append(Entry("checks", _length(seconds), "quiet"))
    return entries
