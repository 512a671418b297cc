"""The first thing that a bundle runs. It is never imported: `bundle` compiles it in."""

import _imp
import marshal
import posix
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType, ModuleType
    from typing import Any

    # Set by launch.py, among whose variables this runs.
    installation: str
    made_for: str
    stamps: list[tuple[str, int]]
    modules: list[tuple[str, str, CodeType | None]]
    bundle: str
    occasional: dict[str, bytes]

BUILDER = "devplane.hookclient.bundle"
more: list[int] = []  # the descriptor of the file of parts, once that is open


def load(name: str) -> "ModuleType":
    """What a bundled module calls in place of `import`, which costs several times as much."""
    if name not in sys.modules:
        if name in occasional and (code := read_part(occasional[name])):
            run(name, "", code)
        else:
            __import__(name)
    return sys.modules[name]


def wake(variables: "dict[str, Any]", name: str, place: bytes) -> "Callable[..., object]":
    """Gives a function that was put aside its own code. `variables` are its module's."""
    owner, _, method = name.partition(".")
    function: Callable[..., object] = vars(variables[owner])[method] if method else variables[name]
    function.__code__ = read_part(place) or load(BUILDER).from_source(variables["__name__"], name)
    return function


def read_part(place: bytes) -> "Any":
    """None if the file is damaged, or is not this bundle's. The next call then writes both anew."""
    try:
        if not more:
            more.append(posix.open(bundle + ".more", posix.O_RDONLY))
        data = posix.pread(more[0], int.from_bytes(place[4:8]), int.from_bytes(place[:4]))
        if _imp.source_hash(0, data) == place[8:]:
            return marshal.loads(data)
    except OSError:
        pass
    try:
        posix.unlink(bundle)
    except OSError:
        pass
    return None


def run(name: str, source: str, code: "CodeType | None") -> None:
    module = type(sys)(name)
    variables = module.__dict__
    if code is None:  # a shared library, loaded without a search for it
        variables.update(name=name, origin=source)
        module = _imp.create_dynamic(module)  # type: ignore[arg-type]
        _imp.exec_dynamic(module)
    else:
        variables.update(__file__=source, __load__=load, __wake__=wake)
        if source.endswith("/__init__.py"):
            module.__path__ = [source.rpartition("/")[0]]
        exec(code, variables)
    sys.modules[name] = module


if made_for != installation or any(posix.stat(path).st_ctime_ns != stamp for path, stamp in stamps):
    raise ValueError("Devplane has changed")
for name, source, code in modules:
    if name != "_socket" or posix.access(sys.argv[1] + "/hook.sock", posix.F_OK):
        run(name, source, code)
