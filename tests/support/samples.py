"""Made-up secrets in the places where real ones turn up, and text that only looks like them.

The values are drawn when the tests run, so that the repository holds none. Model-labelled.
"""

import base64
import random
import string

ALNUM = string.ascii_letters + string.digits
draw = random.Random(9)


def chars(count, alphabet=ALNUM):
    return "".join(draw.choices(alphabet, k=count))


def token():
    return "gh" + "p_" + chars(36)


def private_key():
    body = base64.encodebytes(draw.randbytes(400)).decode()
    kind = "OPENSSH PRIVATE" + " KEY"
    return f"-----BEGIN {kind}-----\n{body}-----END {kind}-----\n"


def secrets():
    """Pairs of a text and the value in it that must go."""
    hexes, password = string.hexdigits[:16], f"{chars(7)}7!{chars(5)}"
    forms = [token(), "github_" + f"pat_{chars(22)}_{chars(59)}", "glp" + f"at-{chars(20)}"]
    forms += [
        "AK" + "IA" + chars(16, string.ascii_uppercase + "234567"),
        "sk-" + f"ant-api03-{chars(90, ALNUM + '-_')}",
    ]
    forms += [
        "sk-" + f"proj-{chars(60)}",
        "sk_" + f"live_{chars(24)}",
        "xox" + f"b-{chars(12, string.digits)}-{chars(24)}",
    ]
    forms += [
        "AI" + f"za{chars(35)}",
        "npm" + f"_{chars(36)}",
        "hf" + f"_{chars(34, string.ascii_letters)}",
    ]
    forms += ["ey" + f"J{chars(30)}.ey" + f"J{chars(40)}.{chars(43)}"]
    settings = ["{}", "Error: {} is not valid.", "tool --with={} run", '{{"id":"{}"}}']
    pairs = [(setting.format(value), value) for value in forms for setting in settings]
    for value in (chars(32, hexes), chars(40, ALNUM + "+")):
        named = [
            "export API_KEY={}",
            "SERVICE_TOKEN='{}' ./run",
            'client_secret: "{}"',
            '"apiKey": "{}"',
        ]
        named += [
            "curl -H 'Authorization: Bearer {}' a",
            "curl -H 'X-Api-Key: {}' a",
            "deploy --token {}",
        ]
        named += [
            "https://a.example/?access_token={}&b=1",
            "aws_secret_access_key = {}",
            "//a/:_authToken={}",
        ]
        named += ["https://{}@a.example/r.git", "STRIPE_KEY={}", r"{{\"secret\":\"{}\"}}"]
        pairs += [(each.format(value), value) for each in named]
    named = [
        "postgres://app:{}@db:5432/app",
        "PGPASSWORD={} psql",
        "mysql -u root -p{} db",
        "DB_PASS={}",
    ]
    named += [
        "curl -u admin:{} a",
        "docker login -u a -p {}",
        "password = '{}'",
        "tool --password={}",
    ]
    pairs += [(each.format(password), password) for each in named]
    key = private_key()
    line = key.split("\n")[3]
    cut = [
        key,
        key[:300],
        key[100:],
        key.replace("\n", "\\n"),
        key.replace("\n", " "),
        key.replace("\n", "\r\n+"),
    ]
    return pairs + [(each, line) for each in cut]


HARMLESS = [
    "git checkout 9f8e7d6c5b4a39281706f5e4d3c2b1a098765432",
    "git switch -c sk-learn-upgrade-to-latest-release",
    "export GITHUB_TOKEN=$(gh auth token)",
    'curl -H "Authorization: Bearer $TOKEN" https://a.example',
    "API_KEY=${API_KEY} PASSWORD=$PASS npm start",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "password = request.form['password']",
    "token = self.next_token()",
    "secret = os.environ.get('SECRET')",
    "password: string;",
    "API_KEY=your-api-key-here",
    "max_tokens=100000 input_token_count: 123456789",
    "cache_key = 'user_profile_2024'",
    'key: "ArrowDown123"',
    "PWD=/home/dev/project",
    "--- PASS: TestLogin123 (0.00s)",
    "mkdir -p build2024 && docker run -p 8080:80 -u 1000:1000 app",
    "git clone git@a.example:o/r.git https://user@a.example/r ssh://git@a.example:22/r",
    "http://localhost:3000/@scope/package",
    '"integrity": "sha512-z4PhNX7vuL3xVChQ1m2AB9Yg5AULVxXcg/SpIdNs6c5H0NE8XYXysP+DGNKH=="',
    "550e8400-e29b-41d4-a716-446655440000",
    "the bearer authentication scheme needs a password: see below",
    'error = "token: unexpected end of input"',
    "npm_config_registry_timeout_in_milliseconds=1",
    "grep -l 'BEGIN RSA PRIVATE KEY' *",
]
