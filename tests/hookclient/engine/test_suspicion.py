"""A command that may reach a protected path gets no grant. In a real repository."""

import subprocess

import pytest

from devplane.hookclient.engine import gitfolder
from devplane.hookclient.engine.paths import Resolver
from devplane.hookclient.system import RealDisk
from support.engine import Bench

RULES = {
    "deny": [
        "Read(.env)",
        "Read(/secrets/**)",
        "Edit(package-lock.json)",
        "Edit(/tests/**)",
        "Edit(/build/**)",
        "Bash(rm -rf *)",
        "Bash(git reset --hard *)",
        "Bash(git push * main)",
    ],
    "allow": ["Bash"],
}


def git(bench, *arguments):
    environment = {"HOME": str(bench.home), "PATH": "/usr/bin:/bin:/usr/local/bin"}
    command = ["git", "-c", "user.name=a", "-c", "user.email=a@example.invalid", *arguments]
    return subprocess.check_output(command, cwd=bench.root, env=environment, text=True)


def repository(top, *options):
    bench = Bench(top)
    (bench.root / ".gitignore").write_text(".env\nbuild/\n")
    git(bench, "init", "-q", "-b", "main", *options)
    git(bench, "add", "-A")
    git(bench, "commit", "-qm", "a")
    return bench


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    return repository(tmp_path_factory.mktemp("clean"))


@pytest.mark.parametrize(
    "command",
    [
        *("prettier --write package-lock.json", "npx prettier -w .", "prettier -w '**/*.json'"),
        *("ruff format", "black tests", "python -m black .", "pnpm eslint --fix build"),
        *("mytool .env", "mytool --config=.env", "mytool -f.env", "mytool @.env", "mytool a,.env"),
        *("mytool src", "mytool secrets", "mytool link-env", "mytool .e*", "mytool tests/new.py"),
        *("npx dotenv -e .env -- printenv", "uv run --env-file .env pytest", "F=.env mytool"),
        *("node --env-file=.env a.js", "python a.py package-lock.json", "cd src && mytool ../.env"),
        *("pytest --junitxml package-lock.json", "docker run -v $PWD:/app a", "bash a.sh .env"),
        *("python3 -c \"open('.env')\"", "node <<'EOF'\nfs.rm('tests')\nEOF"),
        *("awk 'BEGIN { getline < \".env\" }'", "python3 -c \"os.system('rm -rf a')\""),
        *('cat "$FILE"', 'echo > "$FILE"', "rm $FLAGS a", "git reset $HOW", "ls | xargs cat"),
        *("tar xf a.tgz", "unzip a.zip", "patch -p1 < a.diff", "cp -r other/. .", "git apply a"),
        *("git restore .", "git restore -s HEAD~1 '*.json'", "git -C docs restore :/"),
        *("git checkout .", "git checkout HEAD -- tests/..", "git checkout -f", "git switch -f a"),
        *("git clean -fdx", "git stash -a", "git add -f .", "git archive HEAD", "git log -p"),
        *("git show HEAD~1", "git config -f .env -l", "git push", "git push origin HEAD"),
        *("git push --all", "git stash show -p", "nodemon -x 'cat .env'"),
        *("git fast-export HEAD", "git bundle create a --all", "git diff-tree -p HEAD"),
        "git cat-file --batch --batch-all-objects",
    ],
)
def test_no_grant(clean, command):
    verdict = clean.bash(command, **RULES)
    assert (verdict.verdict, verdict.harmless) == ("none", False)
    assert clean.bash(command, allow=["Bash"]).verdict == "allow"


