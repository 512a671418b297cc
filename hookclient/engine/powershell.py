"""PowerShell commands, read as Claude Code documents them. Not measured against it."""

from devplane.hookclient.engine.touch import MENTION, READ, WRITE, Touch
from devplane.hookclient.engine.wildcard import match_stars

ALIASES = {
    alias: cmdlet
    for cmdlet, aliases in {
        "remove-item": "rm ri del erase rd rmdir",
        "get-childitem": "ls dir gci",
        "get-content": "cat gc type",
        "set-content": "sc",
        "add-content": "ac",
        "clear-content": "clc",
        "copy-item": "cp cpi copy",
        "move-item": "mv mi move",
        "rename-item": "ren rni",
        "new-item": "ni",
        "set-location": "cd sl chdir",
        "get-location": "pwd gl",
        "get-process": "ps gps",
        "stop-process": "kill spps",
        "start-process": "start saps",
        "invoke-expression": "iex",
        "invoke-command": "icm",
        "invoke-webrequest": "iwr",
        "invoke-restmethod": "irm",
        "select-string": "sls",
        "write-output": "echo write",
        "foreach-object": "% foreach",
        "where-object": "? where",
        "select-object": "select",
    }.items()
    for alias in aliases.split()
}
READERS = frozenset(["get-content", "select-string", "import-csv"])
WRITERS = frozenset(
    "remove-item set-content add-content clear-content out-file new-item move-item rename-item "
    "copy-item".split()
)
QUOTES = {**dict.fromkeys("'\u2018\u2019", "'"), **dict.fromkeys('"\u201c\u201d', '"')}


def commands(text: str) -> tuple[list[list[str]], bool]:
    """Each command as its words, and whether the text is plain enough to grant."""
    found: list[list[str]] = [[]]
    word, quote, escaped = list[str](), "", False
    suspended: list[str] = []  # for each open bracket, the quote that it interrupted
    for index, char in enumerate(text + "\n"):
        opens_code = quote == '"' and char == "(" and text[index - 1] == "$"
        if escaped or (char == "`" and quote != "'"):
            word += char if escaped and char != "\n" else ""
            escaped = not escaped
        elif char in QUOTES and quote in ("", QUOTES[char]):
            quote = "" if quote else QUOTES[char]
        elif (quote and not opens_code) or not (char.isspace() or char in ";|&(){}"):
            word.append(char)
        else:
            found[-1] += ["".join(word)] if word else []
            word = []
            if char == "(":
                suspended.append(quote)
                quote = ""
            elif char == ")" and suspended:
                quote = suspended.pop()
            if char not in " \t":
                found.append([])
    found[-1] += ["".join(word)] if word else []
    unsure = quote or not text.isascii() or any(c in text.replace("&&", "") for c in "$`&(){}<>@#")
    return [_canonical(words) for words in found if words], not unsure


def _canonical(words: list[str]) -> list[str]:
    if len(words) > 2 and words[0].startswith("$") and words[1].endswith("="):
        words = words[2:]
    name = words[0].lower()
    return [ALIASES.get(name, name), *words[1:]]


def matches(pattern: str, words: list[str], widely: bool) -> bool:
    """With `widely`, a module or folder before the name, and `.exe` after it, are ignored."""
    spaced = pattern[:-2] + " *" if pattern.endswith(":*") else pattern
    wanted = " ".join(_canonical(spaced.split())).lower()
    if widely:
        name = words[0].replace("\\", "/").rpartition("/")[2].removesuffix(".exe")
        words = _canonical([name, *words[1:]])
    text = " ".join(words).lower()
    return match_stars(wanted, text) or (wanted.count("*") == 1 and wanted == text + " *")


def touches(words: list[str]) -> list[Touch]:
    access = READ if words[0] in READERS else WRITE if words[0] in WRITERS else MENTION
    found, redirected = [], False
    for word in words[1:]:
        path = word.replace("\\", "/").lstrip("12*").lstrip(">") if ">" in word else word
        if path and not path.startswith("-"):
            writes = redirected or ">" in word
            found.append(Touch(WRITE if writes else access, path.replace("\\", "/")))
        redirected = word.endswith(">")
    return found
