"""Passwords that no assignment or option marks: hashes, arguments of calls, and bare words.

`secrets` loads this only for a text that may hold one. As there, nothing hidden could be a command.
"""

from devplane.hookclient.secretsigns import BEFORE_RANDOM, HASHES, LITERAL, SIGNATURES
from devplane.hookclient.textruns import ALNUM, TOKEN, VALUE, end_of, looks_random, occurrences

# How a call's name ends, and which of its arguments is the password.
CALLS = {
    **dict.fromkeys(("password(", "hashpw(", "checkpw(", "password_hash(", "passphrase("), 0),
    **dict.fromkeys(("login(", "signin(", "sign_in(", "authenticate(", "emailandpassword("), 1),
    **dict.fromkeys(("basicauth(", "digestauth(", ".auth(", "auth=(", "auth = ("), 1),
    **dict.fromkeys(("networkcredential(", "passwordcredentials(", "plaincredentials("), 1),
    **dict.fromkeys(("mysql_connect(", "mysqli_connect(", "mysqli(", "pdo(", "getconnection("), 2),
}
GIVE_ONE = ("set", "check", "hash", "verify", "with", "encode", "make")  # before `password(`
IN_SQL = ("identified by '", "password '")
PASSWORDS = ("password", "passwd", "passphrase", "mnemonic", "seed_phrase")
IN_COMMANDS = (*PASSWORDS, "_pass", "_pwd")
NOT_PASSWORDS = "none null true false yes no ask prompt required optional string stdin".split()
# A value with one of these is a remark about a password.
PROSE = frozenset(
    "a an and are as at be by can cannot for from has if in invalid is must no not of or required "
    "should the this to too use used was when will with your password passphrase".split()
)

Span = tuple[int, int, str]  # start, end, rule
Place = tuple[int, int, str, bool]  # as in `passphrases`


def find(text: str, low: str, phrases: list[Place]) -> list[Span]:
    spans = _hashes(text) + _signatures(text, low) + _in_settings(text, low)
    spans += _random_values(text, low) + _literals(text, low)
    for start in _in_calls(text, low) + _in_sql(text, low):
        end = end_of(text, start + 1, VALUE)
        if text[end : end + 1] != text[start] and text[end : end + 2] != f"\\{text[start]}":
            if len(text[start + 1 : start + 20].partition(text[start])[0]) > 4:
                phrases.append((start, start, "argument", False))
        elif end - start > 4 and _is_a_word(text[start + 1 : end]):
            spans.append((start + 1, end, "argument"))
    return spans


def weak_passwords(command: str) -> list[Span]:
    """In prose or code, `admin` or `password` is a placeholder. In a command it was used."""
    spans, low = [], command.encode("ascii", "replace").lower().decode()
    for keyword in IN_COMMANDS:
        for at in occurrences(low, keyword):
            after, before = at + len(keyword), command[max(at - 60, 0) : at]
            name = before[len(before.rstrip(TOKEN)) :] + command[at:after]
            signs = "= " if name[:2] == "--" else "=" * name.isupper()
            if not (sign := command[after : after + 1]) or sign not in signs or "-no-" in name:
                continue
            start = after + 1 + (command[after + 1 : after + 2] in ("'", '"'))
            end = end_of(command, start, VALUE)
            if _is_a_word(command[start:end]) and command[end : end + 1] in " \t\n'\";&|)":
                spans.append((start, end, "assignment"))
    return spans


def _is_a_word(value: str) -> bool:
    """Not a variable, a path, an option or a mask."""
    is_odd = not value.strip("*#.-_xX") or value[0] in "$%/~.-" or "/" in value
    return not is_odd and value.lower() not in NOT_PASSWORDS


def _hashes(text: str) -> list[Span]:
    spans = []
    for prefix in HASHES:
        end = 0
        for at in occurrences(text, prefix):
            if at >= end:
                end = end_of(text, start := at + len(prefix), ALNUM + "./+=$,")
                value = text[start:end].rstrip(",")
                if _is_a_digest(value.rpartition("$")[2]):
                    spans.append((start, start + len(value), "password-hash"))
    return spans


