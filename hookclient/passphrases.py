"""Secrets that only their quotes delimit: those with spaces, or with any other odd character.

`secrets` finds where one may stand, and loads this only then.
"""

from devplane.hookclient.quoting import literals

OPERATORS = "&;|<>()"
MAX_LENGTH, MAX_MARGIN = 500, 200
# More than any command that is shown or logged. In a longer text, quotes are followed by the line.
MAX_FOLLOWED = 60_000
# After these, `"NAME=a b"` is one setting, where after an unknown program it may be a command.
TAKE_A_SETTING = (
    "-e --env export env declare echo -d --data --data-urlencode -F --form -f --field --set -var "
    "--var --build-arg --from-literal - -H --header -u --user -passin -passout -pass"
).split()
APOSTROPHES = ("'\\''", "'\"'\"'")  # as single quotes must spell one
PLACEHOLDERS = ("your ", "enter ", "insert ", "put your ", "replace ")
TOPICS = ("password", "passphrase", "token", "secret", "key", "credential", "auth")

Span = tuple[int, int, str]  # start, end, rule
# Where a name begins, where its value does, the rule, and whether it is in a command's form.
Place = tuple[int, int, str, bool]


def find(text: str, places: list[Place]) -> list[Span]:
    spans, done = [], 0
    part, left = text, 0
    quotes = literals(text) if len(text) <= MAX_FOLLOWED else {}
    for name, start, rule, is_command in sorted(places):
        if start < done:
            continue
        if len(text) > MAX_FOLLOWED:
            left = name - len(text[max(name - MAX_MARGIN, 0) : name].rpartition("\n")[2])
            part = text[left : start + MAX_LENGTH].partition("\n")[0]
            quotes = literals(part)
        first, end = _extent(part, name - left, start - left, quotes)
        if 0 < end - first <= MAX_LENGTH and _is_secret(part[first:end], is_command):
            spans += _pieces(part[first:end], left + first, rule)
            done = left + end
    return spans


def _extent(text: str, name: int, start: int, quotes: dict[int, int]) -> tuple[int, int]:
    """Of the value, without its outer quotes. Empty unless the shell takes it for one word."""
    if text[start - 1 : start] == ">" and text[start : start + 1] not in "'\"":
        return _element(text, start)
    lead = text[start : start + 8]
    opener = start + len(lead) - len(lead.removeprefix("$").lstrip("\\"))
    if text[opener : opener + 1] in ("'", '"') and opener in quotes:
        end = quotes[opener]
        for _ in range(MAX_LENGTH):
            joint = next((each for each in APOSTROPHES if text.startswith(each, end)), "")
            if not joint or end + len(joint) - 1 not in quotes:
                break
            end = quotes[end + len(joint) - 1]
        return opener + 1, end - (text[opener - 1] == "\\")
    if name - 1 in quotes and text[name - 1] != "\\":
        before = text[max(name - 40, 0) : name - 1].rstrip("\\= ").split()[-1:]
        if text[name] == "-" or (before and before[0] in TAKE_A_SETTING):
            return start, quotes[name - 1] - (text[name - 2] == "\\")
        return 0, 0
    end = start
    for char in text[start : start + MAX_LENGTH]:
        is_kept = quotes.get(end) == end + 1 if char == "\\" else quotes.get(end - 1) == end
        if char in f"{OPERATORS}`'\"\t\n" or (char in " \\" and not is_kept):
            break
        end += 1
    return (start, end) if " " in text[start:end] else (0, 0)


def _element(text: str, start: int) -> tuple[int, int]:
    """Of XML. A shell would take its tags for redirections, and refuse one with no target."""
    value, _, rest = text[start : start + MAX_LENGTH].partition("</")
    tag, closed, after = rest.partition(">")
    is_refused = closed and " " not in tag and after[:1] in "\r\n<"
    is_one_command = not {*value} & {*OPERATORS}
    return (start, start + len(value)) if is_refused and is_one_command else (0, 0)


def _is_secret(value: str, is_command: bool) -> bool:
    """Not a variable, a path, a placeholder, or what a program says about a secret."""
    low = value.lower().strip()
    if len(low) < 5 or "\n" in value or low[0] in "$/~" or low.startswith(("./", "../", "{{")):
        return False
    if any(each in value for each in ("$(", "${", "$[")) or "`" in value:
        return False  # something in it may run
    if low.startswith(PLACEHOLDERS) or low[0] + low[-1] in ("<>", "{}") or not low.strip("*x.-_ "):
        return False
    is_about_one = any(each in low for each in TOPICS) and (value[0].isupper() or low[-1] in ".:")
    is_template = "%s" in value or ("{" in value and "}" in value)
    return is_command or not (is_about_one or is_template)


def _pieces(value: str, at: int, rule: str) -> list[Span]:
    """Operators stay, as everywhere."""
    for operator in OPERATORS:
        value = value.replace(operator, "\n")
    spans = []
    for piece in value.split("\n"):
        is_hidden = piece.startswith("[redacted:") and piece.find("]") == len(piece) - 1
        if piece.strip() and not is_hidden:
            spans.append((at, at + len(piece), rule))
        at += len(piece) + 1
    return spans