@pytest.mark.parametrize(
    "command",
    [
        *("prettier --write src/app.ts", "prettier --write src", "prettier --check ."),
        *("ruff check src", "ruff format --check tests", "ruff format src", "mypy .", "cargo fmt"),
        *("pytest tests/test_a.py::test_one", "uv run pytest tests", "python -m pytest -q tests/"),
        *("npm run build", "make build", "go test ./...", "npm test -- src", "pip install -e ."),
        *("mytool docs", "mytool .env.example", "gh pr create --body 'ignore .env now'"),
        *("du -sh .", "python tests/test_a.py", "node -e 'console.log(process.env.A)'"),
        *("tar xf a.tgz -C docs", "tar tf a.tgz", "cp -r docs other", 'rm -- "docs/a b"'),
        *("git restore src/app.ts", "git restore docs", "git restore --staged .", "git add -A"),
        *("git restore . ':!package-lock.json' ':!tests' ':!secrets'", "git checkout -b a"),
        *("git checkout a", "git stash", "git clean -fd", "git diff", "git show --stat"),
        *("git log -p -- src", "git show HEAD:README.md", "git grep a src", "git grep a -- '*.md'"),
        *("cd docs && git grep a", "git push origin topic", "git status .env"),
        *(
            "git diff --cached -- src",
            "git diff-tree -r --name-only HEAD",
            "git diff-tree -p HEAD -- src",
        ),
    ],
)
def test_granted(clean, command):
    assert clean.bash(command, **RULES).verdict == "allow"


@pytest.mark.parametrize(
    "command",
    [
        "git grep -i alpha",
        "git grep -A 3 alpha HEAD",
        "git grep alpha -- '*.pem'",
        "git -C docs grep alpha ..",
        "git grep --no-index alpha src",
    ],
)
def test_git_grep_is_a_search(clean, command):
    assert clean.bash(command, deny=RULES["deny"]).verdict == "deny"


def test_what_has_changed_decides_for_diff_add_and_stash(tmp_path):
    bench = repository(tmp_path)
    (bench.root / "secrets/key.pem").write_text("another")
    commands = ("git diff", "git add .", "git stash", "git diff --stat", "git add src")
    answers = [bench.bash(each, **RULES).verdict for each in commands]
    assert answers == ["none", "none", "none", "allow", "allow"]


@pytest.mark.parametrize("shown", ["diff --cached", "diff --staged", "diff HEAD", "status -v"])
def test_a_protected_file_that_is_staged_is_not_shown(tmp_path, shown):
    bench = repository(tmp_path)
    (bench.root / ".env").write_text("KEY=hidden\n")
    git(bench, "add", "-f", ".env")
    assert "hidden" in git(bench, *shown.split())
    assert bench.bash(f"git {shown}", deny=["Read(.env)"], allow=["Bash"]).verdict == "none"


def test_an_alias_is_read_from_gits_settings(tmp_path):
    bench = repository(tmp_path)
    git(bench, "config", "--global", "include.path", "~/more")
    git(bench, "config", "--file", str(bench.home / "more"), "alias.undo", "back --hard")
    git(bench, "config", "alias.back", "reset")
    git(bench, "config", "alias.wipe", '!f() { echo "a;b"; rm -rf build; }; f')
    git(bench, "config", "alias.loop", "loop")
    commands = ("git undo", "git back --hard", "git wipe", "git back", "git loop")
    answers = [bench.bash(each, **RULES).verdict for each in commands]
    assert answers == ["deny", "deny", "deny", "allow", "allow"]


@pytest.mark.parametrize(("version", "hashes"), [(2, "sha1"), (3, "sha256"), (4, "sha1")])
def test_the_index_is_read_as_git_reads_it(tmp_path, version, hashes):
    bench = repository(tmp_path, f"--object-format={hashes}")
    (bench.root / ("é" * 100)).touch()
    git(bench, "add", *["--intent-to-add"] * (version > 2), ".")
    git(bench, "update-index", f"--index-version={version}")
    folder, listed = str(bench.root / ".git"), git(bench, "ls-files", "-z").split("\0")[:-1]
    assert list(gitfolder.tracked(folder, Resolver(RealDisk()))) == listed
    git(bench, "update-index", "--split-index")
    assert bench.bash("git grep alpha", **RULES).verdict == "deny"
