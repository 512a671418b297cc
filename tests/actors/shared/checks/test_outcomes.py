"""What a real command's ending means for a gate."""

import asyncio
import os

import pytest

from devplane.actors.shared.checks.outcomes import is_green
from devplane.actors.shared.checks.runner import run_commands
from devplane.schemas.messages import RunGate
from devplane.schemas.work.terms import Gate


@pytest.mark.parametrize(
    ("command", "green"),
    [
        ("exit 1", True),
        ("true", False),
        ("no-such-program", False),
        ("sh missing.sh", False),
        ("python3 missing.py", False),
        ("python3 -m missing", False),
        ("sh -c 'no-such-program; exit 2'", False),
        ("python3 -c 'import not_written_yet'", True),
        ("kill -9 $$", False),
        ("tail -f /dev/null", False),
    ],
)
def test_a_gate_that_must_fail_needs_a_real_failure(tmp_path, command, green):
    gate = Gate([command], 0.2 if command.startswith("tail") else 60, "fail")
    request = RunGate("w-1", str(tmp_path), gate.run, gate.timeout, {"PATH": os.defpath})
    assert is_green(gate, asyncio.run(run_commands(request))) == green
