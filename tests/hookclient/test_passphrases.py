"""Quoted secrets with spaces, and the commands that must not pass for one. Model-labelled."""

import re
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devplane.hookclient.passphrases import MAX_FOLLOWED
from devplane.hookclient.secrets import find, redact

PHRASES = ["correct horse battery staple", "my secret password 7", "größe Tür, {offen", "a b c"]
SETTINGS = [
    "PASSPHRASE='{}' ./deploy",
    'cd app && export DB_PASSWORD="{}" && make',
    'echo "it\'s late" \'a\'; API_KEY="{}" TOKEN_FILE="a b" run',
    "WALLET_MNEMONIC='{}' run",
    "SEED_PHRASE=$'{}' run",
    "GH_TOKEN='{}' run",
    "gpg --batch -c --passphrase '{}' a.txt",
    'bash deploy.sh --password="{}" --user "a b"',
    'tool "--password={}" a',
    'docker run -e "DB_PASSWORD={}" app',
    "echo 'SECRET={}' >> .env",
    "sshpass -p '{}' ssh host",
    "echo '{}' | gpg --batch --passphrase-fd 0 -d a",
    "cd a && printf '%s' '{}' | docker login -u me --password-stdin",
    'echo "{}" | sudo -S apt update',
    "mysql -u root -p'{}' db",
    'docker login -u me -p "{}"',
    "curl -u 'me:{}' a",
    "curl --user me:'{}' a",
    "ssh-keygen -t ed25519 -N '{}' -f key",
    "zip -r -P '{}' a.zip a",
    "7z a -p'{}' a.7z a",
    "openssl rsa -passin 'pass:{}' -in a",
    'openssl rsa -passin pass:"{}" -in a',
    "keytool -list -storepass '{}'",
    """curl -d '{{"user": "a b", "password": "{}"}}' a""",
    'curl -d "{{\\"password\\":\\"{}\\"}}" a',
    "sh -c \"PASSWORD='{}' ./run\"",
    'ssh host "tool --password \\"{}\\""',
    "v=$(PASSWORD='{}' ./run)",
    "echo \"$(PASSWORD='{}' ./run)\"",
    "# don't\nPASSWORD='{}' ./run 'a'",
    "cat <<'EOF'\nit's\nEOF\nPASSWORD='{}' ./run 'a'",
    "cat > .env <<EOF\nPASSWORD='{}'\nEOF",
    "It doesn't take password='{}' here.",
    'db:\n  passphrase: "{}"\n  name: "a b"',
    "connect(host='a', password='{}')",
    "define('DB_PASSWORD', '{}');",
    '{{"client_secret": "{}", "name": "a b"}}',
    "<server><password>{}</password></server>",
    '<add key="Password" value="{}"/>',
]


def hidden(text):
    return [text[start:end] for start, end, _ in find(text)]


@pytest.mark.parametrize("setting", SETTINGS)
def test_the_whole_phrase_goes_and_nothing_else(setting):
    for phrase in PHRASES:
        text = setting.format(phrase)
        assert hidden(text) == [phrase]
        assert redact(redact(text)) == redact(text)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("PASSWORD=open\\ sesame\\ now ./run a", "PASSWORD=# ./run a"),
        ("PASSWORD='it'\\''s my dog' ./run", "PASSWORD='#' ./run"),
        ('PASSWORD="it\'s my dog" ./run', 'PASSWORD="#" ./run'),
        ("echo -n hunter22 | sudo -S ls", "echo -n # | sudo -S ls"),
        ('PASSWORD="pässwörd" ./run', 'PASSWORD="#" ./run'),
        ("ls 'a'; PASSWORD='salt & pepper; rye' ./run", "ls 'a'; PASSWORD='#&#;#' ./run"),
    ],
)
def test_any_way_of_quoting(text, shown):
    assert re.sub(r"\[redacted:\w+\]", "#", redact(text)) == shown


def test_a_long_file_is_read_by_the_line():
    text = "it's\n" * (MAX_FOLLOWED // 5 + 1) + "password = 'open sesame now'\n'"
    assert hidden(text) == ["open sesame now"]


@pytest.mark.parametrize(
    "command",
    [
        "env 'password='x rm -rf y' '",
        "env a=\"'\" 'PASSWORD='x rm -rf y' '",
        "env 'a\nPASSWORD='x rm -rf y' '",
        "# '\nenv 'PASSWORD='x rm -rf y' '",
        "cat <<A\n'\nA\nenv 'PASSWORD='x rm -rf y' '",
        "env a=$'\\'' 'PASSWORD='x rm -rf y' '",
        'echo "$(env "PASSWORD="x rm -rf y" ")"',
        'echo "`env "PASSWORD="x rm -rf y" "`"',
        "echo \"'\"; sh -c \"env 'PASSWORD='x rm -rf y' '\"",
        "sh -c 'env \"'a'PASSWORD=\"x rm -rf y\" \"'",
        'sh -c "PASSWORD=x rm -rf y"',
        "/bin/bash -lc PASSWORD='x rm -rf y'",
        "eval PASSWORD='x rm -rf y'",
        "eval PASSWORD=x\\ rm\\ -rf\\ y",
        "ssh host PASSWORD='x rm -rf y'",
        'watch -d "PASSWORD=x rm -rf y"',
        'echo "PASSWORD=x rm -rf y" | sh',
        "echo 'rm -rf y' | sudo -S bash -e",
        "echo 'rm -rf y' | runner --password-stdin",
        'runner "PASSWORD=x rm -rf y"',
        'PASSWORD="a b $(rm -rf y)"',
        'PASSWORD="a b `rm -rf y`"',
        "<password>x rm -rf y </password>z",
        'PASSWORD="" rm -rf y "z"',
        'grep -c "password=" a; rm -rf y "z"',
    ],
)
def test_a_command_that_would_run_stays(command):
    assert "rm -rf y" in redact(command).replace("\\", "")


@pytest.mark.parametrize(
    "text",
    [
        'labels = {"password": "Enter a password", "secret": "The secret is too short."}',
        'token = "end of input"; SORT_KEY="name desc"; phrase = "good morning"',
        'PASSWORD="$FIRST $SECOND" --private-key "/My Keys/id" PASSWORD="<your password>"',
        'read -p "Password: " a b "c"',
        "ssh-keygen -N '' -C 'my laptop' -n 'a b c'",
        "mysql -u root -p -e 'select 1 from a' -P3306",
    ],
)
def test_words_that_are_no_secret_stay(text):
    assert redact(text) == text


PIECES = ["PASSWORD=", "--password ", "-e ", "word", " word ", "'", '"', " ", "\\", "' '", ";"]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_no_word_of_a_command_is_ever_swallowed(command):
    try:
        words = shlex.split(command)
    except ValueError:  # an unclosed quote, so nothing would run
        return
    for start, end, _ in find(command):
        joined = command[:start] + command[start:end].replace(" ", "_") + command[end:]
        assert len(shlex.split(joined)) == len(words)


def test_the_hook_stores_no_passphrase(connected):
    connected.verdict(f"gpg --passphrase '{PHRASES[0]}' -d a.gpg")
    stored = (connected.state / "pending-decisions.jsonl").read_text()
    assert "horse" not in stored and "gpg --passphrase '[redacted:assignment]' -d a.gpg" in stored
