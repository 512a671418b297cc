import os
import shutil

import pytest


@pytest.fixture(autouse=True)
def needs_bubblewrap(machine):
    if not shutil.which("bwrap"):
        required = os.environ.get("DEVPLANE_TEST_REQUIRE_AGENTS")
        (pytest.fail if required else pytest.skip)("needs bubblewrap")
    (scratch := machine.top / "tmp").mkdir()
    machine.env["TMPDIR"] = str(scratch)
