"""Secret-shaped values in text. The names of credential files are in `engine.credentials`.

It runs in the hook, so it does without `re`. Each marker is searched for once and looks at a
bounded stretch, which keeps it linear. What it hides never holds a shell operator, nor a space
that parts two words, so a redacted command cannot conceal another.
"""

from devplane.hookclient.secretsigns import (
    KEYWORDS,
    MARKERS,
    PREFIXED,
    READ_A_SECRET,
    has_form,
    has_prefix,
    has_sign,
)
from devplane.hookclient.textruns import (
    BASE64,
    LETTERS,
    TOKEN,
    VALUE,
    end_of,
    looks_random,
    occurrences,
)

PRIVATE_KEY, AWS_SECRET = "private-key", "aws-secret-key"
OPERATORS = "&;|<>()"
# The other rules know a fixed form.
GUESSED = ("assignment", "argument", "authorization", "url-password", "cookie", "password-hash")

PASSWORDS = ("password", "passwd", "phrase", "pass", "pwd")
KINDS_OF_PHRASE = ("pass", "seed", "secret", "recovery", "mnemonic")
KINDS_OF_KEY = tuple(
    "api access secret private account signing encryption license master app".split()
)
PLACEHOLDERS = (
    "example changeme change_me change-me your xxxx **** .... redacted placeholder dummy password "
    "secret_ _secret token_ _token"
).split()
NOT_VALUES = (
    "none null true false undefined string required optional secret token boolean hidden prompt "
    "unicode secretstr"
).split()
# With such an option any program reads one, but it may be a shell, which would run it.
FROM_INPUT = [f"{name}-{end}" for name in KEYWORDS for end in ("stdin", "from-stdin", "fd")]
WRITERS = ("echo ", "echo -n ", "printf ", "printf %s ", "printf '%s' ", "printf '%s\\n' ")

Span = tuple[int, int, str]  # start, end, rule
Place = tuple[int, int, str, bool]  # as in `passphrases`


def redact(text: str, is_command: bool = False) -> str:
    parts, at = [], 0
    for start, end, rule in find(text, is_command):
        parts += [text[at:start], f"[redacted:{rule}]"]
        at = end
    return "".join([*parts, text[at:]]) if parts else text


def find(text: str, is_command: bool = False) -> list[Span]:
    """In order, and with none overlapping."""
    if not has_sign(text):
        return []
    low = text.encode("ascii", "replace").lower().decode()  # `str.lower` can change the length
    phrases: list[Place] = []  # where a value goes on past the characters of a plain one
    spans = _prefixed(text) + _assigned(text, low, phrases) + _passed(text, low, phrases)
    spans += _in_urls(text) + _private_keys(text) + _piped(text, phrases)
    if "cookie" in low:
        spans += _cookies(text, low)
    if "</" in text or "/>" in text:
        spans += _in_xml(text, low, phrases)
    if has_form(text, low):
        from devplane.hookclient import secretforms

        spans += secretforms.find(text, low, phrases)
        spans += secretforms.weak_passwords(text) if is_command else []
    if phrases:
        from devplane.hookclient import passphrases

        spans += passphrases.find(text, phrases)
    if not spans:
        return spans
    merged: list[Span] = []
    for start, end, rule in sorted(spans, key=lambda span: (span[0], span[2] in GUESSED)):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1]), merged[-1][2]
        else:
            merged.append((start, end, rule))
    return merged


def _starts_word(text: str, at: int) -> bool:
    return not at or text[at - 1] not in TOKEN or text[max(at - 2, 0) : at] in ("\\n", "\\t")


def _prefixed(text: str) -> list[Span]:
    spans: list[Span] = []
    if not has_prefix(text):
        return spans
    for rule, (prefixes, least) in PREFIXED.items():
        for prefix in prefixes.split():
            end = 0
            for at in occurrences(text, prefix) if prefix in text else ():
                if at < end or not _starts_word(text, at):
                    continue
                body = at + len(prefix)
                has_dots, has_slashes = prefix in ("eyJ", "SG.", "ya29."), prefix[-1] == "/"
                end = end_of(text, body, TOKEN + ("." if has_dots else "/" if has_slashes else ""))
                value = text[body:end].rstrip(".")
                if rule == "aws-access-key":
                    fits = len(value) == least and value.isalnum() and value == value.upper()
                else:
                    fits = (
                        len(value) >= least
                        and looks_random(value)
                        and not value.replace("_", "").isupper()
                    ) or prefix[:4] == "AGE-"
                if fits and (rule != "jwt" or value.count(".") >= 2):
                    spans.append((at, body + len(value), rule))
    return spans


