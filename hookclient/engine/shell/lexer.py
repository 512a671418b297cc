"""Reading one shell word: quotes, escapes and expansions."""

from devplane.hookclient.engine.model import TooComplexError
from devplane.hookclient.engine.shell.syntax import (
    ARITHMETIC,
    PARAMETER,
    PROCESS,
    SUBSTITUTION,
    TEXT,
    Command,
    Piece,
    Script,
    Word,
)

MAX_NESTING = 40
MAX_WORDS = 20_000

WORD_ENDS = frozenset(" \t\n;&|()<>")
NOT_PLAIN = WORD_ENDS | frozenset("\\'\"$`")
NAME_CHARS = frozenset("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_")
ANSI_ESCAPES = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))
ANSI_WIDTHS = {"x": 2, "u": 4, "U": 8}


class Budget:
    """Limits shared by a command and every script nested in it."""

    def __init__(self) -> None:
        self.words = self.depth = 0

    def spend(self, words: int = 1) -> None:
        self.words += words
        if self.words > MAX_WORDS:
            raise TooComplexError(f"the command has more than {MAX_WORDS:,} words")

    def __enter__(self) -> None:
        self.depth += 1
        if self.depth > MAX_NESTING:
            raise TooComplexError(f"the command nests more than {MAX_NESTING} levels deep")

    def __exit__(self, *_: object) -> None:
        self.depth -= 1


