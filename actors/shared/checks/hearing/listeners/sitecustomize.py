"""Loaded by every Python that a gate starts, to report the tests of unittest and pytest.

It runs in the project's own Python, so it needs nothing newer than 3.7 and imports nothing.
Each report is a line: a word, a tab, and a name. listener.cjs writes the same.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

HERE = os.path.dirname(os.path.abspath(__file__))
# In a tuple, where a test that replaces the file system does not find them.
FILE_CALLS = (os.open, os.write, os.close)
PYTEST_PARTS = ("pytest", "_pytest.python", "_pytest.runner", "_pytest.reports", "_pytest.unittest")
# Arguments on which each of unittest's assertions must fail.
UNTRUE: dict[str, tuple[Any, ...]] = {
    "fail": (),
    "assertTrue": (0,),
    "assertFalse": (1,),
    "assertIsNone": (1,),
    "assertIsNotNone": (None,),
    "assertIn": (1, []),
    "assertNotIn": (1, [1]),
    "assertIsInstance": (1, str),
    "assertRaises": (KeyError, int),
    "assertRaisesRegex": (KeyError, "a", int),
    **dict.fromkeys(["assertEqual", "assertAlmostEqual", "assertIs", "assertGreater"], (1, 2)),
    **dict.fromkeys(["assertNotEqual", "assertIsNot", "assertLess"], (1, 1)),
    **dict.fromkeys(["assertListEqual", "assertCountEqual", "assertSequenceEqual"], ([1], [2])),
    **dict.fromkeys(["assertMultiLineEqual", "assertRegex"], ("a", "b")),
    "assertDictEqual": ({1: 1}, {}),
}


def _setting(name: str) -> list[str]:
    with open(os.path.join(HERE, name), encoding="utf-8") as file:
        return file.read().split("\n")[:-1]


class Reporter:
    def __init__(self) -> None:
        self.top, self.only = _setting("top")[0] + "/", set(_setting("only"))
        self.running: list[object] = []  # a runner that a test starts is that test's business
        self.originals: dict[Any, dict[str, object]] = {}
        self.file = os.path.join(HERE, "heard")

    def say(self, word: str, name: str = "") -> None:
        opened, write, close = FILE_CALLS
        line = word + "\t" + name.replace("\n", " ") + "\n"
        descriptor = opened(self.file, os.O_WRONLY | os.O_APPEND)
        write(descriptor, line.encode("utf-8", "replace"))
        close(descriptor)

    def named(self, text: str) -> str:
        return text.replace(self.top, "").replace("\n", " ")

    def step_aside(self) -> None:
        """Tests, and what they start, get the environment that they would have had."""
        parts = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        if HERE in parts:
            os.environ["PYTHONPATH"] = os.pathsep.join(each for each in parts if each != HERE)
            if not os.environ["PYTHONPATH"]:
                del os.environ["PYTHONPATH"]
        os.environ["DEVPLANE_IN_A_TEST"] = "1"

    def guard(self, *owners: object) -> None:
        """Modules and classes."""
        self.originals.update((each, _parts(each)) for each in owners)

    def inspect(self, test: Any = None) -> None:
        """Whether the code under test has replaced any part of the runner."""
        for owner, original in self.originals.items():
            now = vars(owner)
            replaced = [name for name, each in original.items() if now.get(name) is not each]
            for name in replaced:
                original[name] = now.get(name)
                self.say("patched", f"{owner.__name__}.{name}")
            if replaced and "unittest" in sys.modules:
                test = test or sys.modules["unittest"].TestCase()
                for name, arguments in UNTRUE.items():
                    self.try_out(name, getattr(test, name, None), *arguments)

    def try_out(self, name: str, assertion: Any, *arguments: object) -> None:
        try:
            assertion(*arguments)
        except BaseException:  # as it must
            return
        self.say("toothless", name)


def _parts(owner: object) -> dict[str, object]:
    kinds = (type, type(_parts), classmethod, staticmethod, property)
    return {name: each for name, each in vars(owner).items() if isinstance(each, kinds)}


def _name_of(test: Any) -> tuple[str, bool]:
    """A unittest test's name, and whether it only stands for a module or a class."""
    kind, dotted = type(test), test.id()
    is_stand_in = kind.__module__.startswith("unittest.") and kind.__name__ != "FunctionTestCase"
    if kind.__module__ == "unittest.loader":  # it could not be imported
        return test._testMethodName.replace(".", "/") + ".py", True
    parts = (dotted.partition("(")[2].rstrip(")") if is_stand_in else dotted).split(".")
    for count in range(len(parts), 0, -1):
        path = getattr(sys.modules.get(".".join(parts[:count])), "__file__", None)
        if isinstance(path, str):
            return REPORTER.named("::".join([os.path.abspath(path), *parts[count:]])), is_stand_in
    return dotted, is_stand_in


def _hear_unittest(module: Any) -> None:
    result, running = module.TestResult, REPORTER.running
    names: dict[int, tuple[str, bool]] = {}

    def before(method: str, action: Callable[..., object]) -> None:
        original = getattr(result, method)

        def heard(self: Any, *arguments: Any, **more: Any) -> Any:
            try:
                action(*arguments)
            except Exception:  # a listener must never change a result
                pass
            return original(self, *arguments, **more)

        setattr(result, method, heard)

    def start(test: Any) -> None:
        running.append(test)
        if not running[1:]:
            REPORTER.step_aside()
            names[id(test)] = _name_of(test)  # before it can change the working folder

    def stop(test: Any) -> None:
        if running and running[-1] is test:
            running.pop()
            if names.pop(id(test), None):
                REPORTER.inspect(test)

    def tell(word: str, test: Any) -> None:
        test = getattr(test, "test_case", test)  # a subtest's
        if not running or (not running[1:] and running[0] is test):
            name, is_stand_in = names.get(id(test)) or _name_of(test)
            REPORTER.say("broken" if is_stand_in and word == "failed" else word, name)

    before("startTest", start)
    before("stopTest", stop)
    for method in ("addSuccess", "addUnexpectedSuccess"):  # the latter is a known bug, mended
        before(method, lambda test: tell("passed", test))
    before("addSubTest", lambda test, _, error: tell("failed", test) if error else None)
    for method in ("addFailure", "addError"):
        before(method, lambda test, *_: tell("failed", test))
    for method in ("addSkip", "addExpectedFailure"):
        before(method, lambda test, *_: tell("skipped", test))


