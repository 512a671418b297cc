"""The shell parser against bash itself, and against tree-sitter-bash."""

import subprocess

import tree_sitter
import tree_sitter_bash
from hypothesis import given, settings
from hypothesis import strategies as st

from devplane.hookclient.engine.paths import Resolver
from devplane.hookclient.engine.shell.lexer import Budget
from devplane.hookclient.engine.shell.parser import parse
from devplane.hookclient.engine.shell.runs import Survey
from support.engine import cases
from support.selection import examples

# Every generated script can only call `probe`, which prints its arguments.
PRELUDE = (
    "PATH=/nowhere; exec 9>&1; probe() { printf '%s\\037' probe \"$@\" >&9; printf '\\036' >&9; }\n"
)
ATOMS = [
    *(
        "a",
        "b c",
        "''",
        '""',
        "'x y'",
        '"x y"',
        "\\ ",
        "\\a",
        "\\\\",
        "'\\'",
        '"\\a\\$\\""',
        "\\\n",
        "a#b",
        "=",
    ),
    *(
        "$'\\x41\\n'",
        "$'\\101\\''",
        "{p,q}",
        "'{p,q}'",
        "$V/",
        '"$V"',
        "${V}",
        "'$V'",
        "\\$V",
        '"a\nb"',
        "é",
        "\\;",
    ),
    *("'#'", '"\'"', "'\"'", '"\\`"', "--x=y", "{}", "')'", '"("', "{a..c}"),
]
SHAPES = [
    *(
        "@; @",
        "@ && @",
        "@\n@",
        "! @ || @",
        "( @ )",
        "{ @; }",
        "@ # probe no",
        "# probe no\n@",
        "@ 2>/dev/null",
    ),
    *(
        "if @; then @; fi",
        "if false; then :; elif true; then @; fi",
        "for i in 1; do @; done",
        "for i in 1\ndo @\ndone",
    ),
    *(
        "while @; do break; done",
        "case a in a) @;; esac",
        "case a in (b|a)\n@\nesac",
        "f() { @; }; f",
        "function g { @; }; g",
    ),
    *(
        ": $( @ )",
        ': "$( @ )"',
        ": ${U:-$( @ )}",
        ': "${U:-"$( @ )"}"',
        "X=$( @ )",
        "A=( $( @ ) )",
        "[[ -z $( @ ) ]]",
    ),
    *(
        ": $(( 1 + 1$( @ ) ))",
        "(( 1$( @ ) ))",
        ": <<'Q'\nprobe no\nQ\n@",
        ": <<-Q\n\t$(probe yes)\n\tQ\n@",
        ": <<< $( @ )",
    ),
    *(
        ": <<A <<'B'\n$(probe yes)\nA\n$(probe no)\nB\n@",
        "time { @; }",
        "X=1 probe y; @",
        ": '$(probe no)'; @",
        "@ |\n:",
    ),
    *(
        ": `probe yes`; @",
        ": \"${U:-'$(probe yes)'}\"; @",
        "eval 'probe  yes'; @",
        ": $(case a in a) @;; esac)",
    ),
]
simple = st.lists(
    st.lists(st.sampled_from(ATOMS), min_size=1, max_size=3).map("".join), max_size=3
).map(lambda arguments: " ".join(["probe", *arguments]))


def nest(inner):
    def fill(shape, one, other):
        first, *rest = shape.split("@")
        # A newline after each piece keeps its comment or here-document from swallowing the rest.
        pieces = [
            each if "#" not in each and "<<" not in each else f"{{ {each}\n}}"
            for each in (one, other)
        ]
        return first + "".join(piece + tail for piece, tail in zip(pieces, rest, strict=False))

    return st.builds(fill, st.sampled_from(SHAPES), inner, inner)


@given(st.recursive(simple, nest, max_leaves=5))
@settings(max_examples=examples(500))
def test_whatever_bash_runs_the_engine_has_seen(bench, script):
    script = "V='v w'\n" + script
    done = subprocess.run(
        ["/bin/bash", "-c", PRELUDE + script], capture_output=True, cwd=bench.home, env={}
    )
    ran = {tuple(call.split("\x1f")[:-1]) for call in done.stdout.decode().split("\x1e")[:-1]}
    context = bench.context()
    survey = Survey(script, context, Resolver(context.disk))
    seen = {tuple(run.argv) for run in survey.runs if run.program == "probe"}
    assert ran <= seen
    assert ("probe", "no") not in seen
    assert bool(survey.script.error) <= (b"syntax error" in done.stderr)


def corpus():
    everything = cases("vendor.jsonl") + cases("reported.jsonl") + cases("everyday.jsonl")
    commands = {case["tool_input"]["command"] for case in everything if case["tool_name"] == "Bash"}
    return sorted(command for command in commands if len(command) < 1000)


def test_syntax_errors_are_those_that_bash_reports():
    for command in corpus():
        accepted = (
            subprocess.run(["/bin/bash", "-n", "-c", command], capture_output=True).returncode == 0
        )
        assert accepted == (not parse(command, Budget()).error), command


def test_every_command_that_tree_sitter_finds_is_found():
    parser = tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))

    def names(node):
        own = [node.text.decode()] if node.type == "command_name" else []
        return own + [name for child in node.children for name in names(child)]

    compared = 0
    for command in corpus():
        root = parser.parse(command.encode()).root_node
        # tree-sitter splits a word at a line continuation, and takes `coproc` for a program.
        if not root.has_error and "\\\n" not in command and "coproc" not in command:
            ours = {each.words[0].raw for each in parse(command, Budget()).commands if each.words}
            assert set(names(root)) <= ours, command
            compared += 1
    assert compared > 600
