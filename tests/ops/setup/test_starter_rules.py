"""The starter's rules, put to the engine."""

import json

import pytest

from devplane.actors.shared.rules.lint import warnings, working
from devplane.ops.setup.starterrules import starter_rules
from support.engine import Bench

SCRIPTS = dict.fromkeys(["test", "lint:fix", "build:deploy", "dev", "test *) Bash(*"], "x")
MANIFESTS = {
    "package.json": json.dumps({"scripts": SCRIPTS, "packageManager": "pnpm@9"}),
    "apps/web/package.json": '{"scripts": {"build": "x"}, "devDependencies": {"typescript": "5"}}',
    "apps/broken/package.json": "[",
    "apps/desktop/native/Cargo.toml": "",
    "node_modules/a/package.json": '{"scripts": {"check": "x"}}',
    "pyproject.toml": "[tool.ruff]\n[tool.mypy]\n[tool.pytest]",
    "uv.lock": "",
    "go.mod": "",
    "Gemfile": "gem 'rspec'",
    "Makefile": "test-unit deploy:\n\ttrue\n",
    "mise.toml": '[tasks."test:ci"]\n[tasks.release]',
}
ANSWERS = {
    "allow": [
        *("pnpm test -- a", "pnpm lint:fix", "pnpm build", "npx tsc --noEmit", "cargo clippy"),
        *("uv run pytest -q", "uv run ruff format", "go test ./cmd/pre-exec", "make test-unit"),
        *("bundle exec rspec", "mise run test:ci 2>&1 | tail", "git commit -m a", "mkdir -p a/b"),
    ],
    "none": [
        *("pnpm build:deploy", "pnpm dev", "pnpm check", "pnpm install", "npx jest", "cargo run"),
        *("uv run python a.py", "go run .", "make deploy", "make test-unit deploy", "mkdir /opt/a"),
        *("make check deploy", "mise run release", "git fetch", "git rebase -x a main"),
    ],
    "ask": [
        *("git switch -f main", "git switch --discard-changes main", "git switch -c a --force"),
        *("git push origin HEAD:main", "git checkout -b a -f", "git reset --hard", "git clean -fd"),
        *("go test -exec a", "go build -toolexec=a", "go vet --vettool a", "cargo test --config a"),
        *("uv run mypy --install-types", "pnpm test --script-shell=a", "go list -u -m all"),
    ],
    "deny": ["git push origin +HEAD:main", "git push --mirror", "rm -fr src", "cat .env"],
}


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    root = tmp_path_factory.mktemp("project")
    for name, text in MANIFESTS.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    found = starter_rules(root, ["make check", "go test ./..."])
    return {"deny": found.never_auto, "ask": found.always_ask, "allow": found.auto_allow}


@pytest.mark.parametrize("verdict", ANSWERS)
def test_it_grants_the_checks_of_a_project_and_no_more(tmp_path, rules, verdict):
    bench = Bench(tmp_path)
    answers = {each: bench.bash(each, **rules).verdict for each in ANSWERS[verdict]}
    assert answers == dict.fromkeys(answers, verdict)


def test_every_rule_works_and_draws_no_warning(rules):
    assert len([*working(rules)]) == sum(map(len, rules.values())) and not warnings(rules)
