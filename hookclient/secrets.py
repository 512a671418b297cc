"""Secret-shaped values in text. The names of credential files are in `engine.credentials`.

It runs in the hook, so it does without `re`. Each marker is searched for once and looks at a
bounded stretch, which keeps it linear. What it hides never holds a space or a shell operator, so a
redacted command cannot conceal another.
"""

LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
ALNUM = LETTERS + "0123456789"
TOKEN, BASE64 = ALNUM + "_-", ALNUM + "+/="
VALUE = TOKEN + "+/=.~!@#%^*?:$"
PRIVATE_KEY, AWS_SECRET = "private-key", "aws-secret-key"
GUESSED = ("assignment", "argument", "authorization", "url-password")  # the rest have a fixed form

# rule: (its prefixes, the least that follows one)
PREFIXED = {
    "github-token": ("ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", 20),
    "gitlab-token": ("glpat- glrt- gldt-", 20),
    "aws-access-key": ("AKIA ASIA", 16),
    "model-api-key": ("sk- gsk_ xai- pplx- hf_ r8_", 20),
    "stripe-key": ("sk_live_ sk_test_ rk_live_ whsec_", 16),
    "slack-token": ("xoxb- xoxp- xoxa- xoxs- xapp- hooks.slack.com/services/", 20),
    "google-key": ("AIza ya29. GOCSPX-", 24),
    "registry-token": ("npm_ pypi-AgE dckr_pat_", 27),
    "service-token": ("SG. shpat_ dop_v1_ hvs. lin_api_ sntrys_ glsa_ tskey- AGE-SECRET-KEY-", 24),
    "jwt": ("eyJ", 40),
}
KEYWORDS = "password passwd passphrase pass pwd secret token key credentials auth".split()
KINDS_OF_KEY = tuple(
    "api access secret private account signing encryption license master app".split()
)
PLACEHOLDERS = (
    "example changeme change_me change-me your xxxx **** .... redacted placeholder dummy password "
    "secret_ _secret token_ _token"
).split()
NOT_VALUES = "none null true false undefined string required optional secret token".split()

Span = tuple[int, int, str]  # start, end, rule


def redact(text: str) -> str:
    parts, at = [], 0
    for start, end, rule in find(text):
        parts += [text[at:start], f"[redacted:{rule}]"]
        at = end
    return "".join([*parts, text[at:]]) if parts else text


def find(text: str) -> list[Span]:
    """In order, and with none overlapping."""
    low = text.encode("ascii", "replace").lower().decode()  # `str.lower` can change the length
    spans = _prefixed(text) + _assigned(text, low) + _passed(text, low) + _in_urls(text)
    spans += _private_keys(text)
    merged: list[Span] = []
    for start, end, rule in sorted(spans, key=lambda span: (span[0], span[2] in GUESSED)):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1]), merged[-1][2]
        else:
            merged.append((start, end, rule))
    return merged


def _places(text: str, marker: str) -> list[int]:
    found, at = [], text.find(marker)
    while at >= 0:
        found.append(at)
        at = text.find(marker, at + len(marker))
    return found


def _end(text: str, at: int, allowed: str) -> int:
    """Of the run of allowed characters that starts here."""
    while (piece := text[at : at + 128]) and not (rest := piece.lstrip(allowed)):
        at += len(piece)
    return at + len(piece) - len(rest) if piece else at


def _starts_word(text: str, at: int) -> bool:
    return not at or text[at - 1] not in TOKEN or text[max(at - 2, 0) : at] in ("\\n", "\\t")


def _looks_random(value: str) -> bool:
    """Unlike words joined by hyphens or underscores."""
    words = value[:200].replace("_", "-").replace(".", "-").split("-")
    return any(
        len(w) >= 10 and not (w.isalpha() and (w.islower() or w.istitle())) for w in words
    ) or (sum(not w.isalpha() and not w.isdigit() and len(w) > 3 for w in words) > 1)


def _prefixed(text: str) -> list[Span]:
    spans = []
    for rule, (prefixes, least) in PREFIXED.items():
        for prefix in prefixes.split():
            end = 0
            for at in _places(text, prefix) if prefix in text else ():
                if at < end or not _starts_word(text, at):
                    continue
                body = at + len(prefix)
                end = _end(
                    text,
                    body,
                    TOKEN + "/" * (prefix[-1] == "/") + "." * (prefix in ("eyJ", "SG.", "ya29.")),
                )
                value = text[body:end].rstrip(".")
                if rule == "aws-access-key":
                    fits = len(value) == least and value.isalnum() and value == value.upper()
                else:
                    fits = (
                        len(value) >= least
                        and _looks_random(value)
                        and not value.replace("_", "").isupper()
                    ) or prefix[:4] == "AGE-"
                if fits and (rule != "jwt" or value.count(".") >= 2):
                    spans.append((at, body + len(value), rule))
    return spans


def _is_literal(value: str, least: int, is_code: bool) -> bool:
    """`is_code` where it has no quotes, and so may be a name in a program."""
    low = value[:200].lower()
    if len(value) < least or value[0] in "$%/~.@:=" or low in NOT_VALUES or "://" in value:
        return False
    if any(word in low for word in PLACEHOLDERS) and not (
        _looks_random(value) and not value.replace("_", "").isalpha()
    ):
        return False
    is_words = not low.strip(LETTERS + "_.-/:!?")
    return not (is_words and (is_code or not value.isalpha()))


