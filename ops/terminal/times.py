"""Times as people type them, and ages as they read them."""

import re
import time

import click

from devplane.schemas.text import UNIT_SECONDS, seconds_in

LONGEST = 100 * 365 * 86_400  # far enough, and still a time that a clock can show


def span(text: str) -> float | None:
    """A typed number needs its unit, unless it is 0: nobody who types 7 means seconds."""
    seconds = seconds_in(text)
    if seconds and not any(map(str.isalpha, text)):
        number = text.strip()
        raise click.UsageError(f"{number} has no unit. Write {number}m, {number}h or {number}d.")
    return None if seconds is None else min(seconds, LONGEST)


def moment(_: click.Context, __: click.Parameter, text: str | None) -> float | None:
    """A length of time ago, or a date and time, which is local unless it says otherwise."""
    from datetime import date, datetime, timedelta

    if text is None:
        return None
    if re.fullmatch(r"\d{10}(\.\d+)?", text):  # as `at` has it in JSON
        return float(text)
    days = {"today": date.today(), "yesterday": date.today() - timedelta(1)}
    try:
        return datetime.fromisoformat(str(days.get(text.lower(), text.strip()))).timestamp()
    except (ValueError, OverflowError):
        if (seconds := span(text)) is not None:
            return time.time() - seconds
        raise click.BadParameter("use 90m, 2d, today, 2026-03-01 or '2026-03-01 14:30'") from None


def age(since: float) -> str:
    seconds = max(time.time() - since, 0)
    unit = next((unit for unit in "dhm" if seconds >= UNIT_SECONDS[unit]), "s")
    return f"{int(seconds // UNIT_SECONDS[unit])}{unit}"
