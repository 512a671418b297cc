"""Times as people type them, and ages as they read them."""

import re
import time

import click

SPAN = re.compile(r"(\d+(?:\.\d+)?)\s*([smhdw])\s*")
SECONDS = {"s": 1, "m": 60, "h": 3_600, "d": 86_400, "w": 604_800}
LONGEST = 100 * 365 * 86_400  # far enough, and still a time that a clock can show


def span(text: str) -> float | None:
    text = text.strip().lower()
    text += "s" * text.isdecimal()
    if not text or len(text) > 40 or SPAN.sub("", text):
        return None
    return min(sum(float(amount) * SECONDS[unit] for amount, unit in SPAN.findall(text)), LONGEST)


def moment(_: click.Context, __: click.Parameter, text: str | None) -> float | None:
    """A length of time ago, or a date and time, which is local unless it says otherwise."""
    from datetime import date, datetime, timedelta

    if text is None:
        return None
    if re.fullmatch(r"\d{10}(\.\d+)?", text):  # as `at` has it in JSON
        return float(text)
    if (seconds := span(text)) is not None:
        return time.time() - seconds
    days = {"today": date.today(), "yesterday": date.today() - timedelta(1)}
    try:
        return datetime.fromisoformat(str(days.get(text.lower(), text.strip()))).timestamp()
    except (ValueError, OverflowError):
        raise click.BadParameter("use 90m, 2d, today, 2026-03-01 or '2026-03-01 14:30'") from None


def age(since: float) -> str:
    seconds = max(time.time() - since, 0)
    unit = next((unit for unit in "dhm" if seconds >= SECONDS[unit]), "s")
    return f"{int(seconds // SECONDS[unit])}{unit}"