def _assigned(text: str, low: str) -> list[Span]:
    """`NAME=value`, `"name": "value"` and `--name value`, where the name ends in a keyword."""
    spans = []
    for keyword in KEYWORDS:
        end = 0
        for at in _places(low, keyword) if keyword in low else ():
            after = at + len(keyword)
            if at < end or text[after : after + 1] not in "\"'\\=: ]":
                continue
            before = text[max(at - 60, 0) : at]
            name = before[len(before.rstrip(TOKEN)) :] + text[at:after]
            stem = name[: -len(keyword)].rstrip("_-")
            is_part = (
                stem
                and name[len(stem)].isalpha()
                and not (stem[-1].islower() and text[at].isupper())
            )
            if keyword == "key" and not (
                stem.lower().endswith(KINDS_OF_KEY) or (stem and name.isupper())
            ):
                continue
            if keyword in ("pass", "pwd", "auth") and (is_part or name in ("PWD", "PASS", "pass")):
                continue
            start = _end(text, after, "\"'\\]")
            sign = text[start : start + 40]
            gap = sign[: len(sign) - len(sign.lstrip(" =:>"))]
            if gap.strip() not in ("=", ":", ":=", "=>") and not (
                gap.isspace() and (name[:2] == "--" or name.lower().startswith("aws_"))
            ):
                continue
            start = _end(text, start + len(gap), "\"'\\")
            end = _end(text, start, VALUE)
            is_quoted, is_password = text[start - 1] in "\"'", keyword[:4] in ("pass", "pwd")
            is_shell = (gap == "=" and name.isupper()) or name[:2] == "--"
            value = text[start:end]
            if not _is_literal(value, 6 if is_password else 8, not is_quoted and not is_shell):
                continue
            follows = text[end : end + 1]
            if (follows and follows in "([{") or (is_quoted and follows == " "):
                continue  # a call, or the first word of a sentence
            if not is_password and ((value.isalpha() and len(value) < 16) or value.isdigit()):
                continue
            if (
                keyword == "key"
                and not stem.lower().endswith(KINDS_OF_KEY)
                and not (len(value) >= 16 and _looks_random(value))
            ):
                continue
            is_aws = len(value) == 40 and "secret" in name.lower() and keyword == "key"
            spans.append((start, end, AWS_SECRET if is_aws else "assignment"))
    return spans


def _passed(text: str, low: str) -> list[Span]:
    """In a header, or after an option that takes a password."""
    spans = []
    markers = {
        "bearer ": "",
        "authorization: basic ": "",
        "authorization: token ": "",
        "sshpass -p ": "",
    }
    markers |= {
        " -u ": "curl",
        " --user ": "curl",
        " -p": "mysql",
        " -p ": "login",
        " -a ": "redis-cli",
    }
    for marker, program in markers.items():
        end = 0
        for at in _places(low, marker) if marker in low else ():
            if at < end or program not in low[max(at - 300, 0) : at].rpartition("\n")[2]:
                continue
            start = _end(text, at + len(marker), "\"'")
            end = _end(text, start, VALUE)
            if program == "curl":
                start = text.find(":", start, end) + 1 or end
            is_header = marker[0] in "ab"
            if (
                _is_literal(
                    text[start:end].rstrip(".:"),
                    8 if is_header else 5,
                    is_header and end - start < 20,
                )
                and not text[start:end].isdigit()
            ):
                spans.append((start, end, "authorization" if is_header else "argument"))
    return spans


def _in_urls(text: str) -> list[Span]:
    spans = []
    for at in _places(text, "://") if "@" in text else ():
        authority = text[at + 3 : _end(text, at + 3, VALUE.replace("/", ""))]
        user, colon, password = authority.rpartition("@")[0].partition(":")
        if len(user) >= 20 and _looks_random(user):  # a token in the place of a name
            spans.append((at + 3, at + 3 + len(user + colon + password), "url-password"))
        elif password and password[0] not in "$%*" and password.lower() not in ("password", "pass"):
            start = at + 4 + len(user)
            spans.append((start, start + len(password), "url-password"))
    return spans


def _private_keys(text: str) -> list[Span]:
    """Each line of a key's body, also where its first or last line has been cut off."""
    if "PRIVATE KEY" not in text:
        return []
    spans, run, at, is_open = [], list[Span](), 0, False
    for line in text.replace("\\n", " \n").split("\n"):
        body = line.strip(" \t\r\"',").removeprefix("+").removeprefix("-")
        if "PRIVATE KEY" in line and "-----" in line:
            spans += run if is_open or "-----END" in line else []
            words = (
                line.split("-----")[2:3] if line.count("PRIVATE KEY") > 1 else []
            )  # all on one line
            for word in (word for word in "".join(words).split() if len(word) > 15):
                start = at + line.find(word)
                spans += [(start, start + len(word), PRIVATE_KEY)] * (not word.strip(BASE64))
            run, is_open = [], "-----END" not in line
        elif len(body) >= (4 if run else 32) and not body.lstrip(BASE64):
            run.append((at + line.find(body), at + line.find(body) + len(body), PRIVATE_KEY))
        elif is_open and len(last := body[len(body.rstrip(BASE64)) :]) >= (4 if run else 32):
            # Behind a prefix, such as a test runner's margin or a line number.
            run.append((at + line.rfind(last), at + line.rfind(last) + len(last), PRIVATE_KEY))
        elif body and ": " not in body:
            spans += run if is_open else []
            run, is_open = [], False
        at += len(line) + 1
    return spans + (run if is_open else [])