def _is_literal(value: str, least: int, is_code: bool, may_be_words: bool = False) -> bool:
    """`is_code` where it has no quotes, and so may be a name in a program."""
    low = value[:200].lower()
    if len(value) < least or low.rstrip("?") in NOT_VALUES or "://" in value:
        return False
    if "[redacted" in low or not low.strip("*#.-_x") or value[0] + value[-1] in ("<>", "()", "[]"):
        return False
    if value[0] in "$%/~.@:=" and not (len(value) >= 32 and len({*value} & {*"!#%^&*(=+"}) > 2):
        return False  # a variable or a path, unless it is as mixed as a generated key
    if any(word in low for word in PLACEHOLDERS) and not (
        looks_random(value) and not value.replace("_", "").isalpha()
    ):
        return False
    if may_be_words and not low.strip(LETTERS + "_-!?"):
        return "pass" not in low and "pwd" not in low and not ("_" in value and value.isupper())
    is_words = not low.strip(LETTERS + "_.-/:!?")
    return not (is_words and (is_code or not value.isalpha()))


def _name_before(text: str, at: int) -> str:
    before = text[max(at - 60, 0) : at]
    return before[len(before.rstrip(TOKEN)) :]


def _names_secret(stem: str, keyword: str) -> bool:
    """Whether the name `stem + keyword`, in the case in which it was written, is a secret's."""
    name, kind = stem + keyword, keyword.lower()
    if kind == "key":
        return _is_kind_of_key(stem) or bool(stem.strip("_-") and name.isupper())
    if kind == "phrase":
        return stem.rstrip("_-").lower().endswith(KINDS_OF_PHRASE)
    is_part = stem[-1:].isalnum() and not (stem[-1].islower() and keyword[0].isupper())
    return kind not in ("pass", "pwd", "auth") or not (is_part or name in ("PWD", "PASS", "pass"))


def _is_kind_of_key(stem: str) -> bool:
    return stem.rstrip("_-").lower().endswith(KINDS_OF_KEY)


def _rule_for(stem: str, keyword: str, value: str, is_code: bool) -> str:
    """What the value of such a name is, or "" if it is no secret."""
    if keyword in PASSWORDS:
        return "assignment" if _is_literal(value, 6, is_code, may_be_words=not is_code) else ""
    if not _is_literal(value, 8, is_code) or (value.isalpha() and len(value) < 16):
        return ""
    # A number, or the name of a type or a constant, such as `Ed25519PrivateKey` or `http2.Auth`.
    if not value.strip("0123456789.") or (is_code and keyword.title() in value):
        return ""
    if keyword != "key":
        return "assignment"
    if not _is_kind_of_key(stem) and not (len(value) >= 16 and looks_random(value)):
        return ""
    is_aws = len(value) == 40 and "secret" in stem.lower() and not value.strip(BASE64)
    return AWS_SECRET if is_aws else "assignment"


def _assigned(text: str, low: str, phrases: list[Place]) -> list[Span]:
    """`NAME=value`, `"name": "value"` and `--name value`, where the name ends in a keyword."""
    spans = []
    for keyword in [each for each in KEYWORDS if each in low]:
        end = 0
        for at in occurrences(low, keyword):
            after = at + len(keyword)
            if at < end or text[after : after + 1] not in "\"'\\=: ]":
                continue
            stem = _name_before(text, at)
            if not _names_secret(stem, text[at:after]):
                continue
            name, begin = stem + text[at:after], at - len(stem)
            start = end_of(text, after, "\"'\\]")
            sign = text[start : start + 40]
            gap = sign[: len(sign) - len(sign.lstrip(" =:>,"))]
            if not (
                gap.strip() in ("=", ":", ":=", "=>")
                or (gap.isspace() and (name[:2] == "--" or name.lower().startswith("aws_")))
                or (gap.strip() == "," and "define(" in low[max(begin - 10, 0) : begin])
            ):
                continue
            outer = start + len(gap)
            start = end_of(text, outer, "\"'\\")
            end, is_quoted = _value_end(text, start), text[start - 1] in "\"'"
            follows = text[end : end + 1]
            is_shell = (gap == "=" and name.isupper()) or name[:2] == "--"
            is_within = gap == "=" and text[begin - 1 : begin] in ("'", '"')
            if _goes_on(text, start, end, is_within) and _may_be_phrase(stem, keyword, is_shell):
                phrases.append((begin if gap == "=" else outer, outer, "assignment", is_shell))
            if (follows and follows in "([{") or (is_quoted and follows == " "):
                continue  # a call, or the first word of several
            # Alone on its line and with no comma, as in YAML or a .properties file.
            value = text[start:end]
            if gap[:2] == "= " and _could_run(value):
                continue  # `NAME= program`
            is_setting = (gap == "=" or (gap == ": " and value.islower())) and "." not in value
            is_setting = is_setting and follows in "\r\n" and _starts_line(text, begin)
            if rule := _rule_for(stem, keyword, value, not (is_quoted or is_shell or is_setting)):
                spans += _pieces(text, start, end, rule, begin)
    return spans


