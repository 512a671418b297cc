"""What a run does, for every program that we know."""

import re
import shlex

from devplane.actors.shared.driven.editors import EDITORS, edits_in_place
from devplane.actors.shared.driven.effects import Effects, UnprovenError
from devplane.actors.shared.driven.finding import Find
from devplane.actors.shared.driven.localgit import folder_and_rest, git_effects
from devplane.actors.shared.driven.options import Options
from devplane.actors.shared.driven.places import MAX_FILES, Place
from devplane.actors.shared.driven.readers import READERS, TELL_VERSIONS
from devplane.actors.shared.driven.words import may_split
from devplane.hookclient.engine.shell.expand import UNKNOWN, Glob

NO_RULE = "has no rule"
XARGS = "-0 -r -n= -I= --null --no-run-if-empty"
# What xargs would split or unquote, or a program take for an option.
AWKWARD_NAME = re.compile(r"""^-|[\s'"\\]""")


def unwrapped(argv: list[str]) -> list[str]:
    """Less a time limit, and the system's own folder before a program."""
    if argv[0] == "timeout" and argv[2:] and re.fullmatch(r"[0-9.]+[smh]?", argv[1]):
        argv = argv[2:]
    if isinstance(argv[0], Glob):
        raise UnprovenError("has a pattern for its program")
    return [re.sub(r"^(/usr)?/bin/(?=[a-z0-9]+$)", "", argv[0]), *argv[1:]]


def checked_effects(argv: list[str], place: Place, source: Find | None = None) -> Effects:
    """`source` is the `find` whose results are on its standard input."""
    argv = unwrapped(argv)
    if argv[0] != "echo" and may_split(argv):
        raise UnprovenError("has arguments that are worked out when it runs")
    if argv[0] == "git":
        folder, rest = folder_and_rest(argv[1:])
        place.check(Effects(lists=[folder]))
        argv = ["git", *rest]
    expanded, matched = _with_matches(argv, place)
    if argv[0] == "git":
        place = Place(place.real(folder), place.top, place.context, place.disk)
        place.require_own_repository()
    effects = _effects(expanded, place, source)
    if argv[0] == "echo":
        effects = Effects(lists=matched)
    # Shells sort the matches differently, so none may be a script, a value or a target.
    is_target = isinstance(argv[-1], Glob) and not {"cp", "mv"}.isdisjoint(argv[:2])
    if is_target or not {*matched} <= {*effects.paths}:
        raise UnprovenError("has a pattern where a file's name would be taken for something else")
    place.check(effects)
    if effects.searches or effects.is_git:  # the engine knows which files these reach
        place.require_grantable("Bash", command=shlex.join(expanded).replace(UNKNOWN, "text"))
    is_elsewhere = effects.is_git and not place.is_top(".")
    if is_elsewhere or effects.follows_links or any(isinstance(each, Glob) for each in argv):
        return effects._replace(looks_ahead=True)
    return effects


def _with_matches(argv: list[str], place: Place) -> tuple[list[str], list[str]]:
    expanded, matched = list[str](), list[str]()
    for each in argv:
        names = place.matches(each.pattern) if isinstance(each, Glob) else []
        if any(name[:1] == "-" for name in names):
            raise UnprovenError("has a pattern that matches a file named like an option")
        expanded += names or [str(each)]
        matched += names
    return expanded, matched


def _effects(argv: list[str], place: Place, source: Find | None) -> Effects:
    program, arguments = argv[0], argv[1:]
    match argv:
        case [_, "--version"] if program in TELL_VERSIONS:
            return Effects()
        case ["command", "-v", name] if name[:1].isalnum():
            return Effects()
        case ["bash" | "sh", "-n", script] if script[:1] not in "-+":
            return Effects(reads=[script])
        case ["git", *_]:
            return git_effects(arguments, place)
        case ["find", *_]:
            return _find(Find(arguments), place)
        case ["xargs", *_]:
            return _xargs(arguments, place, source)
    if program in READERS and not edits_in_place(argv):
        return READERS[program](arguments)
    if program in EDITORS:
        return EDITORS[program](arguments, place)
    raise UnprovenError(NO_RULE)


def _find(find: Find, place: Place) -> Effects:
    if not find.runs:
        return find.effects()
    if "{}" not in find.runs:
        raise UnprovenError("runs a program on something other than what it finds")
    return find.effects()._replace(reads=_fed(find.runs, "{}", find.found(place)), looks_ahead=True)


def _xargs(arguments: list[str], place: Place, source: Find | None) -> Effects:
    start = next((at for at, each in enumerate(arguments) if each in READERS), None)
    if source is None or start is None:
        raise UnprovenError("runs a program on names that the command does not show")
    parsed = Options(arguments[:start], XARGS)
    if parsed.operands or not all(value for name, value in parsed.given if name in ("-n", "-I")):
        raise UnprovenError(NO_RULE)
    mark = "".join(parsed.values("-I")[-1:])
    argv = arguments[start:] + ["{}"] * (not mark)
    return Effects(reads=_fed(argv, mark or "{}", source.found(place)), looks_ahead=True)


def _fed(argv: list[str], mark: str, names: list[str]) -> list[str]:
    """The files that a reader reads, when any number of `names` stand in place of `mark`."""
    if len(names) > MAX_FILES or any(map(AWKWARD_NAME.search, names)):
        raise UnprovenError("is given too many names to check, or one that it could misread")
    stand_ins = ["first name", "second name"]
    if argv[-1] != mark or any(mark in each for each in argv[:-1]) or argv[0] not in READERS:
        raise UnprovenError("runs a program that is not known to only read the files found")
    effects = READERS[argv[0]](argv[1:-1] + stand_ins)
    if effects.searches or not {*stand_ins} <= {*effects.paths}:
        raise UnprovenError("runs a program that is not known to only read the files found")
    return [each for each in effects.paths if each not in stand_ins] + names
