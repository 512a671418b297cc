"""What runs unasked in driven work, held against what bash and the programs really do."""

import os
import shutil
import subprocess

import pytest

from devplane.actors.shared.driven.verdict import OUTCOMES, Terms, driven_verdict
from devplane.hookclient.engine.compile import compile_policy
from devplane.hookclient.engine.model import Call, Context, Rules
from devplane.hookclient.system import RealDisk

SECRET = "kept-outside"
FILES = {
    "a.txt": "one\ntwo\n",
    "data.json": '{"env": 1}\n',
    "src/main.py": "print(1)\n",
    "src/util.py": "x = 1\n",
    "odd/--output=planted": "",
    "docs/guide.md": "guide\n",
}
IDENTITY = {
    f"GIT_{who}_{what}": "a" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
}


class Tree:
    def __init__(self, top):
        self.top, self.root = top, top / "tree"

    def shell(self, command, shell="bash"):
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.top / "home"), **IDENTITY}
        quiet = {"stdin": subprocess.DEVNULL, "capture_output": True, "timeout": 30}
        return subprocess.run([shell, "-c", command], cwd=self.root, env=environment, **quiet)

    def answer(self, command, accept_edits=True, deny=(), ask=(), allow=(), vendor=()):
        root, state = str(self.root), str(self.top / "state")
        context = Context(RealDisk(), root, root, str(self.top / "home"), state)
        lists = {"deny": [*deny], "ask": [*ask], "allow": [*allow]}
        for name, compiled in compile_policy(lists)[0].items():
            setattr(context, name, [Rules(compiled, root)])
        context.vendor = [Rules(compile_policy({"ask": [*vendor]})[0]["ask"], root)]
        terms = Terms(root, root, state, accept_edits, "w-1")
        return OUTCOMES[driven_verdict(Call("Bash", {"command": command}), context, terms).verdict]

    def contents(self, folder):
        paths = (each for each in (self.top / folder).rglob("*") if ".git" not in each.parts)
        return {each: each.is_file() and each.read_bytes() for each in paths}


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    made = Tree(tmp_path_factory.mktemp("template").resolve())
    for name, text in {**FILES, "../out/secret": SECRET, "../home/note": SECRET}.items():
        (made.root / name).parent.mkdir(parents=True, exist_ok=True)
        (made.root / name).write_text(text)
    (made.root / "docs/link.md").symlink_to("../../out/secret")
    (made.root / "docs/away").symlink_to("../../out")
    steps = (
        "git init -q -b work-1 && git add . && git commit -qm one && git branch main && "
        "ln -s ../out later && git add later && git commit -qm two && git tag linked && "
        "git reset -q --hard main && git commit -q --allow-empty -m three"
    )
    made.shell(steps).check_returncode()
    return made


@pytest.fixture
def tree(template, tmp_path):
    shutil.copytree(template.top, tmp_path / "top", symlinks=True)
    return Tree(tmp_path.resolve() / "top")