def _goes_on(text: str, start: int, end: int, is_within_quotes: bool) -> bool:
    """Whether quotes or a backslash may carry the value past `end`."""
    quote, rest = text[start - 1], text[end : end + 3]
    if quote in "\"'":
        return rest.removeprefix("\\")[:1] != quote or rest in ("'\\'", "'\"'")
    is_closed = rest[:1] in "\"'"
    return (
        rest[:2] == "\\ " or text[start : start + 2] == "$'" or (is_within_quotes and not is_closed)
    )


def _may_be_phrase(stem: str, keyword: str, is_shell: bool) -> bool:
    """Programs have many a `token` and `key` that holds words, and is no secret."""
    if keyword == "key":
        return _is_kind_of_key(stem)
    if keyword in ("token", "auth"):
        return is_shell or stem.rstrip("_-").lower().endswith((*KINDS_OF_KEY, "auth", "refresh"))
    return True


def _starts_line(text: str, at: int) -> bool:
    """But for indentation, a list's or a diff's mark, `export`, or the start of a dotted name."""
    before = text[max(at - 100, 0) : at].rpartition("\n")[2].lstrip(" \t+-").removeprefix("export ")
    return not before.strip(TOKEN + ".")


def _value_end(text: str, start: int) -> int:
    """A short value in quotes runs to its closing quote, through any operator."""
    quote = text[start - 1]
    if quote in "\"'":
        value, closed, _ = text[start : start + 200].partition(quote)
        value = value.removesuffix("\\")
        if closed and not value.strip(VALUE + OPERATORS + ",[]") and "$(" not in value[:2]:
            return start + len(value)
    return end_of(text, start, VALUE)


def _pieces(text: str, start: int, end: int, rule: str, begin: int) -> list[Span]:
    """The value around its operators, which stay. `begin` is where its name does.

    What looks like an opening quote may close one, as in `'password='a1b2c3|sh''`. So a piece that
    could be a program or a path stays too, unless nothing before the name can have opened one.
    """
    value = text[start:end]
    for operator in OPERATORS:
        value = value.replace(operator, " ")
    is_surely_quoted = (
        " " in value
        and begin < 2_000
        and _starts_line(text, begin)
        and not {*text[: start - 1]} & {*"\"'\\`<"}
        and (text[start - 1] == "'" or "$(" not in text[start:end])
    )
    spans, at = [], start
    for piece in value.split(" "):
        if piece and (at == start or is_surely_quoted or not _could_run(piece)):
            spans.append((at, at + len(piece), rule))
        at += len(piece) + 1
    return spans


def _could_run(word: str) -> bool:
    is_name = not word.rstrip("0123456789.").strip(LETTERS + "$_-.")
    return "/" in word or (is_name and not word.isdigit())


def _cookies(text: str, low: str) -> list[Span]:
    """The values in a `Cookie:` or `Set-Cookie:` header, and after `--cookie`."""
    spans, end = [], 0
    for at in occurrences(low, "cookie"):
        start = end_of(text, at + 6, "\"'\\")
        if at < end or not (text[start : start + 1] == ":" or text[max(at - 2, 0) : at] == "--"):
            continue
        while (equals := end_of(text, name := end_of(text, start, ":= \"'\\"), TOKEN + ".")) > name:
            if text[equals : equals + 1] != "=":
                end = equals
                break
            end = end_of(text, equals + 1, VALUE)
            is_attribute = low[name:equals] in ("domain", "path", "expires", "max-age")
            if not is_attribute and _is_literal(text[equals + 1 : end], 8, end - equals < 20):
                spans.append((equals + 1, end, "cookie"))
            if text[end : end + 1] != ";":
                break
            start = end + 1
    return spans


def _in_xml(text: str, low: str, phrases: list[Place]) -> list[Span]:
    """`<password>value</password>`, and `<add key="password" value="value"/>`."""
    spans = []
    for keyword in KEYWORDS:
        for at in occurrences(low, keyword):
            after = at + len(keyword)
            if text[after : after + 1] not in (">", " ", '"'):
                continue
            stem, rest = _name_before(text, at), low[after : after + 100]
            before = low[max(at - len(stem) - 60, 0) : at - len(stem)].rstrip(TOKEN + ".:")
            if before.endswith("<") and ">" in rest and not rest.startswith('"'):
                start, closing = after + rest.index(">") + 1, "</"
            elif before.endswith(('name="', 'key="')) and rest.startswith('" value="'):
                start, closing = after + len('" value="'), '"'
            else:
                continue
            value, closed, _ = text[start : start + 4_000].partition(closing)
            is_named = (keyword == "pass" and not stem) or _names_secret(stem, text[at:after])
            if closed and is_named and not value.strip(VALUE + "&;()"):
                if rule := _rule_for(stem, keyword, value, is_code=False):
                    spans += _pieces(text, start, start + len(value), rule, at)
            elif closed and is_named and _may_be_phrase(stem, keyword, is_shell=False):
                outer = start - (closing == '"')
                phrases.append((outer, outer, "assignment", False))
    return spans


