"""What must hold for every input."""

import ast
import fnmatch
import functools
import itertools
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from devplane.hookclient import engine
from devplane.hookclient.engine import decide, wildcard
from devplane.hookclient.engine.compile import compile_policy
from devplane.hookclient.engine.model import Call, TooComplexError
from devplane.hookclient.engine.shell import runs
from devplane.ops.conformance import rulesets
from devplane.ops.conformance.generate import Generator
from devplane.ops.conformance.workspace import HOME, ROOT
from support.engine import cases
from support.selection import examples

SHELL_PIECES = [
    *"rm -rf git push cat .env bash -c eval x X= $X if then fi for in do done case esac".split(),
    *"xargs find -exec {} sudo env cd .. ~ * ? [ ] [[ ]] << <<< EOF function printf %s".split(),
    *" \n\t;&|()<>{}\\'\"`$#!,=\0é",
    *("$(", "${", "$((", "))", "$'", "&&", " ", " ", " "),
]
shell_text = st.lists(st.sampled_from(SHELL_PIECES), max_size=25).map("".join) | st.text()
ALL_RULES = {
    name: [rule for each in rulesets.CORPUS for rule in each.get(name, [])]
    for name in ("deny", "ask", "allow")
}
STRICTNESS = {"allow": 0, "none": 1, "ask": 2, "deny": 3}


def brute_force(pattern, text):
    if not pattern:
        return not text
    if pattern[0] == "*":
        return any(brute_force(pattern[1:], text[at:]) for at in range(len(text) + 1))
    return text[:1] == pattern[0] and brute_force(pattern[1:], text[1:])


def words(alphabet, longest):
    return [
        "".join(each) for n in range(longest + 1) for each in itertools.product(alphabet, repeat=n)
    ]


def test_star_matching_equals_brute_force():
    for pattern, text in itertools.product(words("ab*", 5), words("ab", 5)):
        assert wildcard.match_stars(pattern, text) == brute_force(pattern, text), (pattern, text)


@given(
    st.lists(st.sampled_from(["a", "b", "*", "?", "[ab]", "[!a]", "[a-c]", "[]]"]), max_size=6),
    st.text("abc]", max_size=6),
)
@settings(max_examples=examples(1000))
def test_name_matching_equals_fnmatch(elements, name):
    pattern = "".join(elements)
    assert wildcard.match_name(pattern, name) == fnmatch.fnmatchcase(name, pattern)


def test_path_matching_equals_brute_force():
    def reference(segments, names):
        if not segments or not names:
            return not segments and not names
        if segments[0] == "**":
            return any(reference(segments[1:], names[at:]) for at in range(len(names)))
        return fnmatch.fnmatchcase(names[0], segments[0]) and reference(segments[1:], names[1:])

    for leading, last, names in itertools.product(words("ab*#", 3), "ab*", words("ab", 4)[1:]):
        segments = tuple(each.replace("#", "**") for each in leading + last)
        assert wildcard.match_segments(segments, list(names)) == reference(segments, names)


@pytest.fixture(scope="module")
def context(bench):
    return bench.context(**{**ALL_RULES, "allow": ALL_RULES["allow"][:30]})


def judged(call, context):
    """Without the net that turns an internal error into an ask."""
    try:
        return decide.judge(call, context).verdict
    except TooComplexError:
        return "ask"


@given(st.sampled_from(["Bash", "PowerShell"]), shell_text)
@settings(max_examples=examples(3000))
def test_no_command_raises(context, tool, command):
    assert judged(Call(tool, {"command": command}), context) in STRICTNESS


@given(
    st.sampled_from([*decide.SUBJECTS, "mcp__db__x"]),
    st.dictionaries(
        st.sampled_from("command file_path path pattern glob type url skill subagent_type".split()),
        st.none() | st.integers() | st.lists(st.text(), max_size=1) | shell_text,
    ),
)
@settings(max_examples=examples(1000))
def test_no_parameters_raise(context, tool, parameters):
    assert judged(Call(tool, parameters), context) in STRICTNESS


@given(
    st.sampled_from(["Bash", "Read", "Edit", "WebFetch", "Skill", "PowerShell", "mcp__a", ""]),
    shell_text,
)
@settings(max_examples=examples(1000))
def test_no_rule_raises(bench, tool, inner):
    rules = [f"{tool}({inner})", tool + inner]
    context = bench.context(deny=rules, allow=rules)
    for call in (
        Call("Bash", {"command": "cat a | rm -rf b"}),
        Call("PowerShell", {"command": "rm a"}),
    ):
        assert judged(call, context) in STRICTNESS


@functools.cache
def generated_calls(index):
    return Generator(rulesets.CORPUS[index], "properties").calls(60)


