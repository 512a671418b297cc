"""Shell text to a flat list of simple commands.

The engine asks what could run, not in which order, so blocks are tracked on a stack instead
of being built into a tree.
"""

from devplane.hookclient.engine.shell.lexer import WORD_ENDS, Budget, Lexer
from devplane.hookclient.engine.shell.syntax import (
    NESTED_EXTRA,
    TEXT,
    Command,
    Piece,
    Redirect,
    Script,
    Word,
    is_name,
)

REDIRECTIONS = ("<<<", "<<-", "&>>", "<<", ">>", "<&", ">&", "<>", ">|", "&>", "<", ">")
SEPARATORS = (";;&", "&&", "||", "|&", ";;", ";&", ";", "|", "&")
CLOSERS = {"if": "fi", "while": "done", "until": "done", "{": "}"}
INSIDE = {"then": "fi", "elif": "fi", "else": "fi", "do": "done"}
RESERVED = frozenset(
    [*CLOSERS, *INSIDE, "fi", "done", "}", "esac", "!", "for", "select", "case", "function"]
) | {"coproc", "[[", "time"}
AFTER_TIME = ("{ ", "{\n", "(", "if ", "for ", "while ", "until ", "case ", "! ", "[[ ")


def parse(text: str, budget: Budget) -> Script:
    script = Script()
    Parser(text, script, budget).read_list(nested=False)
    return script


