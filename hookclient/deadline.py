"""The hook's own time limit. Every vendor runs a call whose hook it has had to end.

The alarm kills the process, since nothing gentler ends a wait for a dead network disk. The
launcher's stand-in then asks.
"""

import _signal  # type: ignore[import-not-found]
import posix

SECONDS, SECONDS_TO_RECORD = 40, 10  # together, less than the vendors are told to wait
STATUS = 128 + _signal.SIGALRM  # as the shell reports it


def begin() -> None:
    # An agent may have left the signal ignored or blocked.
    _signal.signal(_signal.SIGALRM, _signal.SIG_DFL)
    _signal.pthread_sigmask(_signal.SIG_UNBLOCK, (_signal.SIGALRM,))
    _signal.setitimer(_signal.ITIMER_REAL, SECONDS)


def decided() -> None:
    """From now on it leaves quietly: a second answer, or a timeout, would void the first."""
    _signal.setitimer(_signal.ITIMER_REAL, SECONDS_TO_RECORD)
    _signal.signal(_signal.SIGALRM, lambda *_: posix._exit(0))


def lift() -> None:
    _signal.setitimer(_signal.ITIMER_REAL, 0)
