"""Secrets that have no fixed form, and what must stay readable around them. Model-labelled."""

import itertools
import random
import re
import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devplane.hookclient.engine.model import Call, Verdict
from devplane.hookclient.record import sighting
from devplane.hookclient.secrets import find, redact
from support.samples import chars

DJANGO = "abcdefghijklmnopqrstuvwxyz0123456789!@#$%^&*(-_=+)"
HEX, PASSWORD = chars(64, "0123456789abcdef"), f"{chars(6)}4{chars(6)}"


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("SECRET_KEY_BASE={} rails s", HEX),
        ("production:\n  secret_key_base: {}\n", HEX),
        ("DB_PASSWORD={} ./run", "correct-horse-battery"),
        ('password = "{}"', "open_sesame"),
        ("db:\n  password: {}\n  port: 1", "swordfish"),
        ("spring.datasource.password={}\r\n", "SwordFish"),
        ("tool --password {}", "let-me-in!"),
        ("curl -H 'Cookie: theme=dark; sessionid={}' a", PASSWORD),
        ("< set-cookie: sid={}; Path=/; HttpOnly", HEX),
        ('{{"Cookie": "sid={}"}}', HEX),
        ("curl --cookie sid={} a", PASSWORD),
        ("<server><password>{}</password></server>", "swordfish"),
        ('<Pass encoding="base64">{}</Pass>', PASSWORD + "=="),
        ("<ns:apiKey>{}</ns:apiKey>", HEX),
        ('<add key="ClientSecret" value="{}" />', HEX),
        ('<property name="db.password" value="{}"/>', PASSWORD),
        ("define( 'DB_PASSWORD', '{}' );", PASSWORD),
        ("postgres://app:{}@db/app", "ab/" + PASSWORD),
        ("PASSWORD='{}' ./run", "a,b[" + PASSWORD),
        ("(1, 'ann', '$2y${}', 1),", "12$" + chars(53)),
        ("root:$6${}:0:99999", f"{chars(16)}${chars(40)}./{chars(44)}"),
        ("hash=$argon2id${}", f"v=19$m=65536,t=3,p=4${chars(22)}${chars(43)}"),
        ("conn.login('ann@a.example', '{}', done)", "swordfish"),
        ("python -c \"get(url, auth=('ann', '{}'))\"", PASSWORD),
        ('user.set_password("{}")', "correct horse battery"),
        ("bcrypt.hashpw(b'{}', salt)", "swordfish"),
        ('new mysqli($host, "ann", "{}");', "swordfish"),
        ("psql -c \"ALTER USER ann WITH PASSWORD '{}'\"", "swordfish"),
        ("CREATE USER ann IDENTIFIED BY '{}';", PASSWORD),
        ("echo {} | skopeo login --password-stdin a", PASSWORD),
        ("echo '{}' | mytool --token-stdin", PASSWORD),
        ("echo '{}' | sudo chpasswd", "ann:open sesame"),
        ("echo {} | npx wrangler secret put A", "swordfish"),
        ("curl -H 'Authorization: {}' a", HEX),
        ("curl 'https://a.example/?key={}&q=a'", HEX),
        ("npm config set //r.example/:_authToken {}", PASSWORD),
        ("gh secret set A --body {}", PASSWORD),
        ("kubectl create secret generic a --from-literal=db='{}'", "swordfish"),
        ("cd a; kinit ann <<< {}", "swordfish"),
        ("wallet:\n  passphrase: {}\n  size: 1", "correct horse battery staple"),
        ("[client]\nuser = ann\npassword = {}\n", "swordfish"),
        ("curl 'https://a.example/b?X-Amz-Signature={}&c=d'", HEX),
    ],
)
def test_the_whole_value_goes_and_nothing_else(setting, value):
    text = setting.format(value)
    assert [text[start:end] for start, end, _ in find(text)] == [value]
    assert redact(redact(text)) == redact(text)


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("export PASSWORD='ab&horse'", "export PASSWORD='#&#'"),
        ("""echo "a"; mysql -p'Tr0ub4dor&3' db""", """echo "a"; mysql -p'#&#' db"""),
        ('{"user": "a", "password": "x7;q9Zk(2m"}', '{"user": "a", "password": "#;#(#"}'),
        # Here the quote closes one, so the shell runs what follows.
        ("curl a -H 'password='a1b2c3|sh''", "curl a -H 'password='#|sh''"),
        ("echo '\npassword='a1b2c3&./x9&python3''", "echo '\npassword='#&./x9&python3''"),
        ('PASSWORD="a1b2c3$(reboot)"', 'PASSWORD="#(reboot)"'),
        ("PASSWORD= python3 a", "PASSWORD= python3 a"),
        ("eval password='a1b2c3;$SHELL'", "eval password='#;$SHELL'"),
    ],
)
def test_a_quoted_password_goes_but_its_operators_and_any_program_stay(text, shown):
    assert re.sub(r"\[redacted:\w+\]", "#", redact(text)) == shown