class Parser(Lexer):
    def __init__(self, text: str, script: Script, budget: Budget) -> None:
        super().__init__(text, script, budget)
        self.subshell: tuple[int, ...] = ()
        self.blocks: list[str] = []  # the word that closes each open block
        self.heredocs: list[Redirect] = []
        self.chain = 0

    def read_nested(self) -> list[Command]:
        first = len(self.script.commands)
        outer = self.subshell, self.blocks
        self.script.subshells += 1
        self.subshell, self.blocks = (*self.subshell, self.script.subshells), []
        with self.budget:
            self.read_list(nested=True)
        self.subshell, self.blocks = outer
        return self.script.commands[first:]

    def read_apart(self, text: str) -> list[Command]:
        first = len(self.script.commands)
        with self.budget:
            self._parser_for(text).read_list(nested=False)
        return self.script.commands[first:]

    def _parser_for(self, text: str) -> "Parser":
        parser = Parser(text, self.script, self.budget)
        self.script.subshells += 1
        parser.subshell, parser.chain = (*self.subshell, self.script.subshells), self.chain
        return parser

    def read_list(self, nested: bool) -> None:
        text = self.text
        operator, previous = ";", None
        complete = False  # a command has ended and no separator has followed yet
        while self._skip_blanks():
            char = text[self.at]
            if char == "\n":
                self._read_newline()
                if complete:
                    operator, complete, self.chain = ";", False, self.chain + 1
            elif char == ")":
                self.at += 1
                if nested:
                    nested = False
                    break
                self.fail("a ) has no opening")
            elif char in ";&|" and not text.startswith("&>", self.at):
                operator, complete = self._read_separator(previous, complete), False
            elif char == "(":
                if complete:
                    self.fail("a ( follows a command")
                self._read_parenthesis()
                previous, complete = None, True
            else:
                word = None if self._redirection_ahead() else self.read_word()
                if word and (closed := self._read_reserved(word)) is not None:
                    previous, complete = None, closed
                    continue
                command = self._read_command(word, operator)
                command.upstream = previous if operator == "|" else None
                if complete and command.words:
                    self.fail("a word follows the end of a block")
                previous, complete = command, True
        if nested or self.blocks or (operator != ";" and not complete):
            self.fail("the command is unfinished")
        if self.heredocs and self.at >= len(text):
            self.fail("a here-document is not closed")

    def _skip_blanks(self) -> bool:
        """Move past spaces, joined lines and a comment. False at the end of the text."""
        text = self.text
        while self.at < len(text):
            char = text[self.at]
            if char in " \t":
                self.at += 1
            elif char == "\\" and text[self.at + 1 : self.at + 2] == "\n":
                self.at += 2
            elif char == "#":
                end = text.find("\n", self.at)
                self.at = end if end >= 0 else len(text)
                if self.subshell:
                    self.script.constructs.add(NESTED_EXTRA)
            else:
                return True
        return False

    def _read_separator(self, previous: Command | None, complete: bool) -> str:
        separator = next(s for s in SEPARATORS if self.text.startswith(s, self.at))
        self.at += len(separator)
        self.budget.spend()
        if separator in (";;", ";&", ";;&") and self.blocks[-1:] == ["esac"]:
            self._read_case_pattern()
        elif not complete or separator in (";;", ";&", ";;&"):
            self.fail(f"{separator} has no command before it")
        if separator == ";" and self.subshell:
            self.script.constructs.add(NESTED_EXTRA)
        if separator == "&":
            self.script.constructs.add("a background job")
        if previous and separator in ("&", "|", "|&"):
            previous.conditional = True  # it runs in a subshell of its own
            previous.in_pipeline = True
        if separator in ("&&", "||") and self.text[self.at : self.at + 200].lstrip()[:1] == "#":
            self.script.constructs.add(f"a comment after {separator}")
        if separator in ("&&", "|", "|&"):
            return separator.replace("|&", "|")
        self.chain += 1
        return "||" if separator == "||" else ";"

    def _read_parenthesis(self) -> None:
        arithmetic = self.text.startswith("((", self.at) and self.is_arithmetic(self.at)
        self.at += 1
        self.script.constructs.add("an arithmetic command" if arithmetic else "a subshell")
        if arithmetic:
            self.read_balanced("(", ")")
        else:
            self.read_nested()

    def _read_reserved(self, word: Word) -> bool | None:
        """Handle a reserved word. None if it is not one; True if it ends a command."""
        name, constructs = word.raw.replace("\\\n", ""), self.script.constructs
        if name not in RESERVED:
            return None
        if name in CLOSERS:
            self.blocks.append(CLOSERS[name])
            constructs.add({"{": "a group", "if": "a condition"}.get(name, "a loop"))
        elif name in INSIDE:
            if self.blocks[-1:] != [INSIDE[name]]:
                self.fail(f"{name} is out of place")
        elif name in ("fi", "done", "}", "esac"):
            if not self.blocks or self.blocks.pop() != name:
                self.fail(f"{name} closes nothing")
            return True
        elif name in ("for", "select"):
            self._read_for(name)
        elif name == "case":
            constructs.add("a case statement")
            self.blocks.append("esac")
            self._read_words_until("in")
            self._read_case_pattern()
        elif name == "[[":
            self._read_test(word)
            return True
        elif name == "time":
            ahead = self.text[self.at : self.at + 40].lstrip(" \t").removeprefix("-p ")
            if not ahead.startswith(AFTER_TIME):
                return None
            self.at = self.text.find(ahead, self.at)
            constructs.add("a timed block")
        elif name != "!":
            self._read_named_block(name)
        return False

    def _read_named_block(self, keyword: str) -> None:
        """Step over the name in `function NAME {` and `coproc NAME {`."""
        self.script.constructs.add("a function" if keyword == "function" else "a coprocess")
        self._skip_blanks()
        ahead = self.text[self.at : self.at + 200].split(None, 2)
        if keyword == "function" or (ahead[1:2] == ["{"] and is_name(ahead[0])):
            self.read_word()
            self._read_empty_parentheses()

    def _read_empty_parentheses(self) -> bool:
        self._skip_blanks()
        ahead = self.text[self.at : self.at + 40]
        if ahead[:1] == "(" and ahead[1:].lstrip(" \t")[:1] == ")":
            self.at += ahead.index(")") + 1
            return True
        return False

    def _read_words_until(self, last: str) -> list[Word]:
        """Words up to and including `last`, with any operator between them skipped."""
        words = []
        while self._skip_blanks():
            if self.text[self.at] == "\n":
                self._read_newline()
            elif self._at_word():
                words.append(self.read_word())
                if words[-1].raw == last:
                    return words
            elif self.text[self.at] == ";":
                break
            else:
                words.append(Word(self.text[self.at], [Piece(TEXT, self.text[self.at], True)]))
                self.at += 1
        self.fail(f"{last} is missing")
        return words

    def _read_test(self, opening: Word) -> None:
        words = [opening, *self._read_words_until("]]")]
        command = Command(";", self.subshell, self.chain)
        command.words, command.source = words, self.text[opening.start : self.at]
        self.script.commands.append(command)

    def _read_for(self, keyword: str) -> None:
        self.blocks.append("done")
        self.script.constructs.add("a loop" if keyword == "for" else "a select loop")
        if self._skip_blanks() and self.text[self.at] == "(":
            self._read_parenthesis()
        else:
            words: list[Word] = []
            while self._skip_blanks() and self._at_word():
                words.append(self.read_word())
                if len(words) == 2 and words[1].raw == "do":
                    break
            if len(words) == 1 and self.text[self.at : self.at + 40].split()[:1] == ["in"]:
                self._read_words_until("in")
                words.append(words[0])
                while self._skip_blanks() and self._at_word():
                    words.append(self.read_word())
            header = Command(";", self.subshell, self.chain)
            header.loop = (words[0].raw if words else "", words[2:])
            self.script.commands.append(header)
        if self.text[self.at : self.at + 40].lstrip(" \t")[:1] == ";":
            self.at = self.text.index(";", self.at) + 1

    def _read_case_pattern(self) -> None:
        while self._skip_blanks():
            char, start = self.text[self.at], self.at
            if char == "\n":
                self._read_newline()
            elif self._at_word():
                if self.read_word().raw == "esac":
                    self.at = start
                    return
            else:
                self.at += 1
                if char not in "(|":
                    return

    def _at_word(self) -> bool:
        return self.text[self.at] not in WORD_ENDS or self.text.startswith(("<(", ">("), self.at)

    def _redirection_ahead(self) -> tuple[str, str] | None:
        """The descriptor and operator at the cursor, if a redirection starts there."""
        text, at = self.text, self.at
        if text[at] == "{":
            close = text.find("}", at, at + 40)
            at = close + 1 if close > 0 and is_name(text[at + 1 : close]) else at
        else:
            while at < len(text) and text[at] in "0123456789":
                at += 1
        char = text[at : at + 1]
        if char not in ("<", ">", "&") or text.startswith(("<(", ">("), at):
            return None
        operator = next((each for each in REDIRECTIONS if text.startswith(each, at)), "")
        if not operator or (char == "&" and at > self.at):
            return None
        return text[self.at : at], operator

    def _read_command(self, word: Word | None, operator: str) -> Command:
        command = Command(operator, self.subshell, self.chain)
        command.conditional = operator != ";" or bool(self.blocks)
        start, end = word.start if word else self.at, self.at
        while True:
            if word:
                self._add_word(command, word)
                end, word = self.at, None
            if not self._skip_blanks():
                break
            if redirection := self._redirection_ahead():
                self._read_redirect(command, *redirection)
                end = self.at
            elif self._at_word():
                word = self.read_word()
            else:
                break
        command.source = self.text[start:end]
        if command.redirects and "#" in self.text[end : self.at]:
            self.script.constructs.add("a comment after a redirection")
        if len(command.words) == 1 and self._read_empty_parentheses():
            self.script.constructs.add("a function")
            command.words = []
        else:
            self.script.commands.append(command)
        return command

    def _add_word(self, command: Command, word: Word) -> None:
        name, equals, _ = word.raw.partition("=")
        name = name.replace("\\\n", "").removesuffix("+")
        assigns = equals and is_name(name.partition("[")[0] if name.endswith("]") else name)
        if assigns and word.raw.endswith("=") and self.text[self.at : self.at + 1] == "(":
            self._read_array(word)
        if assigns and not command.words:
            command.assignments.append((name, word))
        else:
            command.words.append(word)

    def _read_array(self, word: Word) -> None:
        """Fold `NAME=(a b)` into the word `NAME=a b`."""
        self.script.constructs.add("an array")
        self.at += 1
        while self._skip_blanks() and self.text[self.at] != ")":
            if self._at_word():
                word.pieces += [*self.read_word().pieces, Piece(TEXT, " ", True)]
            elif self.text[self.at] == "\n":
                self._read_newline()
            else:
                return self.fail("an array is not closed")
        self.at = min(self.at + 1, len(self.text))

    def _read_redirect(self, command: Command, descriptor: str, operator: str) -> None:
        self.at += len(descriptor) + len(operator)
        if not self._skip_blanks() or not self._at_word():
            return self.fail(f"{operator} has no target")
        redirect = Redirect(descriptor, operator, self.read_word())
        command.redirects.append(redirect)
        if operator in ("<<", "<<-"):
            redirect.ends_line = self.text[self.at : self.at + 1] == "\n"
            self.heredocs.append(redirect)

    def _read_newline(self) -> None:
        self.at += 1
        waiting, self.heredocs = self.heredocs, []
        for redirect in waiting:
            target = redirect.target
            quoted = any(mark in target.raw.replace("\\\n", "") for mark in "'\"\\")
            delimiter = target.literal()
            if delimiter is None:
                self.script.constructs.add("a here-document with an unusual delimiter")
                delimiter = target.raw.replace('"', "").replace("'", "")
            body = self._read_heredoc(delimiter, redirect.operator == "<<-", quoted)
            if quoted:
                redirect.body = Word(body, [Piece(TEXT, body, True)])
            else:
                self.script.constructs.add("an unquoted here-document")
                redirect.body = Word(body, [])
                self._parser_for(body).read_quoted(redirect.body.pieces, "")

    def _read_heredoc(self, delimiter: str, strips_tabs: bool, quoted: bool) -> str:
        text, lines, joined = self.text, list[str](), list[str]()
        while self.at < len(text):
            start, end = self.at, text.find("\n", self.at)
            end = end if end >= 0 else len(text)
            line, self.at = text[start:end], min(end + 1, len(text))
            if not quoted and (len(line) - len(line.rstrip("\\"))) % 2:
                joined.append(line[:-1])
                continue
            line, joined = "".join([*joined, line]), []
            line = line.lstrip("\t") if strips_tabs else line
            if line == delimiter:
                return "".join(lines)
            if self.subshell and line.startswith(delimiter) and ")" in line[len(delimiter) :]:
                # Inside $(…), bash also ends the body at a line such as `EOF)`.
                self.fail("a here-document ends in mid-line")
                self.at = max(end - len(line) + len(delimiter), start)
                return "".join(lines)
            lines.append(line + "\n")
        self.fail("a here-document is not closed")
        return "".join(lines + joined)
