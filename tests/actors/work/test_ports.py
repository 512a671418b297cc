"""Which work has a block of ports."""

import pytest
from msgspec.structs import replace

from devplane.actors.work.admission import ports
from devplane.schemas.errors import UserError
from devplane.schemas.work.record import Checkout, Work
from devplane.schemas.work.state import Running
from devplane.schemas.work.terms import Terms

PLACE = Checkout("main", "base", "b", "/w")
QUEUED = Work("w-1", "title", "quick", "a", "/r", 0, Terms([], {}), PLACE)
STARTING = replace(QUEUED, state=Running("prepare"))


@pytest.fixture(autouse=True)
def two_blocks(monkeypatch):
    monkeypatch.setattr(ports, "PORTS", ports.PORTS[:2])
    monkeypatch.setattr(ports, "_is_free", lambda _: True)


def test_queued_work_takes_none():
    with ports.Ports(list).given(QUEUED) as work:
        assert work.checkout.port_base == 0
        ports.require_ports(work)


def test_two_that_start_together_get_different_blocks():
    desk = ports.Ports(list)
    with desk.given(STARTING) as one, desk.given(STARTING) as other:
        assert [one.checkout.port_base, other.checkout.port_base] == list(ports.PORTS)


def test_work_fails_while_none_is_left_and_gets_one_that_is_given_up():
    others = [QUEUED.with_checkout(port_base=first) for first in ports.PORTS]
    desk = ports.Ports(lambda: others)
    with desk.given(STARTING) as work, pytest.raises(UserError, match="work finish"):
        ports.require_ports(work)
    freed = others.pop().checkout.port_base
    with desk.given(STARTING) as work:
        assert work.checkout.port_base == freed
