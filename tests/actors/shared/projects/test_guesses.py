"""The gates and the setup that a repository's manifests imply."""

import json

import pytest

from devplane.actors.shared.projects.guesses import guess

PROJECT = '[project]\nname = "my-lib"\n'
TESTS = {"tests/test_a.py": ""}
UV = {"uv.lock": ""} | TESTS
PIP = "python3 -m pip install -q "
PNPM = {"pnpm-lock.yaml": "", "pnpm-workspace.yaml": "packages:\n  # all\n  - 'p/**'\n  - '!p/x'\n"}


@pytest.fixture
def guessed(tmp_path):
    def of(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text if isinstance(text, str) else json.dumps(text))
        found = guess(tmp_path)
        assert found.unreadable == []
        return found.checks, found.setup

    return of


def scripts(**given):
    return {"scripts": {name.replace("_", ":"): line for name, line in given.items()}}


@pytest.mark.parametrize(
    ("manifest", "files", "setup"),
    [
        ("[dependency-groups]\ndev = ['pytest']", UV, "uv sync --locked"),
        ("[dependency-groups]\ndev = ['pytest']", UV | {".gitignore": "*.lock"}, "uv sync"),
        (
            "[project.optional-dependencies]\ntest = ['PyTest>=8']\nyaml = ['a']",
            UV,
            "uv sync --extra test --locked",
        ),
        (
            "[project.optional-dependencies]\na = ['a']\nb = ['b']\n"
            "[dependency-groups]\nqa = [{include-group = 'run'}]\nrun = ['pytest']\ndocs = ['c']",
            UV,
            "uv sync --all-extras --group qa --locked",
        ),
        (
            "[project.optional-dependencies]\na = []\nold = []\nnew = []\ndocs = []\n[tool.uv]\n"
            "dev-dependencies = ['pytest']\nconflicts = [[{extra = 'old'}, {extra = 'new'}]]",
            UV,
            "uv sync --extra a --locked",
        ),
        (
            "[tool.uv.workspace]\nmembers = ['p/*']",
            UV,
            "uv sync --all-packages --locked && uv pip install -q pytest",
        ),
        (
            "[tool.poetry.group.test]\noptional = true\ndependencies = {pytest = '*'}",
            TESTS,
            "poetry install --with test",
        ),
        ("[dependency-groups]\ntests = ['pytest>=8']", TESTS, PIP + "-e . 'pytest>=8'"),
        (
            "",
            TESTS | {"requirements/test.txt": "pytest", "requirements-docs.txt": "sphinx"},
            PIP + "-r requirements/test.txt -e .",
        ),
        (
            "[tool.pytest.ini_options]\naddopts = '--cov'",
            {"tox.ini": "[testenv]\ndeps =\n  pytest<9\n  py27: mock\n  freezegun"},
            PIP + "-e . 'pytest<9' freezegun pytest-cov",
        ),
    ],
)
def test_pythons_setup_installs_what_its_tests_need(guessed, manifest, files, setup):
    checks, found = guessed(files | {"pyproject.toml": PROJECT + manifest})
    assert found == setup and [each.split()[-1] for each in checks] == ["pytest"]


@pytest.mark.parametrize(
    ("files", "check"),
    [(["test.py"], "pytest test.py"), (["tests.py", "testing/a_test.py"], "pytest")],
)
def test_tests_are_found_outside_a_tests_folder(guessed, files, check):
    assert guessed(dict.fromkeys(["setup.py", *files], ""))[0] == [f"python3 -m {check}"]


@pytest.mark.parametrize(
    ("wanted", "files", "is_check"),
    [("ruff>=0.9", {}, False), ("ruff==0.9.1", {}, True), ("ruff", {"uv.lock": ""}, True)],
)
def test_an_unpinned_linter_is_no_check(guessed, tmp_path, wanted, files, is_check):
    manifest = f"[dependency-groups]\ndev = ['{wanted}']\n[tool.ruff.lint]\nselect = ['RUF']"
    assert bool(guessed(files | {"pyproject.toml": PROJECT + manifest})[0]) == is_check
    assert bool(guess(tmp_path).left_out) != is_check


@pytest.mark.parametrize(
    ("files", "setup"),
    [
        (["Cargo.toml"], "cargo fetch"),
        (["go.mod"], "go mod download"),
        (["go.mod", "vendor/modules.txt"], ""),
    ],
)
def test_setup_fetches_what_a_check_with_no_network_cannot(guessed, files, setup):
    assert guessed(dict.fromkeys(files, ""))[1] == setup


def test_the_extras_of_setup_py_are_known(guessed):
    code = "setup(extras_require={'a': ['b[c]'], 'testing': ['d[e]', 'pytest']})"
    assert guessed(TESTS | {"setup.py": code}) == (["python3 -m pytest"], PIP + "-e '.[testing]'")


