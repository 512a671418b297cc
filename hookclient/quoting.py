"""Which quotes in a text enclose one word, so that a shell would run nothing between them.

In `env 'password='x rm -rf y' '` the quote after the name closes one, and in `eval A='x rm y'`
the quotes are gone before the text runs. The text may also be no command at all, so unlike the
engine's parser this refuses nothing.
"""

GONE = "\0"  # stands in for a quote that the shell has removed, so that positions hold
SPECIAL = {ord(char): "\1" for char in "\\'\"`(){}#;&|< \t\n"}
CLOSERS = {'"': '"', "`": "`", "(": ")", "{": "}"}
SHELLS = ("sh", "bash", "zsh", "dash", "ksh", "fish", "su", "script", "flock")
RUN_THEIR_WORDS = ("eval", "ssh", "watch", "trap", "alias", "tmux", "screen", "parallel")
MAX_DEPTH = 4

Word = tuple[int, int]  # start, end


def literals(text: str, depth: int = 0) -> dict[int, int]:
    """From each such quote to its partner, and from a backslash to the space that it keeps."""
    if depth > MAX_DEPTH or not ("'" in text or '"' in text or "\\ " in text):
        return {}
    reading = Reading(text)
    bare, found, inner = "".join(reading.bare), reading.pairs, reading.asides
    commands = [(words, _names(bare, words)) for words in reading.commands]
    is_piped = "|" in text and any(names[-1] in SHELLS for _, names in commands)
    for words, names in commands:
        at = _first_to_be_run(names, is_piped)
        inner += [(start, end) for start, end in words[:at] if GONE in bare[start:end]]
        if at < len(words):
            inner.append((words[at][0], words[-1][1]))
            for place in range(*inner[-1]):
                found.pop(place, None)
    for start, end in inner:
        within = literals(bare[start:end], depth + 1)
        found |= {start + opener: start + closer for opener, closer in within.items()}
    return found


def _names(bare: str, words: list[Word]) -> list[str]:
    return [bare[start:end].replace(GONE, "").rpartition("/")[2] for start, end in words]


def _first_to_be_run(names: list[str], is_piped_to_shell: bool) -> int:
    """Where the words begin that are read again as a command."""
    follows_shell = False
    for at, name in enumerate(names):
        is_option = name[:1] == "-" and name[:2] != "--"
        if (
            name in RUN_THEIR_WORDS
            or (is_piped_to_shell and name in ("echo", "printf"))
            or (follows_shell and (name == "<<<" or (is_option and "c" in name)))
            or (name == "-S" and names[at - 1] == "env")
        ):
            return at + 1
        follows_shell = follows_shell or name in SHELLS
    return len(names)


class Reading:
    """One pass of a shell over the text."""

    def __init__(self, text: str) -> None:
        self.text, self.bare = text, list(text)
        self.pairs: dict[int, int] = {}
        self.commands: list[list[Word]] = []
        self.asides: list[Word] = []  # comments and here-documents, which each read alone
        self._open: list[int] = []
        self._words: list[Word] = []
        self._delimiters: list[str] = []
        self._start = self._last_closed = at = 0
        marks = text.translate(SPECIAL)
        while (at := marks.find("\1", at)) >= 0:
            at = self._inside(at) if self._open else self._outside(at)
        if self._open and text[self._open[0]] == '"':
            self._never_closed(self._open[0])
        self._end_command(len(text))

    def _outside(self, at: int) -> int:
        """Takes the character here, and says where to go on."""
        text, char = self.text, self.text[at]
        if char == "#" and not text[self._start : at].strip(GONE):
            end = _find(text, "\n", at)
            self.asides.append((at + 1, end))
            self._start = end
            return end
        if text.startswith("<<<", at):
            return at + 3
        if text.startswith("<<", at):
            word = text[at + 2 : at + 100].removeprefix("-").split()[:1]
            self._delimiters += [each.strip("'\"\\;" + GONE) for each in word]
        elif char in " \t":
            self._end_word(at)
        elif char in ";&|\n)" or (char == "(" and text[at - 1 : at] != "$"):
            self._end_command(at)
            if char == "\n" and self._delimiters:
                return self._skip_documents(at + 1)
        elif char != "{" or text[at - 1 : at] == "$":
            return self._inside(at)
        return at + 1

    def _inside(self, at: int) -> int:
        text, char = self.text, self.text[at]
        opener = text[self._open[-1]] if self._open else ""
        if char == "\\":
            return self._escape(at, opener)
        if char == CLOSERS.get(opener):
            self._close(self._open.pop(), at)
        elif char == "'" and opener != '"':
            return self._single(at)
        elif char in '"`' or (char in "({" and (opener != '"' or text[at - 1] == "$")):
            self._open.append(at)
        return at + 1

    def _escape(self, at: int, opener: str) -> int:
        escaped = self.text[at + 1 : at + 2]
        if not opener and escaped == " ":
            self.pairs[at] = at + 1
        if not opener or (len(self._open) == 1 and opener == '"' and escaped in '"\\$`'):
            self.bare[at] = GONE
        return at + 2

    def _single(self, at: int) -> int:
        text = self.text
        end = _find(text, "'", at + 1)
        while text[at - 1 : at] == "$" and end < len(text) and _is_escaped(text, end):
            end = _find(text, "'", end + 1)
        if end == len(text):
            self._never_closed(at)
            return at + 1
        self._close(at, end)
        return end + 1

    def _close(self, opener: int, closer: int) -> None:
        if self._open:
            return
        self.bare[opener] = self.bare[closer] = GONE
        if self.text[opener] in "'\"":
            self.pairs[opener], self._last_closed = closer, closer

    def _never_closed(self, at: int) -> None:
        """No shell runs this, so it is prose, whose apostrophe has put the quotes out of step."""
        if self.text[self._last_closed] == self.text[at]:
            self.pairs[self._last_closed] = at

    def _skip_documents(self, at: int) -> int:
        for delimiter in self._delimiters:
            start, line = at, None
            while line != delimiter and at < len(self.text):
                end = _find(self.text, "\n", at)
                line, at = self.text[at:end].lstrip("\t"), end + 1
            self.asides.append((start, at))
        self._delimiters, self._start = [], at
        return at

    def _end_word(self, at: int) -> None:
        if at > self._start:
            self._words.append((self._start, at))
        self._start = at + 1

    def _end_command(self, at: int) -> None:
        self._end_word(at)
        if self._words:
            self.commands.append(self._words)
        self._words = []


def _find(text: str, char: str, start: int) -> int:
    at = text.find(char, start)
    return len(text) if at < 0 else at


def _is_escaped(text: str, at: int) -> bool:
    before = text[max(at - 100, 0) : at]
    return (len(before) - len(before.rstrip("\\"))) % 2 == 1
