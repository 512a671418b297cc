"""The hook's modules compiled into one cached file, which `launch` runs and `unbundle` opens.

Importing some forty modules one by one costs more than all the rest of a decision, and an
installer may have compiled no bytecode at all. What few calls need goes into a second file, in
parts that are read one by one: whole modules, and the bodies of the engine's rarer functions.
"""

import _imp
import ast
import contextlib
import functools
import marshal
import os
import sys
from importlib.machinery import PathFinder
from inspect import CO_GENERATOR, CO_VARARGS, CO_VARKEYWORDS
from pathlib import Path
from types import CodeType

from devplane.hookclient.system import keep

PACKAGE, ENTRY = "devplane.hookclient", "devplane.hookclient.hook"
ENGINE = f"{PACKAGE}.engine."
LIBRARIES = ("_json", "_socket")
# Imported inside functions, and so not unpacked until a call needs them.
OCCASIONAL = (
    *("secrets", "secretforms", "passphrases", "answering"),
    *("observe", "privacy", "heredocs", "engine.planning", "engine.web"),
    *("engine.shell.archives", "engine.shell.finding", "engine.shell.abbreviations"),
    *("engine.suspicion", "engine.shell.gitreach", "engine.owncommands"),
)
# The code of a function until its first call. The two texts are replaced for each.
SLEEPER = "lambda *given, **named: __wake__(globals(), 'name', b'place')(*given, **named)"
ROOT = Path(__file__).parent

Module = tuple[str, str, CodeType | None]  # name, source file, code


def write(path: str, installation: str, vendor: str = "claude") -> None:
    """A cache that cannot be written only makes the hook slower."""
    with contextlib.suppress(OSError):
        state = str(Path(path).parents[1])
        keep(state, path, b"-")  # fails before the compiling, if it is going to
        data, more = Bundle(vendor).contents(installation)
        keep(state, f"{path}.more", more)
        keep(state, path, _imp.source_hash(sys.hexversion, data) + data)


class Bundle:
    def __init__(self, vendor: str) -> None:
        from devplane.hookclient import rehearsal  # `from_source` must load no engine

        self._modules: dict[str, Module] = {}
        self._stamps: dict[str, int] = {}
        self._more, self._everyday = bytearray(), rehearsal.functions_run()
        self._is_occasional = False
        for name in LIBRARIES:
            spec = PathFinder.find_spec(name)
            if spec and spec.has_location and spec.origin:  # otherwise it is built in
                self._modules[name] = name, spec.origin, None
                self._stamps[spec.origin] = os.stat(spec.origin).st_ctime_ns
        self._add(ENTRY)
        self._add(f"{PACKAGE}.{vendor}")
        self._always = list(self._modules.values())
        self._is_occasional = True
        for name in (f"{PACKAGE}.{each}" for each in OCCASIONAL):
            if not _source(name):
                raise ModuleNotFoundError(f"No module named {name!r}")
            self._add(name)

    def contents(self, installation: str) -> tuple[bytes, bytes]:
        """What every call loads, and the parts, which that knows by their place and hash."""
        rest = list(self._modules.values())[len(self._always) :]
        occasional = {name: self._put_aside(code) for name, _, code in rest}
        loader, stamps = _compile(self._parse(ROOT / "unbundle.py")), [*self._stamps.items()]
        first = marshal.dumps((_lean(loader), installation, stamps, self._always, occasional))
        return first, bytes(self._more)

    def _put_aside(self, code: CodeType | None) -> bytes:
        start, data = len(self._more), marshal.dumps(code)
        self._more += data
        return start.to_bytes(4) + len(data).to_bytes(4) + _imp.source_hash(0, data)

    def _asleep(self, code: CodeType, names: set[str]) -> CodeType:
        """With those functions, which may be methods, put aside."""
        # A function can only be given code of its own kind, with the same closure.
        if code.co_qualname in names and not (code.co_freevars or code.co_flags & CO_GENERATOR):
            own = {"name": code.co_qualname, b"place": self._put_aside(_lean(code))}
            return _sleeper().replace(co_consts=tuple(own.get(c, c) for c in _sleeper().co_consts))
        inner = (self._asleep(c, names) if isinstance(c, CodeType) else c for c in code.co_consts)
        return code.replace(co_consts=tuple(inner))

    def _parse(self, source: Path) -> ast.Module:
        # An installer replaces files, which shows in their folder. A checkout is edited in place.
        watched = source.parent if "site-packages" in source.parts else source
        self._stamps.setdefault(str(watched), watched.stat().st_ctime_ns)
        return ast.parse(source.read_bytes(), source)

    def _add(self, name: str) -> None:
        """Add a module after its package and whatever it imports at the top."""
        source = _source(name)
        if source is None or name in self._modules:
            return
        self._add(name.rpartition(".")[0])
        tree = self._parse(source)
        for statement in tree.body:
            if isinstance(statement, ast.ImportFrom) and statement.module:
                self._add(statement.module)
                for alias in filter(lambda each: each.name.islower(), statement.names):
                    self._add(f"{statement.module}.{alias.name}")
        code = _compile(tree)
        if name.startswith(ENGINE) and not self._is_occasional:
            rare = {each for each in _plain_functions(tree) if (name, each) not in self._everyday}
            code = self._asleep(code, rare)
        self._modules[name] = name, str(source), _lean(code)


