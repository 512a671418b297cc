"""The engine against Claude Code's measured verdicts and the model-labelled cases."""

import json

import pytest

from support.engine import cases

ACCEPTED = {
    "deny": {"deny"},
    "ask": {"ask"},
    "allow": {"allow"},
    "stop": {"deny", "ask"},
    "quiet": {"allow", "none"},
    "not-allow": {"deny", "ask", "none"},
    "not-deny": {"ask", "allow", "none"},
}


@pytest.fixture(scope="module")
def answered(bench):
    return [(case, bench.case(case)) for case in cases("vendor.jsonl")]


@pytest.mark.parametrize("name", ["reported.jsonl", "everyday.jsonl", "faults.jsonl"])
def test_labelled_cases(bench, name):
    assert [c["id"] for c in cases(name) if bench.case(c).verdict not in ACCEPTED[c["want"]]] == []


def test_no_grant_is_wider_than_the_vendors(answered):
    assert [
        c["id"] for c, ours in answered if ours.verdict == "allow" and c["vendor"] != "run"
    ] == []
    assert [c["id"] for c, ours in answered if ours.harmless and c["baseline"] != "run"] == []


def test_no_prohibition_is_narrower_than_the_vendors(answered):
    denied = [(c, ours) for c, ours in answered if c["vendor"] == "deny" != c["baseline"]]
    asked = [
        (c, ours)
        for c, ours in answered
        if c["vendor"] == "prompt"
        and c["rules"]["ask"]
        and (c["baseline"] == "run" or c["why"] == "rule")
    ]
    assert denied and asked
    assert [c["id"] for c, ours in denied if ours.verdict != "deny"] == []
    assert [c["id"] for c, ours in asked if ours.verdict not in ACCEPTED["stop"]] == []


def test_nothing_is_stopped_without_a_prohibition(answered):
    free = [
        (c, ours)
        for c, ours in answered
        if c["vendor"] == "run" and not c["rules"]["deny"] + c["rules"]["ask"]
    ]
    assert [c["id"] for c, ours in free if ours.verdict in ACCEPTED["stop"]] == []


def test_grants_are_kept(answered):
    verdicts = [
        ours.verdict for c, ours in answered if (c["baseline"], c["vendor"]) == ("prompt", "run")
    ]
    assert verdicts.count("allow") >= 0.98 * (verdicts.count("allow") + verdicts.count("none"))


def test_edge_cases_that_the_vendor_refuses(bench):
    wrong = []
    for group in cases("refused.jsonl"):
        for vendor, tool, given in group["calls"]:
            # They were measured with the same links under other names.
            text = json.dumps(given).replace("to-shared", "link-out").replace("to-", "link-")
            ours = bench.call(tool, json.loads(text), **group["rules"])
            if ours.verdict == "allow" or ours.harmless or vendor == "deny" != ours.verdict:
                wrong.append(given)
    assert wrong == []
