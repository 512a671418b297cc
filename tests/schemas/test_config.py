"""Reading devplane.toml, and `check` and `init`."""

import contextlib
import json
import os
import subprocess

import pytest

from devplane.schemas.config import KINDS, Config, work_problems
from devplane.schemas.toml_reader import ConfigError, Document
from support.machine import DATA

COMPLETE = (DATA / "complete.toml").read_text()


def read(data):
    return Document(data if isinstance(data, bytes) else data.encode(), "f").read(Config)


def problems(text):
    try:
        document = Document(text.encode(), "f")
        return [str(each) for each in work_problems(document.read(Config), document)]
    except ConfigError as error:
        return [str(each) for each in error.problems]


def test_the_complete_file():
    config = read(COMPLETE)
    assert problems(COMPLETE) == []
    assert (config.gates.timeout, config.gates.named["repro"].timeout) == (5400, 90)
    assert [config.budget.usd_for(kind) for kind in KINDS] == [1.5, 2, 0, 25]
    assert config.pipelines["bug"].steps[2].findings.back_to == "fix"


@pytest.mark.parametrize(
    "data",
    [
        COMPLETE.encode("utf-8-sig"),
        COMPLETE.replace("\n", "\r\n").encode("utf-8-sig"),
        COMPLETE.replace("\n", "\r\n").encode("utf-16"),
        COMPLETE.replace(" = ", "\t=   ").replace("\n", "  \n ").rstrip().encode(),
        COMPLETE.replace('review", findings', 'review",\n    findings').encode(),
    ],
    ids=["bom", "crlf", "utf-16", "spacing", "wrapped step"],
)
def test_files_as_people_save_them(data):
    assert read(data) == read(COMPLETE)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\n[polcy]\n", "f:2: unknown key polcy; the nearest valid key is policy"),
        (
            "[gates]\n# timeuot\ncheck = ['''\ntimeuot = 1\n''']\ntimeuot = 1",
            "f:6: unknown key gates.timeuot; the nearest valid key is timeout",
        ),
        ("[gates]\nnever_auto = []", "never_auto belongs under [policy]"),
        (
            "gates.named.'a.b'.rnu = []",
            "f:1: unknown key gates.named.a.b.rnu; the nearest valid key is run",
        ),
        (
            "[pipelines.bug]\nsteps = [\n{role='a'},\n{rol='b'}]",
            "f:4: unknown key pipelines.bug.steps[1].rol",
        ),
        (
            "[[pipelines.bug.steps]]\nrole='a'\n[[pipelines.bug.steps]]\nrole=1",
            "f:4: pipelines.bug.steps[1].role must be text",
        ),
        ("[pipelines.bugs]\nsteps=[]", "the nearest valid key is bug"),
        (
            '[gates]\ncheck = "make"',
            "f:2: gates.check must be a list, not text in quotes: put it in brackets",
        ),
        ("[policy]\nnever_auto = [\n'a',\n3]", "f:4: policy.never_auto[1] must be text"),
        ("[gates]\nmax_feedback_rounds = true", "must be a whole number, not true or false"),
        ("[budget]\nbug_usd = -1", "must be zero or more"),
        ("[budget]\nbug_usd = nan", "must be zero or more"),
        ("[gates]\ntimeout = '10 parsecs'", "must be a duration"),
        ("[gates]\non_fail = 'retry'", "one of feedback, escalate, ignore"),
        ("[gates]\n\ncheck = [", "f:3: not valid TOML"),
        ("a = " + "[" * 5000, "nests too deeply"),
        ("#" * 1_000_001, "larger than"),
        ("[gates]\ncheck = [' ']", "an empty command always passes"),
        ("[gates]\ncheck = ['# npm test']", "a comment always passes"),
        ("[gates.named.x]\nrun = [' # make']", "or a comment"),
        ("[gates.named.x]\nrun = []", "needs commands"),
        ("[workspace]\ninclude = ['/etc/passwd']", "inside the repository"),
        ("[pipelines.bug]\nsteps = [{role='a', human='b'}]", "either role or human"),
        ("[pipelines.bug]\nsteps = [{human='b', prompt='p'}]", "takes no prompt"),
        ("[pipelines.bug]\nsteps = [{role='a'}, {role='a'}]", "repeats the name"),
        ("[pipelines.bug]\nsteps = [{role='a', gate='x'}]", "[gates.named.x]"),
        (
            "[pipelines.bug]\nsteps = [{role='a'}, {role='b', findings={back_to='a'}}]",
            "no earlier step with a gate",
        ),
    ],
    ids=lambda value: value[:30],
)
def test_each_mistake_is_named_with_its_line(text, expected):
    assert expected in "\n".join(problems(text))


