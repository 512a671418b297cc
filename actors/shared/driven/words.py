"""The arguments that a command's words become, where every shell agrees and the text shows it."""

import itertools
import math
from collections.abc import Iterator

from devplane.actors.shared.driven.effects import UnprovenError
from devplane.hookclient.engine.shell.expand import UNKNOWN, UNKNOWN_WORDS, Expander
from devplane.hookclient.engine.shell.lexer import Budget
from devplane.hookclient.engine.shell.syntax import (
    PARAMETER,
    PROCESS,
    SUBSTITUTION,
    TEXT,
    Piece,
    Word,
)

MAX_READINGS = 200
SOME_COMMIT = "0" * 40

Variables = dict[str, list[str]]


def readings(words: list[Word], variables: Variables) -> Iterator[list[str]]:
    """One list of arguments for each combination of the values that the words may hold."""
    choices: Variables = {}
    plain = [_with_names(word, variables, choices) for word in words]
    if math.prod(map(len, choices.values())) > MAX_READINGS:
        raise UnprovenError(f"can be read in over {MAX_READINGS} ways")
    for values in itertools.product(*choices.values()):
        chosen = {name: [value] for name, value in zip(choices, values, strict=True)}
        yield Expander(variables | chosen, Budget()).arguments(plain)[0]


def may_split(argv: list[str]) -> bool:
    return any(UNKNOWN_WORDS in each for each in argv)


def _with_names(word: Word, variables: Variables, choices: Variables) -> Word:
    """The word with a variable in place of each expansion, whose values go into `choices`."""
    unquoted = "".join(each.text for each in word.pieces if each.kind == TEXT and not each.quoted)
    is_command_path = word.raw[:1] == "=" and word.raw not in ("=", "==")
    has_odd_braces = "{" in unquoted and (".." in unquoted or word.literal() != word.raw)
    if is_command_path or has_odd_braces or "$" in unquoted or "~[" in unquoted:
        raise UnprovenError("has a word that shells expand differently")
    pieces, filled = [], [each for each in word.pieces if each.text or each.kind != TEXT]
    for piece in word.pieces:
        if piece.kind in (TEXT, PROCESS):
            pieces.append(piece)
            continue
        name = piece.text if piece.kind == PARAMETER else f"output{len(choices)}"
        choices[name] = _values(piece, variables)
        following = filled[filled.index(piece) + 1 :][:1]
        # zsh reads `$a[1]` and `$a:h` as one expansion, and splits no variable at its spaces.
        is_modified = piece.kind == PARAMETER and (
            "\\\n" in word.raw or any(map(_modifies, following))
        )
        if is_modified or (not piece.quoted and any(map(_has_space, choices[name]))):
            raise UnprovenError("has a variable that shells expand differently")
        pieces.append(Piece(PARAMETER, name, piece.quoted))
    return Word(word.raw, pieces)


def _modifies(piece: Piece) -> bool:
    return piece.text[:1] == "[" or (piece.text[:1] == ":" and piece.text[1:2] not in ("", " "))


def _has_space(value: str) -> bool:
    return any(map(str.isspace, value))


def _values(piece: Piece, variables: Variables) -> list[str]:
    if piece.kind == PARAMETER and piece.text in variables:
        return variables[piece.text]
    if piece.kind != SUBSTITUTION or piece.text == "{":
        raise UnprovenError("has a variable or a sum whose value it does not show")
    only = piece.commands[0] if len(piece.commands) == 1 else None
    match [word.raw for word in only.words] if only and not only.redirects else []:
        case ["pwd"]:
            return variables["PWD"]
        case ["git", "merge-base", *names] if all(each[:1].isalnum() for each in names):
            return [SOME_COMMIT, ""]
    return [UNKNOWN]