def _passed(text: str, low: str, phrases: list[Place]) -> list[Span]:
    """In a header, or after an option that takes a password."""
    spans = []
    for marker, program in [(m, name) for name in MARKERS if name in low for m in MARKERS[name]]:
        end, is_header = 0, program in ("bearer", "authorization")
        for at in occurrences(low if is_header else text, marker):
            line = low[max(at - 300, 0) : at + len(marker)].rpartition("\n")[2]
            if at < end or program not in line:
                continue
            name, outer = at if marker == "pass:" else at + len(marker), at + len(marker)
            start = end_of(text, outer, "\"'\\")
            end = _value_end(text, start)
            if program == "curl":
                name, outer = start, text.find(":", start, end) + 1 or end
                start = end_of(text, outer, "\"'\\")
                end = max(end, _value_end(text, start))
            if not is_header and _goes_on(text, start, end, text[name - 1] in "\"'"):
                phrases.append((name, outer, "argument", True))
            if (
                _is_literal(
                    text[start:end].rstrip(".:"),
                    8 if is_header else 5,
                    is_header and end - start < 20,
                )
                and not text[start:end].isdigit()
            ):
                spans += _pieces(text, start, end, "authorization" if is_header else "argument", at)
    return spans


def _piped(text: str, phrases: list[Place]) -> list[Span]:
    """As in `echo VALUE | docker login --password-stdin`, or with `<<< VALUE`."""
    given = []  # the command that reads it, where it starts, and where it must end
    for bar in occurrences(text, "|") if "echo " in text or "printf " in text else ():
        before = text[max(bar - 600, 0) : bar]
        at, writer = max((before.rfind(each), each) for each in WRITERS)
        if at >= 0:
            reader = text[bar + 1 : bar + 300].partition("\n")[0].partition("|")[0]
            given.append((reader, bar - len(before) + at + len(writer), bar))
    for at in occurrences(text, "<<<"):
        reader = text[max(at - 300, 0) : at]
        for mark in "\n;&|":
            reader = reader.rpartition(mark)[2]
        given.append((reader, end_of(text, at + 3, " "), 0))
    spans = []
    for reader, start, bar in given:
        is_known = _reads_a_secret(reader)
        if not (is_known or any(each in reader for each in FROM_INPUT)):
            continue
        is_quoted = text[start : start + 1] in ("'", '"')
        end = end_of(text, start + is_quoted, VALUE)
        value = text[start + is_quoted : end]
        if is_quoted and is_known:
            phrases.append((start, start, "argument", True))
        elif (
            not text[end + is_quoted : bar].strip()
            and _is_literal(value, 5, is_code=False)
            and (is_known or not _could_run(value))
        ):
            spans.append((start + is_quoted, end, "argument"))
    return spans


def _reads_a_secret(command: str) -> bool:
    program, *words = command.split() or [""]
    if program == "sudo" and any(each.endswith("sh") or each in ("-s", "-i") for each in words):
        return False  # a shell would run what it is given
    if any(each in command for each in READ_A_SECRET.get(program, ())):
        return True
    return program in ("sudo", "npx") and _reads_a_secret(" ".join(words[:20]))


def _in_urls(text: str) -> list[Span]:
    spans = []
    for at in occurrences(text, "://") if "@" in text else ():
        authority = text[at + 3 : end_of(text, at + 3, VALUE.replace("/", ""))]
        if "@" not in authority and not authority.partition(":")[2].isdigit():  # not a port
            whole = text[at + 3 : at + 200]
            login, sign, _ = whole[: end_of(whole, 0, VALUE)].partition("@")
            # A slash may be the password's, unless it comes before the colon or begins a path.
            if authority.partition(":")[2] and "://" not in login and not login.endswith("/"):
                authority = login + sign
        user, colon, password = authority.rpartition("@")[0].partition(":")
        if len(user) >= 20 and looks_random(user):  # a token in the place of a name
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
            is_whole_key = line.count("PRIVATE KEY") > 1
            words = line.split("-----")[2:3] if is_whole_key else []
            for word in (word for word in "".join(words).split() if len(word) > 15):
                start = at + line.find(word)
                if not word.strip(BASE64):
                    spans.append((start, start + len(word), PRIVATE_KEY))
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
