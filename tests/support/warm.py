"""Commands and daemons forked from a Python that has already imported them.

Importing is three quarters of what a test costs. They are still real processes, each with its own
environment, folder and streams. A test marked `cold`, and all of `--full`, starts them afresh.
"""

import atexit
import contextlib
import functools
import gc
import importlib
import json
import os
import pkgutil
import runpy
import select
import signal
import socket
import subprocess
import sys
import tempfile
import traceback
import uuid
from pathlib import Path

from devplane.broker.interpreter import PYTHON
from devplane.ops import launcher

COMMAND, DAEMON = "devplane.ops.cli", "devplane.ops.daemon"
LEFT_TO_LOAD = ("devplane.ops.commands.mcp", "devplane.ops.commands.conformance")
MAX_ORDER = 1 << 17


def can_fork(environment):
    """Not with a variable that Python, or the loader, reads as it starts."""
    is_plain = not any(name.startswith(("PYTHON", "LD_", "LC_")) for name in environment)
    return sys.platform == "linux" and is_plain and environment.get("LANG") == "C.UTF-8"


@functools.cache
def _address():
    """Starts the server. With this command line, `devplane stop` knows a fork for its daemon."""
    address, tests = f"\0devplane-tests-{uuid.uuid4().hex}", str(Path(__file__).parents[1])
    code = f"import devplane.ops, sys; sys.path.append({tests!r}); import support.warm as warm"
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(address)
        listener.listen()
        server = subprocess.Popen(
            [*PYTHON, "-c", f"{code}; warm.serve({listener.fileno()})", DAEMON],
            cwd="/",
            env={"LANG": "C.UTF-8"},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
        )
    atexit.register(server.communicate)
    return address


@functools.cache
def bundle(vendor):
    """The files of the hook's cached bytecode, which are the same for every home."""
    with tempfile.TemporaryDirectory() as state:
        argv = [sys.executable, "-I", "-S", launcher.ENTRY, state, vendor, "none"]
        subprocess.run(argv, stdin=subprocess.DEVNULL, check=True)
        return {path.name: path.read_bytes() for path in Path(state, "cache").iterdir()}


class Forked:
    def __init__(self, address, module, arguments, cwd, environment, streams):
        self._line, self.returncode = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET), None
        self._line.connect(address)
        order = json.dumps([module, arguments, str(cwd), environment])
        socket.send_fds(self._line, [order.encode()], streams)

    def poll(self, seconds=0):
        if self.returncode is None and select.select([self._line], [], [], seconds)[0]:
            with self._line:
                self.returncode = int(self._line.recv(16) or -signal.SIGKILL)
        return self.returncode


def run(argv, cwd, env, input, timeout):
    """As `subprocess.run`. `input` is text, or a descriptor."""
    with contextlib.ExitStack() as stack:
        given, out, err = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(3))
        if isinstance(input, str):
            os.pwrite(given.fileno(), os.fsencode(input), 0)
            input = given.fileno()
        streams = [input, out.fileno(), err.fileno()]
        code = Forked(_address(), COMMAND, argv[1:], cwd, env, streams).poll(timeout)
        said = [
            Path(f"/dev/fd/{each}").read_text("utf-8", "surrogateescape") for each in streams[1:]
        ]
    if code is None:
        raise subprocess.TimeoutExpired(argv, timeout, *said)
    return subprocess.CompletedProcess(argv, code, *said)


def serve(descriptor):
    listener = socket.socket(fileno=descriptor)
    _load_everything()
    _fork_daemons_too(listener.getsockname())
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that forks are reaped as they end
    while listener in select.select([listener, sys.stdin], [], [])[0]:
        with listener.accept()[0] as line:
            if os.fork() == 0:
                listener.close()
                _become(line)


def _load_everything():
    names = [COMMAND, "aiohttp.web"]
    for package in map(
        importlib.import_module, ("devplane.actors", "devplane.broker", "devplane.ops")
    ):
        names += [
            each.name for each in pkgutil.walk_packages(package.__path__, f"{package.__name__}.")
        ]
    for name in names:
        if name not in LEFT_TO_LOAD:
            importlib.import_module(name)
    sys.modules["devplane.ops.build"].fingerprint()
    gc.freeze()


def _fork_daemons_too(address):
    class Popen(subprocess.Popen):
        def __new__(cls, args, *rest, **options):
            if args[:-1] != [*PYTHON, "-m", DAEMON]:
                return super().__new__(cls)
            log = options["stdout"].fileno()
            with open(os.devnull) as nothing:
                streams = [nothing.fileno(), log, log]
                return Forked(address, DAEMON, args[-1:], "/", dict(os.environ), streams)

    subprocess.Popen = Popen


def _become(line):
    code = 1
    try:
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        order, streams, _, _ = socket.recv_fds(line, MAX_ORDER, 3)
        module, sys.argv[1:], cwd, environment = json.loads(order)
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
            os.close(stream)
        os.setsid()
        os.chdir(cwd)
        os.environ.clear()
        os.environ.update(environment)
        if module == COMMAND:
            sys.modules[COMMAND].main()
        del sys.modules[DAEMON]
        runpy.run_module(DAEMON, run_name="__main__")
        code = 0
    except SystemExit as exit:
        code = exit.code or 0
        if isinstance(code, str):
            code = print(code, file=sys.stderr) or 1
    except BaseException:
        traceback.print_exc()
    finally:
        with contextlib.suppress(OSError):
            sys.stdout.flush()
            sys.stderr.flush()
            line.send(b"%d" % code)
        os._exit(0)
