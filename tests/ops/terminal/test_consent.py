"""What a command must not assume: a yes, or the unit of a number."""

import time

import click
import pytest

from devplane.ops.terminal import times


def files(machine):
    return {path: path.read_bytes() for path in machine.home.rglob("*") if path.is_file()}


@pytest.mark.parametrize("command", [["uninstall"], ["trust"], ["connect", "codex"]])
def test_without_a_terminal_only_yes_confirms(connected, command):
    connected.cli("trust", "--revoke")
    connected.verdict("rm -rf a")
    before = files(connected)
    assert "Add --yes" in connected.json(*command, stdin="y\n", code=1)["error"]
    assert files(connected) == before
    connected.cli(*command, "--yes")
    assert files(connected) != before


@pytest.mark.parametrize(
    "command", [["memory", "add", "a", "--for"], ["snooze", "a"], ["audit", "--since"]]
)
def test_a_length_of_time_needs_its_unit(machine, command):
    assert "Write 7m, 7h or 7d" in machine.cli(*command, "7", code=2).stderr


def test_zero_needs_no_unit_and_eight_digits_are_a_date():
    assert (times.span("0"), times.span("1h 30m")) == (0, 5_400)
    assert times.span("1h 30") is None
    with pytest.raises(click.UsageError, match="no unit"):
        times.span(" 1.5")
    assert time.localtime(times.moment(None, None, "20260301"))[:3] == (2026, 3, 1)