class Lexer:
    """Never gives up on bad syntax: it notes the error, since a shell runs what came before."""

    def __init__(self, text: str, script: Script, budget: Budget) -> None:
        self.text, self.script, self.budget = text, script, budget
        self.at = 0

    def read_nested(self) -> list[Command]:
        """Parse the commands up to and including the next unmatched `)`."""
        raise NotImplementedError

    def read_apart(self, text: str) -> list[Command]:
        """Parse text that had to be unescaped first."""
        raise NotImplementedError

    def fail(self, error: str) -> None:
        self.script.error = self.script.error or error

    def read_word(self) -> Word:
        text, start = self.text, self.at
        pieces: list[Piece] = []
        self.budget.spend()
        while self.at < len(text):
            at = self.at
            char = text[at]
            if char not in NOT_PLAIN:
                while at < len(text) and text[at] not in NOT_PLAIN:
                    at += 1
                pieces.append(Piece(TEXT, text[self.at : at], False))
                self.at = at
            elif char in "<>" and text[at + 1 : at + 2] == "(":
                self.at += 2
                self.script.constructs.add("a process substitution")
                pieces.append(Piece(PROCESS, char, True, self.read_nested()))
            elif char in WORD_ENDS:
                break
            else:
                self.read_special(pieces)
        return Word(text[start : self.at], pieces, start)

    def read_special(self, pieces: list[Piece]) -> None:
        """Read the quote, escape or expansion at the cursor, outside double quotes."""
        text, char = self.text, self.text[self.at]
        following = text[self.at + 1 : self.at + 2]
        if char == "\\":
            if following != "\n":
                pieces.append(Piece(TEXT, following or "\\", True))
            self.at = min(self.at + 2, len(text))
        elif char == "'":
            end = text.find("'", self.at + 1)
            if end < 0:
                self.fail("a quote is not closed")
                end = len(text)
            pieces.append(Piece(TEXT, text[self.at + 1 : end], True))
            self.at = min(end + 1, len(text))
        elif char == "$" and following == "'":
            self.script.constructs.add("$'…' quoting")
            pieces.append(Piece(TEXT, self._read_ansi(), True))
        elif char == '"' or (char == "$" and following == '"'):
            if char == "$":
                self.script.constructs.add('$"…" quoting')
            self.at += 1 + (char == "$")
            self.read_quoted(pieces, '"')
        else:
            pieces.append(self._read_expansion(quoted=False))

    def read_quoted(self, pieces: list[Piece], closer: str) -> None:
        """Read double-quoted text, or with no `closer` the body of a here-document."""
        text, start = self.text, self.at
        at = start
        while at < len(text):
            char = text[at]
            if char not in '\\$`"' or (char == '"' and not closer):
                at += 1
                continue
            following = text[at + 1 : at + 2]
            if char == "\\" and (not following or following not in "$`\\\n" + closer):
                at += 1
                continue
            pieces.append(Piece(TEXT, text[start:at], True))
            if char == '"':
                self.at = at + 1
                return
            if char == "\\":
                pieces.append(Piece(TEXT, following.strip("\n"), True))
                at += 2
            else:
                self.at = at
                pieces.append(self._read_expansion(quoted=True))
                at = self.at
            start = at
        pieces.append(Piece(TEXT, text[start:], True))
        self.at = len(text)
        if closer:
            self.fail("a quote is not closed")

    def _read_expansion(self, quoted: bool) -> Piece:
        text, start = self.text, self.at
        self.budget.spend()
        if text[start] == "`":
            return self._read_backticks(quoted)
        while text.startswith("\\\n", start + 1):  # the shell joins lines before it expands
            self.script.constructs.add("a line continuation after $")
            start += 2
        following = text[start + 1 : start + 2]
        if text.startswith("((", start + 1) and self.is_arithmetic(start + 1):
            self.at = start + 2
            return Piece(ARITHMETIC, self.read_balanced("(", ")"), quoted)
        self.at = start + 2
        if following == "(":
            return Piece(SUBSTITUTION, "(", quoted, self.read_nested())
        if following == "[":
            self.script.constructs.add("$[…] arithmetic")
            return Piece(ARITHMETIC, self.read_balanced("[", "]"), quoted)
        if following == "{":
            if text[start + 2 : start + 3] in (" ", "\t", "\n", "|"):  # bash 5.3 runs `${ cmd; }`
                body = self.read_balanced("", "}")
                return Piece(SUBSTITUTION, "{", quoted, self.read_apart(body.lstrip("|")))
            return Piece(PARAMETER, self.read_balanced("", "}", quoted), quoted)
        if following and following in "@*#?-$!0123456789":
            return Piece(PARAMETER, following, quoted)
        end = start + 1
        while end < len(text) and text[end] in NAME_CHARS:
            end += 1
        self.at = end
        if end == start + 1:
            return Piece(TEXT, "$", quoted)
        return Piece(PARAMETER, text[start + 1 : end], quoted)

    def is_arithmetic(self, start: int) -> bool:
        """Whether the `((` at `start` closes with `))`; otherwise it opens two subshells."""
        text, depth, at = self.text, 0, start + 2
        while at < len(text):
            char = text[at]
            if char == "\\":
                at += 1
            elif char in "'\"":
                at = max(text.find(char, at + 1), at)
            elif char == "(":
                depth += 1
                self.budget.spend()
            elif char == ")":
                if depth == 0:
                    return text[at + 1 : at + 2] == ")"
                depth -= 1
            at += 1
        self.budget.spend((at - start) // 10)
        return False

    def read_balanced(self, opener: str, closer: str, quoted: bool = True) -> str:
        """Read up to the matching `closer`, parsing any command substituted on the way."""
        text, start, depth, in_quotes = self.text, self.at, 0, False
        with self.budget:
            while self.at < len(text):
                char = text[self.at]
                if char == "'" and quoted:
                    # In "${x:-'…'}" and in arithmetic, these hide a closer but no substitution.
                    in_quotes, self.at = not in_quotes, self.at + 1
                elif in_quotes and char not in "$`":
                    self.at += 1
                elif in_quotes:
                    self._read_expansion(quoted=True)
                elif char in "\\'\"$`":
                    self.read_special([])
                elif not quoted and text.startswith(("<(", ">("), self.at):
                    self.at += 2
                    self.read_nested()
                else:
                    self.at += 1
                    if char == closer and depth == 0:
                        return text[start : self.at - 1]
                    depth += (char == opener) - (char == closer)
        self.fail(f"a closing {closer} is missing")
        return text[start:]

    def _read_backticks(self, quoted: bool) -> Piece:
        text, at = self.text, self.at + 1
        escapable = '$`\\"' if quoted else "$`\\"
        body = []
        while at < len(text) and text[at] != "`":
            if text[at] == "\\" and at + 1 < len(text) and text[at + 1] in escapable:
                at += 1
            body.append(text[at])
            at += 1
        if at >= len(text):
            self.fail("a backtick is not closed")
        if "\\\n" in text[self.at : at]:
            self.script.constructs.add("a line continuation in backticks")
        self.at = min(at + 1, len(text))
        return Piece(SUBSTITUTION, "`", quoted, self.read_apart("".join(body)))

    def _read_ansi(self) -> str:
        text, start = self.text, self.at + 2
        at = start
        while at < len(text) and text[at] != "'":
            at += 2 if text[at] == "\\" else 1
        if at >= len(text):
            self.fail("a quote is not closed")
        self.at = min(at + 1, len(text))
        return decode_escapes(text[start:at]).partition("\0")[0]


def decode_escapes(text: str) -> str:
    """Backslash escapes as `$'…'` and printf read them."""
    out, at = [], 0
    while (slash := text.find("\\", at)) >= 0:
        out.append(text[at:slash])
        letter = text[slash + 1 : slash + 2]
        if letter in ANSI_WIDTHS:
            start, width, base = slash + 2, ANSI_WIDTHS[letter], 16
        else:
            start, width, base = slash + 1, 3, 8
        digits = "01234567" if base == 8 else "0123456789abcdefABCDEF"
        at = start
        while at < min(start + width, len(text)) and text[at] in digits:
            at += 1
        if at > start:
            code = int(text[start:at], base)
            out.append(chr(code & 0xFF if base == 8 else min(code, 0x10FFFF)))
        elif letter == "c" and slash + 2 < len(text):
            out.append(chr(ord(text[slash + 2]) & 0x1F))
            at = slash + 3
        else:
            out.append(ANSI_ESCAPES.get(letter, "\\" + letter))
            at = slash + 2
    return "".join(out) + text[at:]