def _is_a_digest(word: str) -> bool:
    is_path = word.count("/") > 1 + len(word) // 10
    return len(word) >= 22 and word not in (word.lower(), word.upper()) and not is_path


def _signatures(text: str, low: str) -> list[Span]:
    """Whoever has a signed URL may use it."""
    spans = []
    for name in SIGNATURES:
        for at in occurrences(low, name):
            if text[at - 1 : at] in ("?", "&"):
                end = end_of(text, start := at + len(name), TOKEN + "%+/=")
                spans += [(start, end, "url-password")] * (end - start >= 20)
    return spans


def _random_values(text: str, low: str) -> list[Span]:
    """Where a harmless word is as likely, such as the name of a scheme or of a record."""
    spans = []
    for marker in BEFORE_RANDOM:
        end = 0
        for at in occurrences(low, marker):
            if at >= end:
                end = end_of(text, start := at + len(marker), TOKEN + "+=")
                value = text[start:end]
                if len(value) >= 20 and not value.isalpha() and looks_random(value):
                    spans.append((start, end, "authorization"))
    return spans


def _literals(text: str, low: str) -> list[Span]:
    """As in `kubectl create secret generic a --from-literal=NAME=VALUE`."""
    spans, end = [], 0
    for at in occurrences(low, LITERAL):
        if at < end or "create secret" not in low[max(at - 500, 0) : at]:
            continue
        end = equals = end_of(text, end_of(text, at + len(LITERAL), "= '\""), TOKEN + ".")
        if text[equals : equals + 1] == "=":
            end = end_of(text, start := end_of(text, equals + 1, "'\""), VALUE)
            spans += [(start, end, "argument")] * _is_a_word(text[start:end])
    return spans


def _in_calls(text: str, low: str) -> list[int]:
    """Where the quote opens."""
    found = []
    for name, position in CALLS.items():
        for at in occurrences(low, name):
            before = low[max(at - 12, 0) : at].rstrip("_")
            if name in ("password(", "passphrase(") and not before.endswith(GIVE_ONE):
                continue  # such as one that asks for it, or looks it up
            *earlier, rest = text[(start := at + len(name)) : start + 300].split(",", position)
            if len(earlier) == position and not {*"".join(earlier)} & {*"()[]{}"}:
                lead = len(rest) - len(rest.lstrip().removeprefix("b").lstrip("\\"))
                if rest[lead : lead + 1] in ("'", '"'):
                    found.append(start + sum(map(len, earlier)) + position + lead)
    return found


def _in_sql(text: str, low: str) -> list[int]:
    return [
        at + len(marker) - 1
        for marker in IN_SQL
        for at in occurrences(low, marker)
        if any(
            each in low[max(at - 200, 0) : at].rpartition("\n")[2]
            for each in ("create user", "alter user", "create role", "alter role", "grant ")
        )
    ]


def _in_settings(text: str, low: str) -> list[Span]:
    """A line of its own with no quotes: several words in YAML, or any under an INI section."""
    spans = []
    for keyword in PASSWORDS:
        for at in occurrences(low, keyword):
            after = at + len(keyword)
            sign = next((each for each in (": ", " = ") if text.startswith(each, after)), "")
            if not sign:
                continue
            above, _, lead = text[max(at - 1_000, 0) : at].rpartition("\n")
            value = text[(start := after + len(sign)) : start + 300].partition("\n")[0].rstrip()
            words = value.split(" ")
            if lead.lstrip(" +-").strip(TOKEN) or not all(map(str.isalpha, words)):
                continue
            is_phrase = sign == ": " and len(words) > 2 and value.islower()
            is_setting = sign == " = " and lead[:2].strip() == lead[:2] and _has_section(above)
            if (is_phrase or is_setting) and PROSE.isdisjoint(words) and _is_a_word(value):
                spans.append((start, start + len(value), "assignment"))
    return spans


def _has_section(above: str) -> bool:
    lines = (line.removeprefix("+").strip() for line in above.split("\n"))
    return any(e[:1] + e[-1:] == "[]" and not e[1:-1].strip(TOKEN + ' .:"') for e in lines)