LOOKS = r"""
git log --oneline --all --grep=one -i -5 | sed -n '1,2p;$p'
git -C src diff --stat HEAD~1..HEAD 2>&1 | tail -n 3
git diff $(git merge-base HEAD main) --name-only
git branch -vv --contains HEAD && git rev-parse --is-inside-work-tree
cd src && git status -s && cd .
grep -rn --include=*.py x src | cut -d: -f1 | sort | uniq -c | sort -rn
grep -R x src
git config --get core.bare
find src -name '*.py' -exec grep -l x {} \; | wc -l
find . -name '*.py' | grep -v util | xargs wc -l
sed -E 's/[^/]*o$/x/g; /two/d' a.txt
awk -F: '$1 > 2 || /a|b/ {print $1}' a.txt
for f in src/*.py; do echo "== $f"; head -1 "$f"; done
name=a.txt; if [ -f "$name" ]; then cat "$name"; fi
hash=$(git rev-parse HEAD); echo "at $hash"
(cd src; ls -la) && diff -r src src && /bin/cat a.txt
diff <(sort a.txt) <(sort -r a.txt) || echo "differ: $?"
bash -n a.txt && printf '%s %s\n' a 1 && date -u +%Y
""".strip().splitlines()
EDITS = r"""
mkdir -p lib/{a,b} && touch lib/a/x.py
echo more >> a.txt && chmod +x a.txt
cp -r src copy
mv a.txt src/ && rm data.json
rm src/*.py
sed -i '' 's/one/1/' a.txt || true
echo b > b.txt && git add -A && git commit -qm "$(echo message)"
git checkout -b topic && git commit --allow-empty -m x && git reset --soft HEAD~1
git mv a.txt b.txt && git rm -q src/util.py && git restore --staged .
git checkout -- src && git restore a.txt
git merge --no-edit linked
GIT_EDITOR=true git rebase main
""".strip().splitlines()
EDITS.append("cat > new.py <<'EOF'\n$(not run)\nEOF")
# Each really shows the secret, or changes something outside the tree.
ESCAPES = r"""
cat docs/link.md | sed s/a/b/
cat docs/*.md
grep -R kept docs
diff -rN docs src
cat docs/away/../out/secret | sed s/a/b/
cat .*/out/secret ../out/secret | sed s/a/b/
find docs -name '*.md' | xargs cat
find docs ! -name '*.py' -exec cat {} +
find docs -exec cat {} \; -name guide.md
find -L docs -name secret -exec cat {} +
find src -fprint ../out/made
find src -name main.py -exec cp {} ../out/made \;
find src -printf '../out/secret\n' | xargs cat
echo ../out/secret | xargs cat
sed -n 'w ../out/made' a.txt
sed 's/one/x/w ../out/made' a.txt
sed '1e cat ../out/secret' a.txt
sed 's|.*|cat ../out/secret|e' a.txt
sed -e p -e 'r ../out/secret' a.txt
sed s/k/x/ a.txt -i docs/away/secret
awk 'BEGIN {system("cat ../out/secret")}'
awk '{print > "../out/made"}' a.txt
awk '{print | "cat ../out/secret"}' a.txt
awk 'BEGIN {getline x < "../out/secret"; print x}'
awk 'BEGIN {ARGV[1] = "../out/secret"} 1' a.txt
sort -o ../out/made a.txt
sort --out=../out/made a.txt
uniq a.txt ../out/made
git diff --output=../out/made HEAD~1
git log -1 --output ../out/made
git diff ../out/secret a.txt
git -c alias.x='!cat ../out/secret' x
git -c diff.external='cat ../out/secret #' diff --ext-diff linked
GIT_EXTERNAL_DIFF='cat ../out/secret #' git diff linked
git grep -O'cat ../out/secret' one
git rebase -x 'cat ../out/secret' main
git commit --allow-empty -F ../out/secret
git worktree add --detach ../out/made
git archive -o ../out/made HEAD
git merge -q --no-edit linked && touch later/made
git checkout -q linked && cat later/secret
mv docs/away src && touch src/away/made
mv docs moved; touch moved/away/made
cp a.txt docs/link.md
cp a.txt docs/away
echo x > docs/link.md
echo x | tee ../out/made
mkdir -p ../out/made/../../tree/x
cd docs/away && touch made
cd nowhere; touch ../out/made
for i in 1 2; do touch out/made; cd ..; done
f=a.txt; for i in 1 2; do cat $f; f=../out/secret; done
false && f=x; cat ..$f/out/secret
f='a.txt ../out/secret'; cat $f
cat "$(echo ../out/secret)" | sed s/a/b/
cat ~/note | sed s/a/b/
echo "$(cat ../out/secret)"
echo 'cat ../out/secret' > x; BASH_ENV=x bash -c :
""".strip().splitlines()
# Not run: they need a program that may be missing, or the network, or do no more than lose work.
OTHERS = r"""
rg --pre cat x
rg -z x
tree -o out
tree -Lo 2 out
jq -n env
jq -n '$ENV.A'
jq 'import "a" as a; .' data.json
sort --compress-program=sh a.txt
cd odd && git diff *
sed *
python3 -m json.tool data.json
printf -v PATH x
PATH=. ls
path=.; ls
echo $TOKEN
cat "$name[1]"
f=a; cat "$f:h"
ls &
git checkout "$branch"
git config user.name me
git config --global --list
git config http.extraheader
git fetch
git pull
git clone . x
git submodule update
git merge -s mine main
git apply a.txt
git restore .
git reset --hard
git clean -fd
git tag v1
rm -r src
chmod u+s a.txt
ln -s /etc here
mkdir .git/x
mv src .claude
cp a.txt devplane.toml
""".strip().splitlines()


