"""A prohibition that was written wrongly never lets a grant through."""

import pytest

from devplane.hookclient.engine.compile import compile_policy

GRANTS = ["Bash", "Edit(//**)", "Read(//**)", "WebFetch", "WebSearch", "mcp__db"]
PUSH, TEST = ("Bash", {"command": "git push a"}), ("Bash", {"command": "npm test"})
SECRET, SOURCE = (("Write", {"file_path": name}) for name in ("secrets/key.pem", "src/app.ts"))
SEARCH = ("WebSearch", {"query": "a"})


def fetch(url):
    return "WebFetch", {"url": url}


@pytest.mark.parametrize("verdict", ["deny", "ask"])
@pytest.mark.parametrize(
    ("rule", "meant", "other"),
    [
        ("Write(secrets/**)", SECRET, SOURCE),
        ("write(secrets/**", SECRET, SOURCE),
        ("Edit(*.{pem,key})", SECRET, SOURCE),
        ("Edit(secrets:*)", SECRET, SOURCE),
        ('Edit("secrets")', SECRET, SOURCE),
        ("Edit(a, secrets)", SECRET, SOURCE),
        ("Edit(secrets\\key.pem)", SECRET, SOURCE),
        ("Edit($HOME/a)", ("Write", {"file_path": "~/a"}), SOURCE),
        ("Bash(git push *", PUSH, TEST),
        ("Bash (git push *)", PUSH, TEST),
        ("Bash(git push *),", PUSH, TEST),
        ("Bahs(git push *)", PUSH, TEST),
        ("Bash(rm *), Bash(git push *)", PUSH, TEST),
        ("Bash(git\u200b push *)", PUSH, TEST),
        ("Bash(command:git push *)", PUSH, TEST),
        ("Bash('git push *')", PUSH, TEST),
        ("Bash(git:* push *)", PUSH, TEST),
        ("Edit(app/[id]/**)", ("Write", {"file_path": "app/[id]/page.tsx"}), SOURCE),
        ("Bahs(git:*)", PUSH, TEST),
        ("bash(git:*)", PUSH, TEST),
        ("Monitor(git:*)", PUSH, TEST),
        ("Write(secrets:*)", SECRET, SOURCE),
        ("bash", PUSH, SOURCE),
        ("WebFetch(https://a.example/*)", fetch("https://a.example/b"), fetch("https://b.example")),
        ("mcp__db__drop(table:a)", ("mcp__db__drop", {"table": "a"}), ("mcp__db__drop", {})),
    ],
)
def test_one_whose_meaning_is_plain_is_enforced(bench, verdict, rule, meant, other):
    answers = [bench.call(*call, allow=GRANTS, **{verdict: [rule]}) for call in (meant, other)]
    assert [each.verdict for each in answers] == [verdict, "allow"]


@pytest.mark.parametrize(
    ("rule", "could_cover", "could_not"),
    [
        ("Bash()", TEST, SOURCE),
        ("Bash(" + "a" * 5_000 + ")", TEST, SOURCE),
        ("Edit(../repo/secrets/**)", SECRET, SOURCE),
        ("Edit(secrets/[a-z.pem)", SECRET, SOURCE),
        ("Write(content:*key*)", ("Bash", {"command": "echo key > a"}), TEST),
        ("WebSearch(passwords)", SEARCH, TEST),
        ("mcp__db__drop(users)", ("mcp__db__drop", {}), ("mcp__db__list", {})),
        ("WebFetch(a.example/admin)", fetch("https://a.example/b"), fetch("https://b.example")),
        ("git push *", PUSH, None),
        (".env", SOURCE, None),
        ("Shell(git push *)", PUSH, None),
        ("Shell(git:*)", PUSH, None),
        ("Edit(a) and git push", PUSH, None),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_otherwise_the_grants_that_it_could_have_covered_ask(bench, rule, could_cover, could_not):
    verdict = bench.call(*could_cover, deny=[rule], allow=GRANTS)
    assert (verdict.verdict, verdict.rule) == ("ask", rule[:200])
    assert bench.call(*could_cover, deny=[rule]).verdict == "none"
    assert not could_not or bench.call(*could_not, deny=[rule], allow=GRANTS).verdict == "allow"


def test_a_grant_or_an_exception_is_never_mended(bench):
    assert bench.call(*PUSH, allow=["Bash(git push *", "Bahs(git *)"]).verdict == "none"
    rules = {"deny": ["Edit(secrets/*)", "Edit(!/secrets/key.pem)"], "allow": GRANTS}
    assert [bench.call(*call, **rules).verdict for call in (SECRET, SOURCE)] == ["deny", "allow"]


def test_the_error_says_what_is_in_force():
    errors = compile_policy({"deny": ["Bahs(rm *)", "rm *"]})[1]
    assert "write Bash(rm *). Until then it is enforced as Bash(rm *)" in errors[0][2]
    assert "could have covered ask" in errors[1][2]
