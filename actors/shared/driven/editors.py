"""Programs that change only the files that they name."""

import re
import sys
from collections.abc import Callable

from devplane.actors.shared.driven.effects import Effects, UnprovenError
from devplane.actors.shared.driven.languages import sed_only_filters
from devplane.actors.shared.driven.options import Options
from devplane.actors.shared.driven.places import Place
from devplane.actors.shared.driven.readers import SED, filtered_files
from devplane.hookclient.engine.paths import basename, join

# Every operand is written. Removing a whole folder is left to a rule or a person.
WRITES = {"mkdir": "-p -v --parents", "touch": "-c", "rm": "-f -v", "rmdir": "", "tee": "-a"}
COPY, MOVE = "-f -n -p -r -R -v", "-f -n -v"


def transferred(operands: list[str], place: Place, *, removes: bool) -> Effects:
    """Each file of a copy or a move, at both of its ends."""
    if len(operands) < 2 or any(basename(each) in ("", ".", "..") for each in operands[:-1]):
        raise UnprovenError("does not name a source and a target")
    *sources, target = operands
    taken, made = list[str](), list[str]()
    for source in sources:
        below = place.below(source)
        taken += [source + rest for rest in below]
        # Both, since an earlier command may make the folder, and BSD copies `a/` as `a/*`.
        for top in (target, join(target, basename(source))):
            made += [top + rest for rest in below]
    if any(map(place.is_link, taken)):
        raise UnprovenError("moves or copies a link")
    made = [each for each in made if not place.is_top(each)]
    are_files = all(map(place.is_file, sources))
    return Effects(reads=taken, writes=made + taken * removes, looks_ahead=not are_files)


def _chmod(arguments: list[str], _: Place) -> Effects:
    if not re.fullmatch(r"[uga]*\+x|755|644", "".join(arguments[:1])):
        raise UnprovenError("sets more than whether a file is a program")
    return Effects(writes=Options(arguments[1:], "").operands)


def edits_in_place(argv: list[str]) -> bool:
    return argv[:2] == ["sed", "-i"]


def _sed_in_place(arguments: list[str], _: Place) -> Effects:
    has_suffix = arguments[1:2] == [""]
    if not has_suffix and sys.platform != "linux":  # BSD would take the first file for the script
        raise UnprovenError("has -i without the empty suffix that this system's sed needs")
    files = filtered_files(Options(arguments[1 + has_suffix :], SED), sed_only_filters)
    return Effects(reads=files, writes=files)


def _writer(listed: str) -> Callable[[list[str], Place], Effects]:
    return lambda arguments, _: Effects(writes=Options(arguments, listed).operands)


EDITORS: dict[str, Callable[[list[str], Place], Effects]] = {
    **{name: _writer(listed) for name, listed in WRITES.items()},
    "cp": lambda given, place: transferred(Options(given, COPY).operands, place, removes=False),
    "mv": lambda given, place: transferred(Options(given, MOVE).operands, place, removes=True),
    "chmod": _chmod,
    "sed": _sed_in_place,
}
