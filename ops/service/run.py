"""What a service manager runs: `python -m devplane.ops.service.run`, the daemon in the foreground.

Only a crash may end in a status that the manager restarts, or a refusal would repeat for ever.
"""

import logging
import os
import signal
import sys

MODULE = "devplane.ops.service.run"
REFUSED = "the service could not start: "
# launchd restarts after every status but 0. systemd is told to leave this one alone.
REFUSED_STATUS = os.EX_CONFIG


def main() -> int:
    # Until the supervisor sets its own handler. launchd takes death by signal for a crash.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    from devplane.actors.shared.system.diskspace import require_room
    from devplane.broker import locks, logs
    from devplane.ops import daemon, home
    from devplane.schemas.errors import UserError

    try:
        layout = home.prepared()
        logs.write_to(layout, "supervisor")
        require_room(layout)
        logs.configure()
        if locks.is_held(layout.supervisor_lock):
            logging.info("a daemon is running already, so the service has nothing to do")
        else:
            daemon.serve(layout)
    except UserError as error:
        print(f"{REFUSED}{error}", file=sys.stderr)
        return 0 if sys.platform == "darwin" else REFUSED_STATUS
    return 0


if __name__ == "__main__":
    sys.exit(main())
