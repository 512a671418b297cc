"""The one classifier, and each place that must use it."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devplane.hookclient.engine.credentials import is_credential
from devplane.hookclient.secrets import find, redact
from support import samples
from support.engine import cases
from support.machine import until


def test_every_sample_is_redacted_and_nothing_harmless_is():
    assert [text for text, value in samples.secrets() if value in redact(text)] == []
    everyday = [each["tool_input"].get("command", "") for each in cases("everyday.jsonl")]
    assert [text for text in samples.HARMLESS + everyday if redact(text) != text] == []
    assert [text for text, _ in samples.secrets() if redact(redact(text)) != redact(text)] == []


PIECES = [
    "token=",
    "PASSWORD='",
    '"',
    "'",
    " ",
    "\n",
    ";",
    "|",
    "$(",
    "`",
    "&",
    ">",
    "rm",
    "a1B2c3D4e5F6",
    "İ",
]
PIECES += [
    "://",
    "u:",
    "@",
    "Bearer ",
    samples.token(),
    "-----BEGIN PRIVATE KEY-----",
    "\\n",
    "curl -u ",
]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_redaction_can_never_hide_a_command(text):
    spans = find(text)
    assert all(0 <= start < end <= len(text) for start, end, _ in spans)
    assert not any({*text[start:end]} & {*"\n;|&<>`()"} for start, end, _ in spans)


def test_credential_files_by_name():
    named = ".env a/.env.local prod.env .ssh/known_hosts id_rsa a.pem credentials.json .aws/config"
    named += " kubeconfig terraform.tfstate .NPMRC a/.docker/config.json secrets.yaml .git/config"
    ordinary = ".env.example id_rsa.pub credentials.py secrets.md environment.ts keyboard.js config"
    assert all(map(is_credential, named.split())) and not any(map(is_credential, ordinary.split()))


def everything_stored(machine):
    return b"".join(path.read_bytes() for path in machine.state.rglob("*") if path.is_file())


def test_a_secret_is_not_stored_fed_back_or_shown(connected):
    value = samples.token()
    (connected.top / "value").write_text(value)
    (connected.top / "key").write_text(key := samples.private_key())
    connected.verdict(f"curl {'x ' * 50} https://me:{value}@a.example")
    steps = [
        {"say": f"I found {value}"},
        {"run": f"true {value}"},
        {"write": ".env", "text": "A=plain-value"},
    ]
    told = [{"run": f'echo "$PROMPT" > {connected.top}/told; cp {connected.top}/value made'}]
    connected.script(steps, told)
    gate = (
        "test -f made || "
        f"{{ cat {connected.top}/key; echo FAILED a - $(cat {connected.top}/value); false; }}"
    )
    connected.project(
        gates={"check": [gate]}, policy={"auto_allow": ["Bash"], "always_ask": ["Bash(true *)"]}
    )
    work = connected.work("--accept-edits", title=f"use {value}")
    [item] = until(lambda: [each for each in connected.json("inbox") if each["answerable"]])
    connected.cli("decide", item["id"], "allow")
    work = connected.show(work, "--wait")

    verbs = (["work", "show"], ["work", "diff"], ["work", "export"], ["tail"])
    shown = [connected.cli(*verb, work["id"]).stdout for verb in verbs] + [json.dumps([item, work])]
    shown += [(connected.top / "told").read_text(), connected.git("log", "--all", "--format=%B%D")]
    for text in [*shown, everything_stored(connected).decode("latin-1")]:
        assert (
            value[4:20] not in text and key.split("\n")[2] not in text and "plain-value" not in text
        )
    assert (
        "[redacted:github-token]" in shown[-2] and item["subject"] == "true [redacted:github-token]"
    )
    assert {each["path"] for each in work["flags"] if each["kind"] == "secret_added"} == {
        ".env",
        "made",
    }


@pytest.mark.parametrize("as_json", [[], ["--json"]])
def test_scan_gives_the_rule_and_the_place_and_never_the_value(machine, as_json):
    value = samples.token()
    machine.write("src/app.py", f"\ufeffimport os\r\n\r\nclient = connect('{value}')\r\n")
    machine.write("wide.txt", f"a\n{value}".encode("utf-16"))
    machine.write("notes.md", f"{value}\n{samples.private_key()}")
    machine.write(".gitignore", ".env\nbuilt")
    machine.write("built", value)
    machine.write("deploy.pem", value)
    machine.write(".env", value)
    (machine.home / "outside").write_text(value)
    (machine.repo / "link").symlink_to(machine.home / "outside")
    machine.git("remote", "add", "origin", f"https://me:{value}@a.example/r")
    done = machine.cli("privacy", "scan", *as_json, code=1)
    assert value[4:] not in done.stdout + done.stderr
    if not as_json:
        assert "src/app.py:3" in done.stdout
        return
    found = [
        (e["rule"], e["path"], e["line"], e["ignored"]) for e in json.loads(done.stdout)["findings"]
    ]
    assert found == [
        ("credential-file", ".env", None, True),
        ("github-token", ".git/config", 7, False),
        ("credential-file", "deploy.pem", None, False),
        ("private-key", "notes.md", 3, False),
        ("github-token", "src/app.py", 3, False),
        ("github-token", "wide.txt", 2, False),
    ]


def test_scan_takes_files_and_folders_below_the_root(machine):
    for name in ("a.py", "src/b.py", "src/built.log", "src/.env"):
        machine.write(name, samples.token())
    machine.write("clean.py", "")
    machine.write(".gitignore", "*.log\n.env")

    def scan(*paths, code):
        found = machine.json("privacy", "scan", *paths, code=code)["findings"]
        return [(each["path"], each["line"], each["ignored"]) for each in found]

    assert scan("clean.py", code=0) == []
    assert scan("src/b.py", code=1) == [("src/b.py", 1, False)]
    assert scan("src/built.log", "src/.env", code=0) == [
        ("src/.env", None, True),
        ("src/built.log", 1, True),
    ]
    assert scan("src", code=1) == [(".env", None, True), ("b.py", 1, False)]
    assert [each[0] for each in scan("a.py", "src", code=1)] == ["a.py", "src/.env", "src/b.py"]
    assert "does not exist" in machine.cli("privacy", "scan", "absent", code=2).stderr


@pytest.mark.parametrize("margin", ["E   ", "12:", "web_1  | ", "2026-01-01 INFO app: ", "# "])
def test_a_private_key_is_redacted_behind_any_margin(margin):
    lines = samples.private_key().splitlines()
    said = redact("\n".join(margin + line for line in lines))
    assert [line for line in lines[1:-1] if line in said] == []


def test_a_secret_that_a_later_round_removes_leaves_the_branchs_history(machine):
    machine.script([{"run": "touch made .env"}], reloaded=[[{"run": "rm .env"}]])
    machine.project(gates={"check": ["true"]}, policy={"auto_allow": ["Bash"]})
    work = machine.work("--wait")
    assert [each["kind"] for each in work["flags"]] == ["secret_added"]
    assert machine.json("say", work["id"], "take it out", "--wait")["verified"]
    assert machine.git("log", "--format=", "--name-only", f"main..{work['branch']}") == "made"


def test_a_file_that_git_is_told_not_to_diff_hides_no_secret(machine):
    machine.write(".gitattributes", "*.lock -diff\n")
    machine.script(
        [{"write": "deps.lock", "text": samples.token()}],
        reloaded=[[{"write": "deps.lock", "text": "clean"}]],
    )
    machine.project(gates={"check": ["true"]})
    work = machine.work("--wait", "--accept-edits")
    assert work["flags"] == [{"kind": "secret_added", "path": "deps.lock"}]
    assert machine.json("say", work["id"], "take it out", "--wait")["verified"]
    assert machine.git("rev-list", "--count", f"main..{work['branch']}") == "1"


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "binary"])
def test_a_utf16_or_binary_file_hides_no_secret(machine, encoding):
    source, text = machine.top / "wide.ps1", f'\ufeff$t = "{samples.token()}"\r\n'
    noise = b"SQLite format 3\0" + bytes(range(256)) * 30_000
    source.write_bytes(noise + text.encode() if encoding == "binary" else text.encode(encoding))
    machine.script(
        [{"run": f"cp {source} wide.ps1; head -c 99 /dev/zero > blank.bin"}],
        reloaded=[[{"run": "rm wide.ps1"}]],
    )
    machine.project(gates={"check": ["true"]}, policy={"auto_allow": ["Bash"]})
    work = machine.work("--wait")
    assert work["flags"] == [{"kind": "secret_added", "path": "wide.ps1"}]
    assert machine.json("say", work["id"], "take it out", "--wait")["verified"]
    assert machine.git("rev-list", "--count", f"main..{work['branch']}") == "1"


def test_a_given_secret_that_is_printed_bare_is_not_stored(connected):
    of_shell, of_file = f"{samples.chars(11)}4", f"{samples.chars(12)}4"
    connected.write(".gitignore", ".env\n")
    connected.write(".env", f"DB_URL=postgres://a:{of_file}@db\nDB_PASSWORD=postgres\n")
    gate = 'echo "$SMTP_PASSWORD"; cut -d: -f3 .env | cut -d@ -f1; echo FAILED postgres; false'
    gates = {"check": [gate], "max_feedback_rounds": 0}
    connected.project(gates=gates, workspace={"include": [".env"]}, policy={"auto_allow": ["Read"]})
    connected.script([{"say": f"I tried {of_shell} and {of_file}"}])
    connected.verdict("git commit -m \"$(cat <<'EOF'\nthe-body\nEOF\n)\"")
    work = connected.work("--wait", code=1, env={"SMTP_PASSWORD": of_shell})
    assert "FAILED postgres" in json.dumps(work) and "[redacted:known-value]" in json.dumps(work)
    stored = everything_stored(connected).decode("latin-1")
    assert [each for each in (of_shell, of_file, "the-body") if each in stored] == []


def test_a_credential_file_that_is_already_committed_hides_no_secret(machine):
    machine.write(".npmrc", "fund=false\n")
    machine.write(".env", "PORT=1\n")
    machine.project(gates={"check": ["true"]}, policy={"auto_allow": ["Bash"]})
    work = machine.does(f"echo _authToken={samples.token()} >> .npmrc; echo PORT=2 > .env")
    assert work["flags"] == [{"kind": "secret_added", "path": ".npmrc"}]
