"""docs/security.md against the tests that it names, and against the guards."""

import ast
import re

from devplane.hookclient.engine import owncommands
from support.machine import ROOT

PAGE = (ROOT / "docs/security.md").read_text()
NAMED = re.compile(r"`(tests/[\w/]+\.py)::(\w+)`")


def section(title):
    return PAGE.partition(f"\n## {title}\n")[2].partition("\n## ")[0]


def test_every_test_that_the_page_names_exists():
    named = NAMED.findall(PAGE)
    assert len(named) == PAGE.count("::") > 0
    defined = {
        (path, node.name)
        for path in {path for path, _ in named}
        if (ROOT / path).exists()
        for node in ast.parse((ROOT / path).read_text()).body
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test_")
    }
    assert [each for each in named if each not in defined] == []


def test_every_promise_names_a_test():
    rows = [line for line in section("Promises").split("\n") if line.startswith("| ")]
    assert {row for row in rows if not NAMED.search(row)} == {"| Promise | Test |"}


def test_the_commands_that_agents_may_run_are_the_listed_ones():
    rows = PAGE.partition("| Under | Commands |")[2].partition("\n\n")[0].split("\n")[2:]
    named = [re.findall(r"`(\w+)`", row) for row in rows]
    listed = [
        f"{group} {verb}".removeprefix("devplane ") for group, *rest in named for verb in rest
    ]
    assert sorted(listed) == sorted(owncommands.READ_ONLY)
