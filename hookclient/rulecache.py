"""Compiled rules, cached against the exact bytes of their file so that no edit is missed."""

import marshal
import posix

from devplane.hookclient.checkouts import CONFIG_NAME
from devplane.hookclient.engine.model import MACHINE, PROJECT, Loaded
from devplane.hookclient.system import keep, read_file

# rulebuild.py and all that it imports: a change to any can change what a file compiles to.
COMPILER_FILES = (
    "../schemas/config ../schemas/hosts ../schemas/leanclass ../schemas/slips ../schemas/text "
    "../schemas/toml_lines ../schemas/toml_reader engine/compile engine/datapolicy engine/model "
    "engine/misspelt engine/touch "
    "engine/pathrules engine/paths engine/shell/expand engine/shell/lexer engine/shell/options "
    "engine/shell/shape engine/shell/syntax engine/shell/wrappers engine/wildcard rulebuild "
    "system "
).split()
FOLDER = __file__.rpartition("/")[0]
# An installer replaces files, which shows in their folder. A checkout is edited in place.
WATCHED = (
    dict.fromkeys([name.rpartition("/")[0] for name in COMPILER_FILES])
    if "/site-packages/" in FOLDER
    else [f"{name}.py" for name in COMPILER_FILES]
)
COMPILER_STAMP = [posix.stat(f"{FOLDER}/{name}").st_ctime_ns for name in WATCHED]


def name_for(path: str) -> str:
    """A file name for what is kept about `path`. Planning state depends on it staying the same."""
    return f"{int.from_bytes(path.encode('utf-8', 'surrogateescape')) % (2**127 - 2**64 - 59):x}"


def tightens(state: str, owner: str) -> bool:
    """Whether a [privacy] table applies. Without one, the hook need not load the data policy."""
    files = [(f"{state}/policy.toml", MACHINE)]
    if owner:
        files.append((f"{owner}/{CONFIG_NAME}", PROJECT))
    return any((loaded := load(path, kind, state)) and loaded[3] for path, kind in files)


def load(path: str, kind: str, state: str) -> Loaded | None:
    """None if there is no such file."""
    try:
        data = read_file(path)
    except OSError as error:
        from devplane.hookclient.rulebuild import fall_back

        return fall_back(path, kind, state, f"{path} cannot be read: {error.strerror}")
    if data is None:
        return None
    cache, key = f"{state}/cache/rules/{name_for(path)}", (path, kind, data, COMPILER_STAMP)
    try:
        cached = memoryview(read_file(cache) or b"")
        # Marshal trusts its input, so a damaged file must be caught before it is loaded.
        if cached[:8] == _checksum(cached[8:]):
            cached_key, loaded = marshal.loads(cached[8:])
            if cached_key == key:
                return loaded  # type: ignore[no-any-return]
    except (OSError, ValueError, EOFError, TypeError):
        pass
    from devplane.hookclient.rulebuild import build

    fresh = build(path, kind, data, state)
    try:
        content = marshal.dumps((key, fresh))
        keep(state, cache, _checksum(content) + content)
    except OSError:
        pass  # a full or read-only disk only makes the next call slower
    return fresh


def _checksum(data: bytes | memoryview) -> bytes:
    import _imp  # built in, unlike hashlib and zlib

    return _imp.source_hash(0, data)
