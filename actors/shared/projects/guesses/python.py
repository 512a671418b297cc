"""The checks of a Python project, and a setup that installs every tool that they call."""

import re
import shlex
from pathlib import Path

from devplane.actors.shared.projects.guesses.declared import FOR_TESTS, Declared, name_of
from devplane.actors.shared.projects.guesses.parts import Check, Found, is_shared, text_of

# Extras that no test is likely to need, or that are very large.
NOT_FOR_CHECKS = re.compile(r"docs?\b|documentation|bench|gpu|cuda|cu\d|rocm|tpu|release")
PYTEST_PLUGINS = {
    "--cov": "pytest-cov",
    "asyncio_mode": "pytest-asyncio",
    "DJANGO_SETTINGS_MODULE": "pytest-django",
}
SINGLE_TEST_FILES = ("test.py", "tests.py")  # which pytest does not find by itself
RUFF_IS_HELD = re.compile(r"""\bruff *(==|~=|[^"'\n]*<|= *["'][\^~=]*\d)""")
UNPINNED_RUFF = (
    "ruff is not among the checks: nothing pins its version, so a new release could turn the base "
    "red and stop all work. Pin it, then run `devplane init` again"
)
PRE_COMMITS_RUFF = re.compile(r"ruff-pre-commit\S*\s+rev:.*?\bv?(\d+\.\d+\.\d+)")


def guess(root: Path) -> Found:
    declared = Declared(root)
    checks = _checks(declared)
    if (root / "uv.lock").exists() or ("uv" in declared.tools and declared.project):
        runner, setup = "uv run ", _uv(declared, list(checks))
    elif "poetry" in declared.tools or (root / "poetry.lock").exists():
        runner, setup = "poetry run ", _poetry(declared, list(checks))
    else:
        runner, setup = "", pip_line(root)
        checks |= {"pytest": f"python3 -m {checks['pytest']}"} if "pytest" in checks else {}
    return [Check(runner + each) for each in checks.values()], setup


def _checks(declared: Declared) -> dict[str, str]:
    """By the package that each needs."""
    root, tools, checks = declared.root, declared.tools, {}
    own = _ruffs_own_settings(root)
    if ("ruff" in tools or own) and _pins_ruff(declared):
        fixes = tools.get("ruff", {}).get("fix") or re.search(r"(?m)^fix\s*=\s*true", own)
        checks["ruff"] = "ruff check --no-fix ." if fixes else "ruff check ."
    ini = declared.ini("setup.cfg", "mypy") | declared.ini("mypy.ini", "mypy")
    # Where only pre-commit or tox installs mypy, they also hold the stubs that it needs.
    if ("mypy" in tools or ini) and _for_checks(declared, "mypy"):
        knows_where = {"files", "packages", "modules"} & {*tools.get("mypy", ini)}
        checks["mypy"] = "mypy" if knows_where else f"mypy {_source(declared)}"
    is_pytest = "pytest" in tools or declared.lists("pytest") or (root / "pytest.ini").is_file()
    if (root / "manage.py").is_file() and not is_pytest:
        checks["django"] = "python3 manage.py test"
    elif _has_tests(root):
        checks["pytest"] = "pytest"
    elif single := [name for name in SINGLE_TEST_FILES if (root / name).is_file()]:
        checks["pytest"] = f"pytest {single[0]}"
    elif is_pytest:
        checks["pytest"] = "pytest"
    return checks


def _pins_ruff(declared: Declared) -> bool:
    root = declared.root
    if not declared.lists("ruff"):
        return bool(PRE_COMMITS_RUFF.search(text_of(root / ".pre-commit-config.yaml")))
    listed = [text_of(root / name) for name in ("pyproject.toml", "setup.cfg", *declared.files)]
    is_locked = is_shared(root, "uv.lock") or is_shared(root, "poetry.lock")
    return is_locked or any(map(RUFF_IS_HELD.search, listed))


def left_out(root: Path) -> list[str]:
    """What the person might expect among the checks, and why it is not."""
    declared = Declared(root)
    is_used = "ruff" in declared.tools or bool(_ruffs_own_settings(root))
    return [UNPINNED_RUFF] * (is_used and not _pins_ruff(declared))


def _ruffs_own_settings(root: Path) -> str:
    return text_of(root / "ruff.toml") + text_of(root / ".ruff.toml")


def _for_checks(declared: Declared, package: str) -> bool:
    """Whether it is listed anywhere but in a file that only another runner installs."""
    files = (declared.files[name] for name in _test_files(declared))
    every = (declared.always, *declared.groups.values(), *declared.extras.values(), *files)
    return any(package in map(name_of, each) for each in every)


def _has_tests(root: Path) -> bool:
    patterns = ["tests/**/*.py", "test/**/*.py", "[!.]*/tests/test_*.py", "src/*/tests/test_*.py"]
    patterns += [folder + name for folder in ("", "[!.]*/") for name in ("test_*.py", "*_test.py")]
    return any(any(root.glob(each)) for each in patterns)


