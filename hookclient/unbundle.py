"""The first thing that a bundle runs. It is never imported: `bundle` compiles it in."""

import _imp
import marshal
import posix
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, ModuleType

    # Set by launch.py, among whose variables this runs.
    launcher: str
    stamps: list[tuple[str, int]]
    modules: list[tuple[str, str, CodeType | None]]
    bundle: str
    more_hash: bytes

occasional: dict[str, bytes] = {}


def load(name: str) -> "ModuleType":
    """What a bundled module calls in place of `import`, which costs several times as much."""
    if name not in sys.modules:
        if name in (occasional or read_occasional()):
            run(name, "", marshal.loads(occasional[name]))
        else:
            __import__(name)
    return sys.modules[name]


def read_occasional() -> dict[str, bytes]:
    """If their file is not this bundle's, they are imported as usual."""
    try:
        more = posix.read(posix.open(bundle + ".more", posix.O_RDONLY), 1 << 20)
    except OSError:
        return occasional
    if _imp.source_hash(0, more) == more_hash:
        occasional.update(marshal.loads(more))
    return occasional


def run(name: str, source: str, code: "CodeType | None") -> None:
    module = type(sys)(name)
    variables = module.__dict__
    if code is None:  # a shared library, loaded without a search for it
        variables.update(name=name, origin=source)
        module = _imp.create_dynamic(module)  # type: ignore[arg-type]
        _imp.exec_dynamic(module)
    else:
        variables.update(__file__=source, __load__=load)
        if source.endswith("/__init__.py"):
            module.__path__ = [source.rpartition("/")[0]]
        exec(code, variables)
    sys.modules[name] = module


if launcher != __file__ or any(posix.stat(path).st_ctime_ns != stamp for path, stamp in stamps):
    raise ValueError("Devplane has changed")
for name, source, code in modules:
    if name != "_socket" or posix.access(sys.argv[1] + "/hook.sock", posix.F_OK):
        run(name, source, code)