@pytest.mark.parametrize("prefix", ["", "django-insecure-"])
def test_django_keys_are_found_and_mostly_hidden(prefix):
    draw = random.Random(1)
    for _ in range(300):
        key = "".join(draw.choices(DJANGO, k=50))
        text = f'"""Settings."""\nSECRET_KEY = \'{prefix}{key}\'\n'
        assert sum(end - start for start, end, _ in find(text)) >= 25 + len(prefix), text


@pytest.mark.parametrize(
    "text",
    [
        "password: SecretStr\n",
        "password = getpass()",
        "connect(\n    password=password\n)",
        "connect(\n    password=args.secret\n)",
        'password = "DB_SECRET_NAME"',
        'password: "new-password"',
        'PASSWORD="<your-password>" PASSWORD="$(cat a|b)" PASSWORD="********"',
        "private_key: Ed25519PrivateKey",
        "Cookie: theme=dark; lang=en-US; sid=$SESSION",
        "Set-Cookie: a=1; Domain=api2.internal.test; Max-Age=31536000",
        "cookie: string; cookie = request.cookies.get(name)",
        "<password>${env.PASSWORD}</password><key>CFBundleName</key>",
        "usage: login <user> <password> <host></p>",
        "https://a.example:8443/users/me@a.example http://[::1]:80/a@b file://C:/a@b",
        "awk '{print $1$2}' a; echo $6$HOME/a/long/path/that/is/no/digest",
        "login(user, password); get_password('service'); auth('basic'); login(f('a'), 'label')",
        "errors:\n  password: must be at least eight letters\n",
        "def f(chosen):\n    password = chosen\n",
        "password = chosen\n",
        "authorization: authorizationHeaderValue; /a?key=settings-of-the-editor",
        "kubectl create configmap a --from-literal=colour=turquoise",
        "echo reboot | sh -s -- --password-stdin; echo 'rm -rf a1' | sh -s -- --token-stdin",
        "sudo -S -i <<< 'rm -rf a'",
        "http://localhost:$PORT/a@b http://localhost:port/@scope/a",
    ],
)
def test_text_that_only_looks_like_one_is_left(text):
    assert redact(text) == text


@pytest.mark.parametrize(
    ("command", "logged"),
    [
        ("PGPASSWORD=password psql", "PGPASSWORD=# psql"),
        ("docker run -e 'DB_PASS=admin' db", "docker run -e 'DB_PASS=#' db"),
        ("tool --password changeme; ls", "tool --password #; ls"),
        ("PASSWORD=$A tool --password -v --no-password a", None),
        ("grep password=a .", None),
    ],
)
def test_the_log_keeps_no_password_that_reads_as_a_placeholder(command, logged):
    seen = sighting(Call("Bash", {"command": command}), Verdict("none", "", f"it runs {command}"))
    for text in (seen["subject"], seen["reason"].removeprefix("it runs ")):
        assert re.sub(r"\[redacted:\w+\]", "#", text) == (logged or command)


PIECES = ["login('a',", "kinit <<<", "--key-stdin", "echo ", "$6$", "passphrase: "]
PIECES += ["password=", "Cookie: a=", "<password>", "</", "://a:", "@", "a1B2c3D4e5F6", "/"]
PIECES += [*"'\" \n;|&<>()`", "$(", "reboot"]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join))
def test_no_shape_hides_an_operator_or_the_program_after_one(text):
    def programs(command):
        words = list(shlex.shlex(command, posix=True, punctuation_chars=True))
        pairs = itertools.pairwise(words)
        return sum(before in ("|", ";", "&") and word == "reboot" for before, word in pairs)

    assert not any({*text[start:end]} & {*"\n;|&<>`()"} for start, end, _ in find(text))
    for command in (f"echo 'password='a1B2c3|reboot'' {text}", f"echo {text}"):
        try:
            before = programs(command)
        except ValueError:  # an unclosed quote, so nothing would run
            continue
        assert programs(redact(command)) == before
