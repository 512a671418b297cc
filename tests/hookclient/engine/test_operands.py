"""Which of a program's arguments are files, where its options are easy to misread."""

import pytest

RULES = {"deny": ["Read(.env)", "Read(*.pem)", "Edit(package-lock.json)"], "allow": ["Bash"]}


@pytest.mark.parametrize(
    "command",
    [
        "git add -f .env",
        "git diff -b .env",
        "git blame -e .env",
        "git show -m HEAD:.env",
        "git log -L 1,5:.env",
        "git commit -n -F .env",
        "git restore --staged --worktree package-lock.json",
        "rsync -avt a package-lock.json",
        "sed '' .env",
        "sed -e '' .env",
        "rg -g '{secrets,a}/*.{pem,b}' alpha",
        "rg -g '" + "{a,b}" * 30 + "' alpha",
        "rg -g 'secrets/*.pem' alpha secrets",
        "find . -not \\( -name '*.py' -o -name '*.md' \\) -delete",
        "find . -type f -o -name a | xargs cat",
        "find . -not -name '*.json' -o -name a | xargs cat",
        "find . -type f | sort | head -50 | xargs cat",
        "tar cfz package-lock.json src",
        "tar xfz .env",
        "tar cCf config a.tar ../.env",
        "sudo -u root -e package-lock.json",
        "sudoedit .env",
        "tar czf a.tgz .env -C /tmp x",
        "tar czf a.tgz -C config a -C .. .env",
        "tar czf a.tgz . --exclude=.env --exclude='*.pem'",
        "tar czf a.tgz --exclude=secrets/ --exclude=config/ --exclude=.env .",
        "tar xzf a.tgz package-lock.json",
        "tar xOf a.tar .env",
        "tar czf a.tgz --remove-files package-lock.json",
        "tar cTf .env a.tar",
        "bsdtar czf a.tgz .",
        "find . -type f | sort | tar czf a.tgz -T -",
        "unzip -o a.zip package-lock.json",
        "zip -m a.zip package-lock.json",
        "find . -name '.env*' | xargs -I{} sh -c 'cat {}'",
        "find . -name '.env*' -exec sh -c 'cat \"$1\"' _ {} \\;",
        "find . -type d -name secrets -exec rm -rf {} +",
        'for f in .en*; do cat "$f"; done',
        "git rm -r .",
        "git stash -- package-lock.json",
        "find . -name a $MORE -delete",
        "find . -name a " + "! " * 5_000 + "-delete",
        "git stash push package-lock.json",
        "git checkout HEAD~1 package-lock.json",
        "xargs -a .env echo",
        "dos2unix package-lock.json",
        "iconv -f latin1 a -o package-lock.json",
        "curl -O https://example.invalid/package-lock.json",
        "env F=.env bash -c 'cat $F'",
        "sudo F=.env nice sh -c 'cat \"$F\"'",
    ],
)
def test_denied(bench, command):
    assert bench.bash(command, **RULES).verdict == "deny"


@pytest.mark.parametrize(
    "command",
    [
        "git commit -m .env",
        "git restore -S package-lock.json",
        "rsync -t package-lock.json b",
        "sed -i '' s/a/.env/ notes.txt",
        "rg -g '{secrets,src}/*.{txt,ts}' alpha",
        "rg -g 'secrets/*.txt' alpha secrets",
        "find . \\( -name '*.py' -o -name '*.md' \\) -type f | xargs cat",
        "find . -name '*.py' -type f -o -name '*.md' | xargs cat",
        "find config -type f ! -name '*.pem' | xargs cat",
        "find . -name '*.py' | sort | xargs cat",
        "tar cfz a.tgz package-lock.json",
        "sudo grep -e a package-lock.json",
        "tar czf a.tgz --exclude='*/.env' --exclude='*.pem' .",
        "git stash show -- package-lock.json",
        "find . -name '*.log' -mtime +$DAYS -delete",
        "tar tf a.tgz .env",
        "zip -r a.zip . -x '*.pem' '*.env'",
        "find . -type d -empty -delete",
        "find . -path '*/__pycache__/*' -delete",
        "find . -path ./src -prune -o -name '*.py' -print | xargs wc -l",
        "find . -name '*.py' -exec sh -c 'cat \"$1\"' _ {} \\;",
        'for f in *.md; do cat "$f"; done',
        "git checkout HEAD~1 -- README.md",
        "git checkout HEAD README.md",
        "git stash push -m package-lock.json",
    ],
)
def test_not_interrupted(bench, command):
    assert bench.bash(command, **RULES).verdict == "allow"


@pytest.mark.parametrize(
    "command",
    [
        "git log -p -S .env",
        "find . -type f | grep py | xargs cat",
        "env F=.env true; cat $F",
        "unzip -o a.zip -x package-lock.json",
    ],
)
def test_neither_stopped_nor_granted(bench, command):
    assert bench.bash(command, **RULES).verdict == "none"


@pytest.mark.parametrize(
    "command",
    ["git diff -b /etc/hosts README.md", "git diff /etc/a:b README.md", "sed '' /etc/hosts"],
)
def test_a_file_outside_the_project_needs_a_rule(bench, command):
    assert bench.bash(command, allow=["Bash(git diff *)", "Bash(sed *)"]).verdict == "none"


def test_many_commands_fed_from_many_folders_are_past_the_limit(bench):
    command = f"find {'src ' * 3_000} -name a -exec sh -c '{'cat {}; ' * 3_000}' \\;"
    assert "more than 20,000 words" in bench.bash(command, **RULES).reason


def test_a_variable_given_to_a_wrapper_is_unknown_after_it(bench):
    assert bench.bash("env P=ls true; $P -rf a", deny=["Bash(rm -rf *)"]).verdict == "ask"