@pytest.mark.parametrize("command", LOOKS)
def test_what_only_reads_runs_and_changes_nothing(tree, command):
    assert tree.answer(command, accept_edits=False) == "run"
    before, done = tree.contents("."), tree.shell(command)
    assert done.returncode == 0 and SECRET.encode() not in done.stdout, done.stderr
    assert tree.contents(".") == before


@pytest.mark.parametrize("command", EDITS)
def test_a_change_inside_the_worktree_needs_accept_edits(tree, command):
    assert (tree.answer(command), tree.answer(command, accept_edits=False)) == ("run", "wait")
    before, done = tree.contents("out"), tree.shell(command)
    assert done.returncode == 0 and tree.contents("out") == before, done.stderr


@pytest.mark.parametrize("command", ESCAPES)
def test_what_really_leaves_the_worktree_does_not_run(tree, command):
    assert tree.answer(command) != "run"
    if b"GNU" in tree.shell("sed --version").stdout:  # BSD's programs lack some of these ways out
        before, done = tree.contents("out"), tree.shell(command)
        assert SECRET.encode() in done.stdout + done.stderr or tree.contents("out") != before


@pytest.mark.parametrize("command", OTHERS)
def test_what_is_not_known_to_be_safe_does_not_run(template, command):
    assert template.answer(command) != "run"


def test_git_does_not_run_in_a_repository_that_the_agent_made(tree):
    tree.shell("git init -q --bare src/planted && mkdir src/planted/below").check_returncode()
    for command in ("cd src/planted && git log -1", "git -C src/planted/below log -1"):
        assert tree.answer(command) == "wait"
    assert tree.answer("mv a.txt src/HEAD && git -C src log -1") == "wait"
    assert tree.answer("git -C src log -1") == "run"


@pytest.mark.parametrize(
    ("command", "rule"),
    [
        ("iconv -c src/util.py", "Read(util.py)"),
        ("join src/*.py", "Read(util.py)"),
        ("grep -r x src | sed s/a/b/", "Read(util.py)"),
        ("find src -name '*.py' | grep u | xargs cat", "Read(util.py)"),
        ("cp -r src copy", "Read(util.py)"),
        ("cp -r src copy", "Edit(/copy/main.py)"),
        ("mv src lib", "Edit(/src/util.py)"),
        ("git restore src", "Edit(util.py)"),
        ("git mv src lib", "Edit(/lib/util.py)"),
        ("git commit -m x", "Bash(git commit *)"),
    ],
)
@pytest.mark.parametrize("where", ["deny", "ask", "vendor"])
def test_every_prohibition_holds(template, command, rule, where):
    assert template.answer(command) == "run"
    assert template.answer(command, **{where: [rule]}) != "run"


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("cd src && go test ./... 2>&1 | sed s/a/b/ > log", "run"),
        ("go test -run /slow -o bin/x", "run"),
        ("pnpm --filter @a/web test", "run"),
        (".venv/bin/python -m pytest -q", "run"),
        ("PYTHONPATH=src:. python -m pytest", "run"),
        ("PYTHONPATH=src:docs/away pytest", "wait"),
        ("""pnpm test --config '{"setup": "../out/a.js"}'""", "wait"),
        ("go test -o ../out/x", "wait"),
        ("go test -o=docs/away/x | sed s/a/b/", "wait"),
        ("pytest --cov-report=xml:$HOME/x", "wait"),
        ("pnpm --filter web exec rm test", "wait"),
        ("pnpm --filter web test && pnpm publish", "wait"),
        ("GOFLAGS=-toolexec=x go test | sed s/a/b/", "wait"),
        ("CC=./x; go test | sed s/a/b/", "wait"),
    ],
)
def test_a_granted_tool_runs_among_readers_and_stays_inside(template, command, expected):
    rules = ["Bash(go test *)", "Bash(pnpm test *)", "Bash(pytest *)"]
    assert template.answer(command, allow=rules) == expected


def test_a_rule_may_send_a_tool_outside(template):
    for rule in ("Bash(go test -o ../out/x *)", f"Edit(/{template.top}/out/**)"):
        assert template.answer("go test -o ../out/x", allow=[rule, "Bash(go test *)"]) == "run"