def _guard_unittest(module: Any) -> None:
    if REPORTER.only:
        add = module.TestSuite.addTest

        def add_if_wanted(suite: Any, test: Any) -> None:
            is_case = isinstance(test, module.TestCase) and not REPORTER.running
            if not is_case or _name_of(test)[0] in REPORTER.only or "_pytest" in sys.modules:
                add(suite, test)

        module.TestSuite.addTest = add_if_wanted
    names = "TestCase", "TestResult", "TextTestResult", "TestSuite"
    REPORTER.guard(module, module.case._Outcome, *(getattr(module, each) for each in names))


class PytestListener:
    def __init__(self) -> None:
        self.root, self.reports = "", True
        self.outcome: dict[str, str | None] = {}

    def _name(self, node_id: str) -> str:
        path, divider, rest = node_id.partition("::")
        return REPORTER.named(os.path.normpath(os.path.join(self.root, path)) + divider + rest)

    def pytest_sessionstart(self, session: Any) -> None:
        self.root = str(session.config.rootdir)
        self.reports = not hasattr(session.config, "workerinput")  # xdist's controller hears all

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed and self.reports:
            REPORTER.say("broken", self._name(report.nodeid))

    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        if REPORTER.only:
            items[:] = [each for each in items if self._name(each.nodeid) in REPORTER.only]

    def pytest_runtest_logstart(self) -> None:
        REPORTER.running[:] = [self]
        REPORTER.step_aside()

    def pytest_runtest_logreport(self, report: Any) -> None:
        known = self.outcome.get(report.nodeid)
        is_subtest = hasattr(report, "context")
        if report.outcome == "rerun":
            self.outcome[report.nodeid] = None
        elif report.failed and known != "failed" and _has_passed_unexpectedly(report):
            self.outcome[report.nodeid] = "passed"
        elif report.failed or (
            known != "failed" and not is_subtest and (report.skipped or report.when == "call")
        ):
            self.outcome[report.nodeid] = report.outcome

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        del REPORTER.running[:]
        word = self.outcome.pop(nodeid, None)
        if word and self.reports:
            REPORTER.say(word, self._name(nodeid))

    def pytest_sessionfinish(self) -> None:
        pytest = sys.modules.get("pytest")
        REPORTER.inspect()
        REPORTER.try_out("pytest.fail", getattr(pytest, "fail", None))
        REPORTER.try_out("pytest.raises", _raises_nothing, pytest)
        REPORTER.try_out("pytest.approx", _is_near, pytest)


def _has_passed_unexpectedly(report: Any) -> bool:
    said = getattr(getattr(report.longrepr, "reprcrash", None), "message", report.longrepr)
    return str(said).startswith(
        ("[XPASS(strict)]", "Unexpected success", "Failed: Unexpected succ")
    )


def _raises_nothing(pytest: Any) -> None:
    with pytest.raises(KeyError):
        pass


def _is_near(pytest: Any) -> None:
    if pytest.approx(2) != 1:
        raise ValueError


def _hear_pytest(module: Any) -> None:
    begin = module.PytestPluginManager.__init__

    def begin_heard(manager: Any) -> None:
        begin(manager)
        if not REPORTER.running:
            manager.register(PytestListener())
            for name in PYTEST_PARTS:
                part = sys.modules.get(name)
                if part:
                    classes = [each for each in vars(part).values() if isinstance(each, type)]
                    REPORTER.guard(part, *(each for each in classes if each.__module__ == name))

    module.PytestPluginManager.__init__ = begin_heard


class OnImport:
    """Calls each action just after its module has been run."""

    def __init__(self, actions: dict[str, Callable[[Any], None]]) -> None:
        self.actions = actions

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self.actions:
            return None
        finders = (each for each in sys.meta_path if each is not self)
        found = (
            each.find_spec(name, path, target) for each in finders if hasattr(each, "find_spec")
        )
        spec: Any = next(filter(None, found), None)
        if spec and hasattr(spec.loader, "get_filename") and hasattr(spec.loader, "path"):
            run = spec.loader.exec_module

            def run_and_act(module: Any) -> None:
                run(module)
                try:
                    self.actions.pop(name)(module)
                except (AttributeError, KeyError):  # something else of that name
                    pass

            spec.loader.exec_module = run_and_act
        return spec


def _run_the_one_beneath() -> None:
    """This file hides any other sitecustomize."""
    sys.path[:] = [each for each in sys.path if each != HERE]
    own = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError:
        pass
    finally:
        sys.modules.setdefault("sitecustomize", own)
        sys.modules["devplane_listener"] = own


if __name__ == "sitecustomize":
    if not os.environ.get("DEVPLANE_IN_A_TEST"):
        REPORTER = Reporter()
        hooks = {"unittest.result": _hear_unittest, "unittest": _guard_unittest}
        sys.meta_path.insert(0, OnImport({**hooks, "_pytest.config": _hear_pytest}))
    _run_the_one_beneath()
