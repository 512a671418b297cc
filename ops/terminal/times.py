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


def deadline(_: click.Context, __: click.Parameter, text: str | None) -> float | None:
    """The next time that the clock shows this, a length of time from now, or a date and time."""
    from datetime import datetime, timedelta

    if text is None:
        return None
    now, hint = datetime.now(), "use 07:00, 8h or '2026-03-01 07:00', and a time that is ahead"
    try:
        if re.fullmatch(r"\d\d?:\d\d", text.strip()):
            then = datetime.combine(now, datetime.strptime(text.strip(), "%H:%M").time())
            return (then + timedelta(then <= now)).timestamp()
        seconds = span(text)
        end = now.timestamp() + seconds if seconds else datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        raise click.BadParameter(hint) from None
    if end <= now.timestamp():
        raise click.BadParameter(hint)
    return end


def age(since: float) -> str:
    seconds = max(time.time() - since, 0)
    unit = next((unit for unit in "dhm" if seconds >= UNIT_SECONDS[unit]), "s")
    return f"{int(seconds // UNIT_SECONDS[unit])}{unit}"
