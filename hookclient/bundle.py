"""The hook's modules compiled into one cached file, which `launch` runs and `unbundle` opens.

Importing some forty modules one by one costs more than all the rest of a decision, and an
installer may have compiled no bytecode at all.
"""

import _imp
import ast
import contextlib
import marshal
import os
import sys
from importlib.machinery import PathFinder
from inspect import CO_VARARGS, CO_VARKEYWORDS
from pathlib import Path
from types import CodeType

from devplane.hookclient.system import keep

PACKAGE, ENTRY = "devplane.hookclient", "devplane.hookclient.hook"
LIBRARIES = ("_json", "_socket")
# Imported inside functions, and so not unpacked until a call needs them.
OCCASIONAL = (
    *("secrets", "secretforms", "passphrases", "answering"),
    *("observe", "privacy", "heredocs", "engine.planning", "engine.web"),
    *("engine.shell.archives", "engine.shell.finding", "engine.shell.abbreviations"),
    *("engine.suspicion", "engine.shell.gitreach", "engine.owncommands"),
)
ROOT = Path(__file__).parent

Module = tuple[str, str, CodeType | None]  # name, source file, code


def write(path: str, launcher: str, vendor: str = "claude") -> None:
    """A cache that cannot be written only makes the hook slower."""
    with contextlib.suppress(OSError):
        state = str(Path(path).parents[1])
        keep(state, path, b"-")  # fails before the compiling, if it is going to
        data, more = Bundle(vendor).contents(launcher)
        keep(state, f"{path}.more", more)
        keep(state, path, _imp.source_hash(sys.hexversion, data) + data)


class Bundle:
    def __init__(self, vendor: str) -> None:
        self._modules: dict[str, Module] = {}
        self._stamps: dict[str, int] = {}
        for name in LIBRARIES:
            spec = PathFinder.find_spec(name)
            if spec and spec.has_location and spec.origin:  # otherwise it is built in
                self._modules[name] = name, spec.origin, None
                self._stamps[spec.origin] = os.stat(spec.origin).st_ctime_ns
        self._add(ENTRY)
        self._add(f"{PACKAGE}.{vendor}")
        self._always = list(self._modules.values())
        for name in (f"{PACKAGE}.{each}" for each in OCCASIONAL):
            if not _source(name):
                raise ModuleNotFoundError(f"No module named {name!r}")
            self._add(name)

    def contents(self, launcher: str) -> tuple[bytes, bytes]:
        """What every call loads, and the occasional modules, which that knows by their hash."""
        rest = list(self._modules.values())[len(self._always) :]
        more = marshal.dumps({name: marshal.dumps(code) for name, _, code in rest})
        loader, stamps = _compile(self._parse(ROOT / "unbundle.py")), [*self._stamps.items()]
        more_hash = _imp.source_hash(0, more)
        return marshal.dumps((loader, launcher, stamps, self._always, more_hash)), more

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
        self._modules[name] = name, str(source), _compile(tree)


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
    return _lean(compile(tree, "", "exec", optimize=2))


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
