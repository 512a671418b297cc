"""A pytest plugin that decides which tests run, and whether one may skip."""

import os
import shutil
import sys

import pytest

FULL = bool(os.environ.get("DEVPLANE_TEST_FULL"))
LINUX_ONLY = {
    "test_bodies_that_unpack_to_far_more_stay_under_the_memory_cap": "reads peak memory in /proc",
    "test_whatever_bash_runs_the_engine_has_seen": "its oracle is /bin/bash, 3.2 on macOS",
    "test_syntax_errors_are_those_that_bash_reports": "its oracle is /bin/bash, 3.2 on macOS",
}


def needs(*programs):
    """The first one's path."""
    if missing := [each for each in programs if not shutil.which(each)]:
        pytest.skip(f"needs {', '.join(map(str, missing))}; .ci/install-agents installs it")
    return shutil.which(programs[0])


def examples(count):
    """How many Hypothesis tries, of the `count` that a full run does."""
    return count if FULL else count // 5


def _is_wide(item):
    is_real_agent = item.path.parent.name == "real" and item.get_closest_marker("sealed")
    is_later_case = item.get_closest_marker("sampled") and any(item.callspec.indices.values())
    return (
        item.get_closest_marker("wide")
        or is_later_case
        or (is_real_agent and not item.get_closest_marker("always"))
    )


def pytest_collection_modifyitems(config, items):
    if not FULL:
        config.hook.pytest_deselected(items=list(filter(_is_wide, items)))
        items[:] = [each for each in items if not _is_wide(each)]


def pytest_runtest_setup(item):
    if sys.platform != "linux" and (why := LINUX_ONLY.get(item.originalname)):
        pytest.skip(f"needs Linux: {why}")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("DEVPLANE_TEST_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"no test may skip here: {report.longrepr[-1]}"
    return report
