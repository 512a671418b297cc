"""Recursive searches in large trees."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from devplane.hookclient.engine import reach, sieve
from devplane.hookclient.engine.compile import path_rule
from devplane.hookclient.engine.credentials import PATTERNS, is_credential
from devplane.hookclient.engine.decide import decide
from devplane.hookclient.engine.model import Call, PlanningLock
from devplane.hookclient.engine.pathrules import PatternList
from support.engine import Bench
from support.selection import examples

SEARCHES = ["grep -r a big", "rg -uu a big", "find big -type f | xargs cat", "tar cf - big"]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """6,000 files, and one key that lies deeper than them all."""
    bench = Bench(tmp_path_factory.mktemp("large"))
    for package in range(60):
        (folder := bench.root / f"big/modules/p{package}").mkdir(parents=True)
        for number in range(100):
            (folder / f"{number}.js").touch()
    (deepest := folder.joinpath(*"z" * 70)).mkdir(parents=True)
    (deepest / "a.key").touch()
    return bench


@pytest.mark.parametrize("command", SEARCHES)
def test_a_large_tree_is_searched_to_its_end(large, command):
    assert large.bash(command, deny=["Read(*.key)"], allow=["Bash"]).verdict == "deny"
    assert large.bash(command, deny=["Read(*.pem)"], allow=["Bash"]).verdict == "allow"


@pytest.mark.parametrize("verdict", ["deny", "ask"])
@pytest.mark.parametrize("command", [*SEARCHES, "cat big/*/*/*"])
def test_running_out_of_budget_asks(large, monkeypatch, command, verdict):
    monkeypatch.setattr(reach, "MAX_ENTRIES", 1_000)
    for grants in ([], ["Bash"]):
        answer = large.bash(command, allow=grants, **{verdict: ["Read(*.key)"]})
        assert (answer.verdict, answer.rule) == ("ask", "builtin:limit")


def test_running_out_of_budget_grants_no_other_program_and_no_plan(large, monkeypatch):
    monkeypatch.setattr(reach, "MAX_ENTRIES", 1_000)
    assert large.bash("mytool big", deny=["Read(*.key)"], allow=["Bash"]).verdict == "none"
    context = large.context()
    context.planning = PlanningLock(str(large.root), [])
    assert decide(Call("Grep", {"pattern": "a", "path": "big"}), context).verdict == "deny"


def test_only_folders_where_a_rule_can_match_are_read(large, monkeypatch):
    monkeypatch.setattr(reach, "MAX_ENTRIES", 1_000)
    rules = ["Read(~/.ssh/**)", "Read(/secrets/**)", "Read(big/modules/p7/*.pem)"]
    assert large.bash("grep -r a big", deny=rules).harmless
    assert large.bash("grep -r a big", deny=["Read(big/*/p7/5.js)"]).verdict == "deny"


def test_a_loop_of_links_ends(large):
    (large.root / "build/again").symlink_to(".")
    for command in ("grep -R a build", "find -L build -type f | xargs cat"):
        assert large.bash(command, deny=["Read(*.pem)"], allow=["Bash"]).verdict == "allow"


def passes(patterns, path):
    """As a walk decides it, with the shortcut."""
    state = sieve.from_patterns(patterns)
    for name in path.split("/")[1:]:
        needles, floating = sieve.shortcut(state)
        is_close = any(each in name.lower() for each in needles)
        state = sieve.step(state, name) if is_close else floating
    return state is sieve.EVERYTHING


@given(
    st.lists(
        st.sampled_from(["a", "b", "*", "**", "a*b", "?b", "[ab]", "\\a"]), min_size=1, max_size=4
    ),
    st.lists(st.sampled_from(["a", "B", "ab", "c"]), min_size=1, max_size=4),
)
@settings(max_examples=examples(1000))
def test_the_sieve_passes_exactly_what_a_rule_covers(segments, names):
    rule, path = path_rule("rule", "Read", "/".join(segments), False), "/[x]/" + "/".join(names)
    assert passes([("/[x]", rule[2])], path) == bool(PatternList("/[x]", [rule]).match(path, False))


@pytest.mark.parametrize(
    "path", [".ssh/a", ".config/gh/hosts", "a/.env.local", "a.pem", "secrets.json", "id_rsa"]
)
def test_the_sieve_passes_credentials(path):
    assert is_credential(path) and passes([("/", ("**", each)) for each in PATTERNS], f"/{path}")
