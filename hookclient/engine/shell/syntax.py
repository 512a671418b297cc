"""The pieces of a parsed shell command."""

# Kinds of piece within a word.
TEXT, PARAMETER, SUBSTITUTION, ARITHMETIC, PROCESS = range(5)
NESTED_EXTRA = "nested commands with a comment or a ;"  # one of a script's constructs


class Piece:
    """Part of a word: literal text, or something that the shell expands."""

    def __init__(
        self, kind: int, text: str, quoted: bool, commands: "list[Command] | None" = None
    ) -> None:
        self.kind, self.text, self.quoted = kind, text, quoted
        self.commands = commands or []


class Word:
    def __init__(self, raw: str, pieces: list[Piece], start: int = 0) -> None:
        self.raw, self.pieces, self.start = raw, pieces, start

    def literal(self) -> str | None:
        """The word without its quotes, or None if it holds an expansion."""
        pieces = self.pieces
        if len(pieces) == 1:
            return pieces[0].text if pieces[0].kind == TEXT else None
        if any(piece.kind != TEXT for piece in pieces):
            return None
        return "".join([piece.text for piece in pieces])


class Redirect:
    """For a here-document, `target` is the delimiter and `body` the text."""

    def __init__(self, descriptor: str, operator: str, target: Word) -> None:
        self.descriptor, self.operator, self.target = descriptor, operator, target
        self.body: Word | None = None
        self.ends_line = False

    def duplicates(self) -> bool:
        """Whether this only copies or closes a descriptor, as `2>&1` does."""
        target = self.target.raw
        return self.operator in (">&", "<&") and (target == "-" or is_number(target.rstrip("-")))


class Command:
    """A simple command. The redirections of a block form one without words."""

    def __init__(self, operator: str, subshell: tuple[int, ...], chain: int) -> None:
        self.assignments: list[tuple[str, Word]] = []
        self.words: list[Word] = []
        self.redirects: list[Redirect] = []
        self.source = ""
        self.operator = operator  # what joins it to the command before: ;, &&, || or |
        self.upstream: Command | None = None  # the simple command that is piped into it
        self.subshell = subshell  # the subshells around it, outermost first
        self.chain = chain  # equal for commands that only && and | separate
        self.conditional = False
        self.in_pipeline = operator == "|"
        self.loop: tuple[str, list[Word]] | None = None  # `for NAME in WORDS`


class Script:
    """Every simple command in the text, however deeply nested, in the order they start."""

    def __init__(self) -> None:
        self.commands: list[Command] = []
        self.constructs: set[str] = set()  # named as a reason would: "a subshell"
        self.error = ""
        self.subshells = 0


def is_name(text: str) -> bool:
    return text.isidentifier() and text.isascii()


def is_number(text: str) -> bool:
    """`str.isdigit` also takes the digits of other scripts, which no shell does."""
    return text.isdigit() and text.isascii()
