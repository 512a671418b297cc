import pytest

from support.selection import needs


@pytest.fixture(autouse=True)
def needs_bubblewrap(machine):
    needs("bwrap")
    (scratch := machine.top / "tmp").mkdir()
    machine.env["TMPDIR"] = str(scratch)
