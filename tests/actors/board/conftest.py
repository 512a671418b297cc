import pytest

from support.api import Api
from support.browser import Board, chromium
from support.opted_in import project

__all__ = ["project"]  # a fixture


@pytest.fixture(scope="module")  # no longer, since other modules run event loops of their own
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def board(browser):
    """A tab that has yet to be opened. Any script error or policy violation fails the test."""
    tab = Board(browser)
    yield tab
    tab.context.close()
    assert tab.faults == []


@pytest.fixture
def link(machine):
    return lambda: machine.json("open")["url"]


@pytest.fixture
def api(machine):
    return Api(machine)
