"""Run as `python -I -S launch.py STATE VENDOR EVENT`. It is compiled on every run, so is short."""

import posix
import sys

if __name__ == "__main__":
    try:
        # With -S there is no site-packages on the path, so name our own folder directly.
        package = sys.modules["devplane"] = type(sys)("devplane")
        package.__path__ = [__file__.rsplit("/", 2)[0]]
        if not posix.access(package.__path__[0], posix.W_OK):
            sys.pycache_prefix = sys.argv[1] + "/cache/bytecode"
        from devplane.hookclient.hook import run

        run(sys.argv[1], sys.argv[3])
    finally:
        posix._exit(0)  # any other status could block the call, and clean-up only costs time
