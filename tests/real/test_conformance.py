"""`devplane conformance` against the pinned Claude Code. The command brings its own seal."""

import pytest

from devplane.ops.conformance import MEASURED_VERSION, compare
from support import sealed

CLAUDE = sealed.AGENTS / "node_modules/.bin/claude"


@pytest.mark.wide
def test_a_sample_of_the_built_in_corpus_has_no_fault(machine):
    sealed.require_agents()
    report = machine.json("conformance", "--claude", CLAUDE, "--calls", 280, "--seed", 1)
    assert (report["claude_version"], report["calls"]) == (MEASURED_VERSION, 280)
    assert report["counts"]["grant kept"] > 30 and report["counts"]["stricter"] > 0


@pytest.mark.wide
def test_the_users_own_rules_are_measured_and_the_rest_are_named(machine):
    sealed.require_agents()
    machine.configure(policy={"never_auto": ["Bash(zap *)", "PowerShell(rm *)"]})
    report = machine.json("conformance", "--claude", CLAUDE, "--calls", 30, "--seed", 1)
    assert report["unmeasured_rules"] == ["PowerShell(rm *)"]
    assert {each["rule"] for each in report["disagreements"]} == {"Bash(zap *)"}


@pytest.mark.parametrize(
    ("ours", "vendor", "baseline", "kind"),
    [
        ("allow", "prompt", "prompt", "widened"),
        ("ask", "deny", "run", "missed"),
        ("none", "prompt", "run", "missed"),
        ("none", "run", "prompt", "grant lost"),
        ("deny", "run", "run", "stricter"),
        ("none", "unanswered", "run", "unanswered"),
    ],
)
def test_each_kind_of_disagreement_is_recognised(ours, vendor, baseline, kind):
    answer = {"ours": ours, "vendor": vendor, "harmless": False, "why": "", "rule": ""}
    assert compare.classify(answer, baseline, {"deny": ["a"], "ask": ["b"]}) == kind
