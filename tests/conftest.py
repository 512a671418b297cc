import os
import signal
import tempfile
from pathlib import Path

import pytest
from hypothesis import settings

from devplane.ops.control import startstop
from devplane.schemas.layout import Layout
from support import sealed
from support.engine import Bench
from support.github import GH, GitHub
from support.judged import judged  # noqa: F401
from support.machine import Machine
from support.model import Model
from support.selection import needs

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and every command under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def machine(tmp_path, request):
    machine = Machine(tmp_path)
    machine.is_warm = machine.is_warm and not request.node.get_closest_marker("cold")
    yield machine
    startstop.stop(Layout(machine.state))


@pytest.fixture
def connected(machine):
    machine.cli("connect", "claude", "--yes")
    return machine


@pytest.fixture
def github(machine):
    needs(GH)
    github = GitHub(machine)
    yield github
    machine.cli("stop")
    github.shutdown()
    github.server_close()


@pytest.fixture(scope="session")
def bench():
    # Not under /tmp, about which some cases have rules.
    with tempfile.TemporaryDirectory(dir="/var/tmp") as top:
        yield Bench(Path(top))


@pytest.fixture
def model(machine):
    model = Model()
    machine.env |= model.environment | {"PATH": sealed.PATH, "SHELL": "/bin/bash"}
    yield model
    model.close()


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """A real agent only ever runs in the sandbox, so there the test's body runs too."""
    if pyfuncitem.get_closest_marker("sealed") and not os.environ.get(sealed.INSIDE):
        if pyfuncitem.get_closest_marker("sealed").kwargs.get("agents", True):
            sealed.require_agents()
        needs("bwrap")
        sealed.run_sealed(pyfuncitem.nodeid)
        return True
    return None