class Lighten(ast.NodeTransformer):
    """Drops annotations, and has the hook's imports of its own modules call `unbundle.load`."""

    def visit(self, node: ast.AST) -> object:
        # Expressions are most of a tree, and hold nothing to change.
        return node if isinstance(node, ast.expr) else super().visit(node)

    def visit_arg(self, node: ast.arg) -> ast.AST:
        node.annotation = None  # it would be evaluated on every run
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | list[ast.stmt]:
        if not node.module or not _source(node.module):
            return node
        lines, taken = [], {}
        for alias in node.names:
            if alias.name.islower() and _source(inner := f"{node.module}.{alias.name}"):
                lines.append(f"{alias.asname or alias.name} = __load__({inner!r})")
            else:
                taken[alias.asname or alias.name] = alias.name
        if taken:
            lines.append(f"_module = __load__({node.module!r})")
            lines += [f"{name} = _module.{attribute}" for name, attribute in taken.items()]
        return ast.parse("\n".join(lines)).body


def _source(name: str) -> Path | None:
    place = ROOT.joinpath(*name.split(".")[2:])
    found = (each for each in (place / "__init__.py", place.with_suffix(".py")) if each.is_file())
    return next(found, None) if name.startswith(PACKAGE) else None


def _compile(tree: ast.Module) -> CodeType:
    Lighten().visit(tree)
    return compile(tree, "", "exec", optimize=2)


def _plain_functions(scope: ast.Module | ast.ClassDef) -> list[str]:
    """Those that `unbundle.wake` can find by name."""
    found = [
        each.name
        for each in scope.body
        if isinstance(each, ast.FunctionDef) and not each.decorator_list
    ]
    for each in scope.body if isinstance(scope, ast.Module) else ():
        if isinstance(each, ast.ClassDef):
            found += [f"{each.name}.{method}" for method in _plain_functions(each)]
    return found


@functools.cache
def _sleeper() -> CodeType:
    code: CodeType = compile(SLEEPER, "", "eval").co_consts[0]
    return code


@functools.cache
def _compiled(module: str) -> CodeType:
    source = _source(module)
    assert source
    return _compile(ast.parse(source.read_bytes()))


def from_source(module: str, function: str) -> CodeType:
    """For one whose part cannot be read."""
    code = _compiled(module)
    for name in function.split("."):
        code = next(c for c in code.co_consts if isinstance(c, CodeType) and c.co_name == name)
    return code


def _lean(code: CodeType) -> CodeType:
    """Line numbers and names are a third of the size, and the hook prints no traceback."""
    constants = tuple(
        _lean(each) if isinstance(each, CodeType) else each for each in code.co_consts
    )
    has_stars = sum(bool(code.co_flags & each) for each in (CO_VARARGS, CO_VARKEYWORDS))
    parameters = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount + has_stars]
    # Other variables are reached by number. Newer Pythons match one that is also a cell by name.
    others = [e if e in code.co_cellvars else "" for e in code.co_varnames[len(parameters) :]]
    nameless = code.replace(co_name="", co_qualname="", co_varnames=(*parameters, *others))
    return nameless.replace(co_consts=constants, co_linetable=b"")
