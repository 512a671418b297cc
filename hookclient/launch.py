# Run as `python -I -S launch.py STATE VENDOR EVENT`, or from its bytecode where there is some.
# Status 0 says that the hook has answered. It is all one statement, so half of it cannot say so.
try:
    import _imp
    import gc
    import marshal
    import posix
    import sys

    gc.disable()
    # With -S there is no site-packages on the path, so name our own folder directly.
    sys.modules["devplane"] = package = type(sys)("devplane")
    package.__path__ = [installation := __file__.rpartition("/hookclient/")[0]]
    bundle = sys.argv[1] + "/cache/" + sys.argv[2] + ".bundle"
    try:
        data = memoryview(posix.read(posix.open(bundle, posix.O_RDONLY), 1 << 21))
        if data[:8] != _imp.source_hash(sys.hexversion, data[8:]):
            raise ValueError("damaged, or compiled by another Python")
        loader, made_for, stamps, modules, occasional = marshal.loads(data[8:])
        exec(loader)
    except Exception:
        from devplane.hookclient.bundle import write

        write(bundle, installation, sys.argv[2])
        __import__("devplane.hookclient.hook")
    try:
        sys.modules["devplane.hookclient.hook"].run(sys.argv[1], sys.argv[3], sys.argv[2])
    except BaseException:
        sys.excepthook(*sys.exc_info())
        posix._exit(3)  # after status 1 the launcher tries again, but the input is gone
    posix._exit(0)  # clean-up only costs time
finally:
    pass