@given(st.data())
@settings(max_examples=examples(500))
def test_adding_a_prohibition_never_widens(bench, data):
    index = data.draw(st.integers(0, len(rulesets.CORPUS) - 1))
    tool, given_input = data.draw(st.sampled_from(generated_calls(index)))
    given_input = {
        k: v.replace(ROOT, "{root}").replace(HOME, "{home}") if isinstance(v, str) else v
        for k, v in given_input.items()
    }
    rules, name = rulesets.CORPUS[index], data.draw(st.sampled_from(["deny", "ask"]))
    extra = data.draw(
        st.sampled_from([r for rules in ALL_RULES.values() for r in rules if "(!" not in r])
    )
    before = bench.call(tool, given_input, **rules)
    after = bench.call(tool, given_input, **rules | {name: [*rules.get(name, []), extra]})
    assert STRICTNESS[after.verdict] >= STRICTNESS[before.verdict]


def test_the_named_rule_alone_reproduces_a_verdict(bench):
    checked = 0
    for case in cases("vendor.jsonl") + cases("reported.jsonl"):
        verdict = bench.case(case)
        owner = next(
            (name for name, rules in bench.expand(case["rules"]).items() if verdict.rule in rules),
            None,
        )
        if verdict.verdict in ("deny", "ask") and owner:
            name = (
                verdict.verdict
                if verdict.rule in bench.expand(case["rules"])[verdict.verdict]
                else "deny"
            )
            alone = {name: [verdict.rule]}
        elif verdict.verdict == "allow":  # a compound command needs the rule of each part
            alone = {"allow": verdict.rules}
        else:
            continue
        assert bench.case(case | {"rules": alone}).verdict == verdict.verdict, case["id"]
        checked += 1
    assert checked > 1000


def test_a_command_is_parsed_once_however_many_rules_ask(context, monkeypatch):
    parsed, parse = [], runs.parse
    monkeypatch.setattr(
        runs, "parse", lambda text, budget: parsed.append(text) or parse(text, budget)
    )
    command = "make a && bash -c 'make b' | tail"
    decide.decide(Call("Bash", {"command": command}), context)
    assert parsed == [command, "make b"]


def test_the_engine_imports_nothing_but_itself():
    for path in Path(engine.__file__).parent.rglob("*.py"):
        # The compiler runs only when a rule file changes, so it can afford Unicode's tables.
        pure = "unicodedata" if path.name == "compile.py" else "collections.abc"
        for node in ast.walk(ast.parse(path.read_text())):
            assert not isinstance(node, ast.Import), path
            if isinstance(node, ast.ImportFrom):
                assert node.module.startswith(engine.__name__) or node.module == pure, path
            if isinstance(node, ast.Name):
                assert node.id not in ("open", "eval", "exec", "__import__", "print", "input"), path


def steps(bench, command, **rules):
    """Lines of Python run, which unlike time is the same on every machine."""
    context, count = bench.context(**rules), itertools.count()

    def trace(*_):
        next(count)
        return trace

    sys.settrace(trace)
    try:
        decide.decide(Call("Bash", {"command": command}), context)
    finally:
        sys.settrace(None)
    return next(count)


@pytest.mark.parametrize(
    "unit",
    [
        "a",
        "a ",
        "a;",
        "a|",
        "'a'",
        '"$(a)"',
        "$((",
        "{a,b}",
        "{",
        "\\\n",
        "a=b ",
        "<<a ",
        "${a",
        "cat a;",
        "cd a;",
        "a/",
        "`a`",
    ],
)
def test_ten_times_the_text_takes_about_ten_times_the_steps(bench, unit):
    rules = {
        "deny": ["Bash(*a*a*a*a*a*a*a*a*a*b)", "Read(**/a*a*b/**/c)", "Bash(curl * | sh)"],
        "allow": ["Bash(a *)"],
    }
    assert steps(bench, "cat " + unit * 1000, **rules) < 15 * steps(
        bench, "cat " + unit * 100, **rules
    )


@pytest.mark.parametrize(
    ("command", "limit"),
    [
        ("a" * 1_000_001, "1,000,000 characters"),
        ("a " * 20_001, "20,000 words"),
        ("$(" * 41, "40 levels"),
        ("sudo " * 50 + "a", "40 levels"),
        ("a0=aaaaaaaa;" + "".join(f"a{n + 1}=$a{n}$a{n};" for n in range(60)), "20,000 words"),
    ],
    ids=["long", "wordy", "nested", "wrapped", "doubling"],
)
def test_past_a_limit_the_answer_is_an_ask_that_says_why(bench, command, limit):
    verdict = bench.bash(command, allow=["Bash"])
    assert (verdict.verdict, verdict.rule) == ("ask", "builtin:limit") and limit in verdict.reason


def test_an_internal_error_asks(bench):
    context = bench.context(allow=["Bash"])
    context.disk = None
    assert decide.decide(Call("Bash", {"command": "cat a"}), context).verdict == "ask"


def test_every_rule_in_the_built_in_corpus_works():
    assert compile_policy(ALL_RULES)[1] == []
