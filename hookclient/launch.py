# Run as `python -I -S launch.py STATE VENDOR EVENT`. It is compiled on every run, so is short.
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
    package.__path__ = [__file__.rsplit("/", 2)[0]]
    bundle = sys.argv[1] + "/cache/" + sys.argv[2] + ".bundle"
    try:
        data = memoryview(posix.read(posix.open(bundle, posix.O_RDONLY), 1 << 21))
        if data[:8] != _imp.source_hash(sys.hexversion, data[8:]):
            raise ValueError("damaged, or compiled by another Python")
        loader, launcher, stamps, modules, more_hash = marshal.loads(data[8:])
        exec(loader)
    except Exception:
        from devplane.hookclient.bundle import write

        write(bundle, __file__, sys.argv[2])
        __import__("devplane.hookclient.hook")
    sys.modules["devplane.hookclient.hook"].run(sys.argv[1], sys.argv[3], sys.argv[2])
    posix._exit(0)  # clean-up only costs time
finally:
    pass