def test_a_linter_is_a_check_only_with_a_setup_that_installs_it(guessed):
    manifest = PROJECT + "[tool.ruff]\nfix = true\n[tool.mypy]\nstrict = true\n"
    hooks = "- repo: https://a.example/ruff-pre-commit\n  rev: 0a1b  # frozen: v0.9.1\n"
    files = {"pyproject.toml": manifest, ".pre-commit-config.yaml": hooks, "my_lib/a.py": ""}
    assert guessed(files) == (["ruff check --no-fix ."], PIP + "-e . ruff==0.9.1")
    manifest += "[dependency-groups]\nlint = ['ruff', 'mypy']"
    assert guessed({"pyproject.toml": manifest, "uv.lock": ""}) == (
        ["uv run ruff check --no-fix .", "uv run mypy my_lib"],
        "uv sync --group lint --locked",
    )


@pytest.mark.parametrize(
    ("files", "checks"),
    [
        ({"package.json": scripts(lint="xo", test="npm run lint && ava")}, ["npm test"]),
        ({"package.json": scripts(lint="xo", test="npx xo && ava")}, ["npm test"]),
        ({"package.json": scripts(lint="xo", pretest="yarn lint", test="ava")}, ["npm test"]),
        ({"package.json": scripts(test_types="tsc", test="run-s test:*")}, ["npm test"]),
        ({"package.json": scripts(test_types="tsc", test="pnpm run /^test:/")}, ["npm test"]),
        ({"package.json": scripts(typecheck="tsc", lint="tsc && xo")}, ["npm run lint"]),
        ({"package.json": scripts(lint="xo", test="xo-tests")}, ["npm run lint", "npm test"]),
        ({"package.json": scripts(test="cargo test"), "Cargo.toml": ""}, ["cargo test"]),
        ({"Makefile": "check: lint\n\t$(MAKE) test\nlint:\n\ta\ntest:\n\tb\n"}, ["make check"]),
        ({"Makefile": "lint: env\n\ta\ntest: env\n\tb\nenv:\n\tc\n"}, ["make lint", "make test"]),
    ],
)
def test_no_check_is_listed_twice(guessed, files, checks):
    assert guessed(files)[0] == checks


def test_a_script_that_writes_or_watches_is_no_check(guessed):
    manifest = scripts(lint="eslint --fix .", test="jest --watch", test_ci="jest --watchAll=false")
    assert guessed({"package.json": manifest})[0] == ["npm run test:ci"]


def test_a_pnpm_workspace_is_installed_and_checked_in_its_members(guessed):
    members = {
        "p/a/package.json": scripts(test="vitest run"),
        "p/x/package.json": scripts(lint="a"),
    }
    members |= {"p/a/node_modules/b/package.json": scripts(typecheck="tsc")}
    assert guessed(PNPM | members) == (["pnpm -r run test"], "pnpm install --frozen-lockfile")
    placeholder = scripts(test='echo "Error: no test specified" && exit 1')
    assert guessed({"p/b/c/package.json": placeholder})[0] == ["pnpm --dir p/a run test"]
    assert guessed({"package.json": scripts(test="vitest run")})[0] == ["pnpm test"]


def test_members_that_use_each_others_build_are_built_first(guessed):
    files = {
        "package.json": {"workspaces": ["p/*"]},
        "p/a/package.json": {"name": "a", "exports": {".": "./dist/a.js"}} | scripts(build="tsc"),
        "p/b/package.json": {"dependencies": {"a": "*"}} | scripts(test="vitest run"),
    }
    every = "npm run {} --workspaces --if-present".format
    assert guessed(files) == ([every("test")], "npm install")
    assert guessed({"p/a/.gitignore": "/dist\n"})[0] == [every("build"), every("test")]


def test_cargo_and_go_workspaces_are_checked_whole(guessed):
    files = {
        "Cargo.toml": "[package]\n[workspace]",
        "go.work": "use (\n  . // a\n  ./b\n)\nuse ./c",
    }
    assert guessed(files)[0] == [
        "cargo test --workspace",
        *(f"go {verb} ./... ./b/... ./c/..." for verb in ("vet", "test")),
    ]


@pytest.mark.parametrize(("version", "checks"), [("^15.5", ["npm run lint"]), ("16.1.0", [])])
def test_a_script_that_its_tool_no_longer_runs_is_no_check(guessed, version, checks):
    manifest = scripts(lint="next lint") | {"dependencies": {"next": version}}
    assert guessed({"package.json": manifest})[0] == checks


@pytest.mark.parametrize(
    ("script", "prefix"),
    [("tsc && vitest --coverage", "CI=true "), ("craco test", "CI=true "), ("vitest run", "")],
)
def test_a_runner_that_would_watch_is_told_to_run_once(guessed, script, prefix):
    assert guessed({"package.json": scripts(test=script)})[0] == [f"{prefix}npm test"]
