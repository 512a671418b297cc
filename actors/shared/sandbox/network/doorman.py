"""The first program in a sandbox: `python -I -S doorman.py SOCKET PLACES COMMAND...`.

It listens at each place on the sandbox's own loopback, hands those sockets out to Devplane, and
becomes the command. So nothing of Devplane's stays inside, to be frozen, killed or misled.
"""

import contextlib
import os
import signal
import socket
import sys


def hand_out(path: str, places: list[str]) -> None:
    here = os.getcwd()
    os.chdir(os.path.dirname(path))  # a socket's path may hold only about 100 bytes
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as outside:
        outside.connect(os.path.basename(path))
        for place in places:
            address, _, port = place.rpartition(":")
            family = socket.AF_INET6 if ":" in address else socket.AF_INET
            # A port under 1024 can still be reached through the proxy.
            with (
                contextlib.suppress(OSError),
                socket.create_server((address, int(port)), family=family, backlog=256) as listener,
            ):
                socket.send_fds(outside, [b"."], [listener.fileno()])
        outside.shutdown(socket.SHUT_WR)
        outside.recv(1)
    os.chdir(here)


if __name__ == "__main__":
    hand_out(sys.argv[1], sys.argv[2].split())
    for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and that is inherited
        signal.signal(number, signal.SIG_DFL)
    try:
        os.execvp(sys.argv[3], sys.argv[3:])
    except OSError as error:
        print(f"{sys.argv[3]}: {error.strerror}", file=sys.stderr)
        sys.exit(127)
