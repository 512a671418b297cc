"""The files that the engine expects find, tar and zip to reach, against what they really do."""

import subprocess

import pytest

from support.selection import needs

FILES = [".env", "a.py", "src/.env", "src/b.py", "src/deep/C.PY", "lib/src/d.txt", ".cache/e"]
FINDS = [
    "",
    "-name '*.py'",
    "-iname '*.py' -o -name .env",
    "-type f -not -path '*/.*'",
    "-type f ! -path ./.env",
    "-path './src/*'",
    "-path ./src -prune -o -type f -print",
    "-path ./src -prune -o -name '*.py'",
    "-name src -prune -o -name .env -print",
    "-depth -name src -prune -o -print",
    "-mindepth 2 -maxdepth 2",
    "-mindepth 2 -name src -prune -o -print",
    "-not \\( -name '*.py' -o -name '.*' \\)",
    "\\( -name src -o -name lib \\) -prune -o -print",
    "-type d",
    "-name a.py -print -o -name .env",
]
# Whether these hold is not known from the text, so the engine may expect more than happens.
UNCERTAIN = [
    "-size +1M -prune -o -print",
    "! -mtime +5 -name '*.py'",
    "-regex '.*py'",
    "-name a.py , -name .env",
    "-name src -size +9M -prune -o -print",
]
TARS = [
    ".",
    "--exclude=.env .",
    "--exclude=./.env .",
    "--exclude='*/.env' .",
    "--exclude=src/ .",
    "--exclude=src/.env src",
    "--exclude=./.env src",
    "src --exclude=.env .cache",
    "a.py -C src b.py -C deep C.PY",
]
ZIPS = [
    ".",
    ". -x .env",
    ". -x '*/.env'",
    ". -x '*.env' 'src/*'",
    ". -x src/",
    "src -x .env src/b.py",
    "./src -x '*/.env'",
]


@pytest.fixture
def expected(bench):
    top = bench.root / "tree"
    for name in FILES:
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(f"holds {name}\n")

    def compare(command):
        printed = subprocess.run(command, shell=True, cwd=top, capture_output=True).stdout
        read = {name for name in FILES if f"holds {name}\n".encode() in printed}
        rules = {name: [f"Read(/tree/{name})"] for name in FILES}
        answers = {name: bench.bash(f"cd tree && {command}", deny=rules[name]) for name in FILES}
        return {name for name in FILES if answers[name].verdict == "deny"}, read

    return compare


@pytest.mark.parametrize("expression", FINDS)
def test_find(expected, expression):
    denied, read = expected(f"find . {expression} | xargs cat")
    assert denied == read


@pytest.mark.parametrize("expression", UNCERTAIN)
def test_find_where_the_text_does_not_tell(expected, expression):
    denied, read = expected(f"find . {expression} | xargs cat")
    assert denied >= read and denied


@pytest.mark.parametrize("members", TARS)
def test_tar(expected, members):
    if "GNU" not in subprocess.getoutput("tar --version"):
        pytest.skip("needs GNU tar")
    denied, read = expected(f"tar cf - {members}")
    assert denied == read


@pytest.mark.parametrize("members", ZIPS)
def test_zip(expected, members):
    needs("zip")
    denied, read = expected(f"zip -0 -r - {members}")
    assert denied == read
