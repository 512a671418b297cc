"""The demo's end: three pieces land, though two of them are red together."""

from pathlib import Path

from devplane.ops.control.submit import submit
from devplane.ops.demo import scene
from devplane.ops.terminal.follow import follow_all
from devplane.ops.terminal.steering import AFTER_EVERY_EVENT
from devplane.schemas.layout import Layout
from devplane.schemas.work.record import Work

QUARTERS = """\
from months import {0}


def quarter_days(year, quarter):
    return sum({0}(year, quarter * 3 - back) for back in range(3))
"""
QUARTER_TESTS = """\
import unittest

from quarters import quarter_days


class Quarters(unittest.TestCase):
    def test_spring(self):
        self.assertEqual(quarter_days(2025, 2), 91)
"""
# agent: (its title, its steps, and those of a repair)
WORK = {
    "demo-renamer": (
        "rename days to month_days",
        [{"write": "months.py", "text": scene.MONTHS.replace("def days", "def month_days")}],
        [],
    ),
    "demo-adder": (
        "count the days in a quarter",
        [
            {"write": "quarters.py", "text": QUARTERS.format("days")},
            {"write": "tests/test_quarters.py", "text": QUARTER_TESTS},
        ],
        [{"write": "quarters.py", "text": QUARTERS.format("month_days")}],
    ),
}


def two_more(layout: Layout, repository: Path) -> list[Work]:
    """Each is verified by itself."""
    ids = []
    for agent, (title, steps, repair) in WORK.items():
        scene.add_agent(layout, agent, {"turns": [steps], "reloaded": [repair]})
        ids.append(submit(layout, repository, title, agent=agent, accept_edits=True).id)
    return follow_all(layout, ids, True, AFTER_EVERY_EVENT, "resting")