def test_check_says_what_the_file_will_do(machine):
    machine.write("devplane.toml", COMPLETE)
    shown = machine.cli("check").stdout
    assert all(
        text in shown
        for text in ("npm run lint", "1h30m", "Bash(git push *)", "merge (a person)", "Not trusted")
    )
    assert machine.json("check", machine.repo, cwd=machine.home)["errors"] == []
    assert not (machine.state / "run").exists()


def test_check_fails_on_the_projects_file_or_the_machines(machine):
    machine.write("devplane.toml", "[gates]\nchek = []")
    machine.agent("x", "'unclosed")
    (machine.state / "policy.toml").write_text("[gates]")
    report = machine.json("check", code=1)
    assert [error["file"].rpartition("/")[2] for error in report["errors"]] == [
        "devplane.toml",
        "policy.toml",
        "agents.toml",
    ]


USES_RUFF = "[dependency-groups]\ndev = ['ruff']"


@pytest.mark.parametrize(
    ("files", "gates"),
    [
        ({}, []),
        (
            {
                "package.json": json.dumps({"scripts": {"test": "vitest", "lint": "x"}}),
                "pnpm-lock.yaml": "",
            },
            ["pnpm run lint", "CI=true pnpm test"],
        ),
        (
            {"package.json": json.dumps({"scripts": {"test": 'echo "Error: no test specified"'}})},
            [],
        ),
        ({"package.json": "{ broken", "go.mod": ""}, ["go vet ./...", "go test ./..."]),
        (
            {
                "pyproject.toml": f"\ufeff[tool.ruff]\n[tool.pytest]\n{USES_RUFF}",
                "uv.lock": "",
            },
            ["uv run ruff check .", "uv run pytest"],
        ),
        ({"Cargo.toml": ""}, ["cargo test"]),
        ({"Makefile": "check := 1\nbuild test:\n\ttrue\n"}, ["make test"]),
    ],
)
def test_init_prints_a_valid_file_and_writes_nothing(machine, files, gates):
    for name, text in files.items():
        machine.write(name, text)
    printed = machine.cli("init").stdout
    assert not (machine.repo / "devplane.toml").exists()
    assert read(printed).gates.check == gates
    machine.write("devplane.toml", printed)
    report = machine.json("check")
    assert report["errors"] == report["warnings"] == []


def test_init_never_suggests_overwriting_the_rules(machine):
    def hint():
        screen, terminal = os.openpty()
        place = {"cwd": machine.repo, "env": machine.env, "stderr": subprocess.PIPE, "text": True}
        with subprocess.Popen([machine.program, "init"], stdout=terminal, **place) as process:
            os.close(terminal)
            with contextlib.suppress(OSError):  # which is how Linux ends a terminal's output
                while os.read(screen, 4096):
                    pass
            os.close(screen)
            return process.stderr.read()

    assert f"> {machine.repo}/devplane.toml" in hint()
    machine.configure(policy={"never_auto": ["Bash(rm *)"]})
    assert ">" not in (said := hint()) and "exists already" in said


def test_check_warns_of_slips_that_leave_a_rule_matching_nothing(machine):
    slips = {
        "Bash(rm \u2013rf *)": "plain hyphens",
        "Read(\u201c.env\u201d)": "plain hyphens and quotes",
        "Read('.env')": "write Read(.env)",
        "Read(.env, .npmrc)": "one rule for each path",
        "Read(.env), Read(.npmrc)": "holds two rules",
        "Read(secrets\\*)": "separate folders with /",
        "Read(.env\u200b)": "U+200B",
    }
    meant = ["Read(Ann\u2019s notes \u2013 old/**)", "Read(a\\[1\\].txt)", "Bash(echo 'a, b')"]
    machine.project(policy={"never_auto": [*slips, *meant]}, workspace={"include": [".env*"]})
    warnings = [each["message"] for each in machine.json("check")["warnings"]]
    for advice, warning in zip(slips.values(), warnings, strict=True):
        assert advice in warning
