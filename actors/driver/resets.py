"""When a provider says that a usage limit ends."""

import contextlib
import re
from datetime import datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from devplane.actors.driver.calls import Json, as_object

UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
LONGEST = 8 * UNITS["d"]
MARGIN, JUST_PASSED = 60, 600  # a time of day is rounded, and clocks differ
MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()
DAYS = "mon tue wed thu fri sat sun".split()
ZONES = {"PT": "America/Los_Angeles", "ET": "America/New_York", "CT": "America/Chicago"}
HOURS = {"UTC": 0, "GMT": 0, "PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CDT": -5, "EST": -5}
HOURS |= {"EDT": -4, "CET": 1, "CEST": 2, "JST": 9}
WAIT = re.compile(
    r"(?:again|retry|resets?) (?:in|after) ((?:[\d.]+ ?[smhd][a-z]*,? ?(?:and )?)+)", re.I
)
STAMP = re.compile(r"\d{4}-\d\d-\d\d[T ](?:at )?\d\d:\d\d(?::[\d.]+)?(?:Z| UTC|[+-]\d\d:\d\d)")
MOMENT = re.compile(
    rf"""(?:resets?|again|until)(?:\ (?:at|on))?\ (?P<tomorrow>tomorrow\ )?
    (?:(?P<weekday>{"|".join(DAYS)})[a-z]*,?\ )?
    (?:(?P<month>{"|".join(MONTHS)})[a-z]*\ (?P<day>\d\d?)[a-z]{{0,2}},?\ (?:\d{{4}},?\ )?)?
    (?:at\ )?(?P<hour>\d\d?)(?=:|\ ?[ap]m)(?::(?P<minute>\d\d))?(?:\s?(?P<half>[ap])m)?
    (?:\ \(?(?P<zone>[a-z_]+(?:/[\w+-]+)+|(?-i:[A-Z]{{2,4}}\b)(?:[+-]\d\d?(?::\d\d)?)?))?""",
    re.IGNORECASE | re.VERBOSE,
)


def in_fields(fields: Json, now: float) -> float | None:
    for named in (fields.get("resetsAt"), as_object(fields.get("rateLimit")).get("resetsAt")):
        with contextlib.suppress(ValueError, OverflowError):
            if isinstance(named, str):
                named = datetime.fromisoformat(named).timestamp()
            if isinstance(named, int | float) and named > now:
                return min(float(named), now + LONGEST)
    return None


def in_words(text: str, now: float) -> float | None:
    try:
        named = _named(text, now)
    except (ValueError, KeyError, OSError):  # no such date, or no such zone
        return None
    return named and min(named, now + LONGEST)


def _named(text: str, now: float) -> float | None:
    if epoch := re.search(r"\|(\d{10})\b", text):
        return float(epoch[1])
    if wait := WAIT.search(text):
        parts = re.findall(r"(\d+(?:\.\d+)?) ?([smhd])(?!s)", wait[1].lower())
        return now + max(sum(float(number) * UNITS[unit] for number, unit in parts), 1)
    if stamp := STAMP.search(text):
        return datetime.fromisoformat(stamp[0].replace("at ", "").replace(" UTC", "Z")).timestamp()
    return _moment(found, now) if (found := MOMENT.search(text)) else None


def _moment(found: re.Match[str], now: float) -> float | None:
    """The first such time of day, in its own zone, on a day that fits."""
    hour, month, weekday = int(found["hour"]), found["month"], found["weekday"]
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"].lower() == "p")
    today = datetime.fromtimestamp(now, _zone(found["zone"] or ""))
    first = today.replace(hour=hour, minute=int(found["minute"] or 0), second=0, microsecond=0)
    for day in (first + timedelta(days) for days in range(bool(found["tomorrow"]), 367)):
        if month:
            fits = (MONTHS[day.month - 1], day.day) == (month.lower(), int(found["day"]))
        else:
            fits = not weekday or DAYS[day.weekday()] == weekday.lower()
        if fits and day.timestamp() > now - JUST_PASSED:
            return max(day.timestamp(), now) + MARGIN
    return None


def _zone(name: str) -> tzinfo | None:
    """None is this machine's own."""
    if offset := re.fullmatch(r"(?:UTC|GMT)([+-])(\d+):?(\d*)", name):
        span = timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0))
        return timezone(-span if offset[1] == "-" else span)
    if name in HOURS:
        return timezone(timedelta(hours=HOURS[name]))
    return ZoneInfo(ZONES.get(name, name)) if name else None
