"""A session's state, corrected by whether its process is still there."""

import time

from devplane.actors.shared.sessions import interrupts
from devplane.hookclient.processes import is_alive
from devplane.schemas.sessions import Session

UNHEARD_SECONDS = 600
LIVE = "state IN ('working', 'waiting', 'idle', 'failed')"


def settle(session: Session) -> bool:
    """Returns whether that changed it."""
    if session.state in ("ended", "lost", "unknown"):
        return False
    was_interrupted, alive = interrupts.notice(session), is_alive(session.process)
    if alive is False:
        # Without hooks that report the end of a turn, every exit would look like a death.
        cut_short = session.state == "working" and session.reports_turns and not session.work_id
        session.state = "lost" if cut_short else "ended"
    elif (alive and session.reports_turns) or time.time() - session.updated_at < UNHEARD_SECONDS:
        return was_interrupted
    else:
        session.state = "unknown"
    session.waits = []
    return True
