"""The hook that a driven Claude, Codex or Copilot runs: `python -I -S relay.py FOLDER REFUSAL`.

It hands the call to the driver, which may wait for a person, and prints the answer. If the
driver cannot be reached or nobody answers, it prints REFUSAL, since these vendors run a call whose
hook fails or times out.
"""

import os
import socket
import sys

SOCKET_NAME = "relay.sock"
PATIENCE_SECONDS = 13 * 86_400


def relay(folder: str) -> bytes:
    os.chdir(folder)  # a socket's path may hold only about 100 bytes
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(SOCKET_NAME)
        connection.settimeout(PATIENCE_SECONDS)
        connection.sendall(sys.stdin.buffer.read())
        connection.shutdown(socket.SHUT_WR)
        return connection.makefile("rb").read()


if __name__ == "__main__":
    try:
        answer = relay(sys.argv[1])
    except OSError:
        answer = b""
    sys.stdout.buffer.write(answer.strip() if answer else sys.argv[2].encode())
