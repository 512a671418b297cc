"""Starting another daemon from an actor that has outlived its supervisor.

The vault passes to the heir, so work goes on with variables that were never written to a file.
"""

import logging
import os
import subprocess

from devplane.broker import locks, logs
from devplane.broker.interpreter import PYTHON
from devplane.schemas.layout import Layout

MODULE = "devplane.ops.daemon"

log = logging.getLogger(__name__)


def start_heir(home: Layout, vault: int) -> None:
    # Taken here, or a command would start a daemon with an empty vault while the heir loads.
    if (
        not home.supervisor_lock.exists()
        or (lock := locks.acquire(home.supervisor_lock, 1)) is None
    ):
        return
    try:
        os.ftruncate(lock, 0)  # so that the old status is nobody's
        log.warning("the supervisor died with unattended work under way, so another is started")
        with open(logs.open_log(home, "supervisor"), "ab") as file:
            subprocess.Popen(
                [*PYTHON, "-m", MODULE, str(home.root), str(lock), str(vault)],
                cwd=home.root,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                pass_fds=(lock, vault),
                start_new_session=True,
            )
    finally:
        os.close(lock)