def _source(declared: Declared) -> str:
    """Tests, examples and scripts seldom meet the package's own standard."""
    package = name_of(str(declared.project.get("name", ""))).replace("-", "_")
    places = (each for each in ("src", package, f"{package}.py") if each.removesuffix(".py"))
    return next((each for each in places if (declared.root / each).exists()), ".")


def _test_files(declared: Declared) -> list[str]:
    def is_wanted(name: str) -> bool:
        words = set(re.split(r"[/_.-]", name)) - {"requirements", "txt"}
        return all(map(FOR_TESTS.fullmatch, words))

    return sorted(filter(is_wanted, declared.files), key=lambda name: name != "requirements.txt")


def _choose(
    declared: Declared, tools: list[str], have: list[str]
) -> tuple[list[str], list[str], list[str]]:
    """The groups and extras to install, and the packages that none of them brings."""
    groups = list(filter(FOR_TESTS.fullmatch, declared.groups))
    extras = list(filter(FOR_TESTS.fullmatch, declared.extras))
    kinds = ((groups, declared.groups), (extras, declared.extras))

    def is_brought(package: str) -> bool:
        listed = (each for chosen, every in kinds for name in chosen for each in every[name])
        names = {*map(name_of, [*declared.always, *have, *listed])}
        return package in names or (package == "pytest" and any("pytest-" in n for n in names))

    loose = []
    for tool in tools:
        for chosen, every in kinds:
            if not is_brought(tool):
                chosen += [name for name in every if tool in map(name_of, every[name])][:1]
        if not is_brought(tool):
            loose += _undeclared(declared, tool)
    return groups, extras, loose


def _undeclared(declared: Declared, tool: str) -> list[str]:
    """As pre-commit or tox would install it."""
    root = declared.root
    if tool == "ruff":
        pin = PRE_COMMITS_RUFF.search(text_of(root / ".pre-commit-config.yaml"))
        return [f"ruff=={pin[1]}" if pin else "ruff"]
    if tool == "pytest":
        settings = str(declared.tools.get("pytest")) + text_of(root / "pytest.ini")
        settings += str(
            [declared.ini("setup.cfg", "tool:pytest"), declared.ini("tox.ini", "pytest")]
        )
        plugins = [name for sign, name in PYTEST_PLUGINS.items() if sign in settings]
        listed = declared.for_tox()
        return listed + [each for each in ("pytest", *plugins) if each not in map(name_of, listed)]
    return [] if tool == "django" else [tool]


def _extra_options(declared: Declared, named: list[str], option: str) -> list[str]:
    """Tests cover optional features too, unless an extra of their own says what they need."""
    conflicts = declared.tools.get("uv", {}).get("conflicts", [])
    apart = {each.get("extra") for conflict in conflicts for each in conflict}
    extras = named
    if not any(map(FOR_TESTS.fullmatch, named)):
        usual = (e for e in declared.extras if e not in apart and not NOT_FOR_CHECKS.search(e))
        extras = list(dict.fromkeys([*named, *usual]))
    if len(extras) == len(declared.extras) > 1:
        return ["--all-extras"]
    return [word for name in extras for word in (option, name)]


def _uv(declared: Declared, tools: list[str]) -> str:
    settings = declared.tools.get("uv", {})
    default = settings.get("default-groups", ["dev"])
    default = [name for name in declared.groups if default == "all" or name in default]
    have = [each for name in default for each in declared.groups[name]]
    groups, extras, loose = _choose(declared, tools, have)
    words = ["--all-packages"] * ("workspace" in settings)
    words += _extra_options(declared, extras, "--extra")
    words += [word for name in groups if name not in default for word in ("--group", name)]
    words += ["--locked"] * is_shared(declared.root, "uv.lock")
    return shlex.join(["uv", "sync", *words]) + _then("uv pip install -q", loose)


def _poetry(declared: Declared, tools: list[str]) -> str:
    settings = declared.tools.get("poetry", {}).get("group", {})
    default = [name for name in declared.groups if not settings.get(name, {}).get("optional")]
    have = [each for name in default for each in declared.groups[name]]
    groups, extras, loose = _choose(declared, tools, have)
    words = _extra_options(declared, extras, "--extras")
    words += [word for name in groups if name not in default for word in ("--with", name)]
    return shlex.join(["poetry", "install", *words]) + _then("poetry run pip install -q", loose)


def _then(installer: str, packages: list[str]) -> str:
    return f" && {installer} {shlex.join(packages)}" if packages else ""


def pip_line(root: Path) -> str:
    """It installs into the work's own layer over the person's Python."""
    declared = Declared(root)
    files = _test_files(declared)
    have = [each for name in files for each in declared.files[name]]
    groups, extras, loose = _choose(declared, list(_checks(declared)), have)
    words = [word for name in files for word in ("-r", name)]
    if declared.project or "build-system" in declared.manifest or (root / "setup.py").is_file():
        words += ["-e", f".[{','.join(extras)}]" if extras else "."]
    # pip reads groups itself only from 25.1.
    words += dict.fromkeys([*(each for name in groups for each in declared.groups[name]), *loose])
    return f"python3 -m pip install -q {shlex.join(words)}" if words else ""
