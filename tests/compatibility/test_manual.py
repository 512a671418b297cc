"""Each example in a release's manual is answered as it was then, or has its upgrade step."""

import json

import pytest

from support import manual, release
from support.examples import require_valid_toml
from support.github import GH
from support.machine import ROOT
from support.selection import needs

RECORDS = {
    each.name: json.loads((each / manual.RECORD).read_text()) for each in release.RELEASES.iterdir()
}
NEEDS = {"pages": ["bash", "curl"], "sandbox": ["bwrap"], "pull_requests": [GH]}
# The test that types each example that does not end by itself.
ELSEWHERE = {"devplane demo --open": "tests/actors/board/test_demo.py"}
# What is answered differently now: the fact that is gone, and the changelog's words about it.
GUARDED = ("work finish w-1", "stop", "service install", "memory add a", "say w-1 a")
CHANGED = {
    (f"devplane explain 'devplane {each}'", "verdict = ask"): "those that used to ask are denied"
    for each in GUARDED
}

each_release = pytest.mark.parametrize("name", RECORDS)


def cases():
    for form in ("text", "json"):
        for tour in manual.TOURS:
            is_cheap = (tour, form) in [("pages", "text"), ("rules", "json")]
            yield pytest.param(tour, form, marks=[] if is_cheap else [pytest.mark.wide])


@each_release
@pytest.mark.parametrize(("tour", "form"), list(cases()))
def test_its_examples_are_answered_as_they_were(machine, name, tour, form):
    needs(*NEEDS.get(tour, ["git"]))
    now = manual.answers(machine, tour, form)
    gone = [
        f"{line}: {fact}, now {[each for each in now[line] if not each.startswith(' ')]}"
        for line, facts in RECORDS[name][form][tour].items()
        for fact in facts
        if fact not in now[line] and (line.strip(), fact) not in CHANGED
    ]
    assert not gone, "\n".join(gone)


@each_release
def test_no_example_goes_untyped(name):
    typed = {line for tour in RECORDS[name]["text"].values() for line in tour}
    assert set(RECORDS[name]["lines"]) - typed == ELSEWHERE.keys()
    assert all((ROOT / each).exists() for each in ELSEWHERE.values())


def test_each_change_has_its_upgrade_step():
    changelog = " ".join((ROOT / "docs/changelog.md").read_text("utf-8").split())
    assert not [step for step in CHANGED.values() if step not in changelog]


@each_release
def test_its_configurations_pass_check(name, tmp_path):
    for text in (*RECORDS[name]["files"], manual.PROJECT, manual.MACHINE):
        require_valid_toml(text, tmp_path)
