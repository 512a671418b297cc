"""The two small scripts behind the installed hook command.

The launcher names this installation, so that the command need not change when Devplane moves. The
stand-in answers whenever the launcher ends without Python having done so.
"""

import contextlib
import re
import shlex
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path

from devplane import hookclient
from devplane.hookclient import deadline
from devplane.ops.home import layout
from devplane.schemas.layout import Layout

ENTRY = Path(hookclient.__file__).with_name("launch.py")
UNREAD = 1  # Python's status if it failed before the call was read, as on bytecode that is damaged

# Its first line has the stand-in answer, however the shell ends. The rest is in braces, so that
# half of it runs none of it.
LAUNCHER = """\
command trap {stand_in} 0
# Written by Devplane, and read by the hook command in your agents' settings.
{{
devplane_python={python}
devplane_entry={entry}
export devplane_agent=$PPID
if [ "$3" = detached ]; then  # the agent waits only until its input has been taken
    export devplane_at="${{EPOCHREALTIME:-$(date +%s.%N)}}"
    devplane_input=$(cat)
    set -- "$1" "$2"
    (printf %s "$devplane_input" | . {script}) </dev/null >/dev/null 2>&1 &
elif [ -s "$devplane_python" ] && [ -s "$devplane_entry" ]; then
    export LC_ALL=C  # loading a locale takes time, and -X utf8 makes it needless
    devplane_status={unread}
    if [ {compiled} -nt "$devplane_entry" ]; then
        "$devplane_python" -I -S -X utf8 {compiled} {state} "$@" 2>/dev/null
        devplane_status=$?
    fi
    case $devplane_status in
    0) ;;
    {unread}) "$devplane_python" -I -S -X utf8 "$devplane_entry" {state} "$@" 2>/dev/null || exit ;;
    *) exit $devplane_status ;;
    esac
# Devplane has moved or gone. If another copy is on the PATH, have it rewrite this file.
elif [ -z "$devplane_retried" ] &&
    PYTHONPATH= devplane-relink {state} </dev/null >/dev/null 2>&1
then
    devplane_retried=1
    . {script}
elif [ -d "${{devplane_python%/*}}" ] && [ -e "${{devplane_entry%/*}}/hook.py" ]; then
    exit  # it is still installed
fi
trap - 0
exit 0
}}
"""

STAND_IN = """\
# Written by Devplane. It answers a call when the hook itself cannot.
case "$? $1 $2" in
{late_answers}
esac
case "$1 $2" in
{answers}
*) exit 0 ;;
esac
if [ -z "$devplane_entry" ]; then
    devplane_why={script}' is damaged'
elif [ ! -s "$devplane_python" ]; then
    devplane_why="$devplane_python is missing"
elif [ ! -s "$devplane_entry" ]; then
    devplane_why="$devplane_entry is missing or empty"
else
    devplane_why=$("$devplane_python" -I -S "$devplane_entry" {state} "$1" "$2" </dev/null 2>&1 |
        tail -n 1)
fi
# Only what needs no escaping in JSON.
devplane_why=$(printf %.400s "$devplane_why" | LC_ALL=C tr -c ' !#-[]-~' '?')
printf "$devplane_answer\\n" "${{devplane_why:-the hook failed}}"
"""


def _filled(template: str, home: Layout, paths: dict[str, Path | str], **text: str) -> bytes:
    paths = paths | {"state": home.root, "script": home.launcher}
    quoted = {name: shlex.quote(str(path)) for name, path in paths.items()}
    return template.format_map(quoted | text).encode("utf-8", "surrogateescape")


def _launcher(home: Layout, python: Path | str, entry: Path) -> bytes:
    # With no quotes around it, half of it is no syntax error, which would block every call.
    action = f"command . {shlex.quote(str(home.stand_in))};exit 0"
    escaped = re.sub(r"[^\w/.\n-]", r"\\\g<0>", action).replace("\n", "'\n'")
    paths = {"python": python, "entry": entry, "compiled": _compiled(entry)}
    return _filled(LAUNCHER, home, paths, stand_in=escaped, unread=str(UNREAD))


def _compiled(entry: Path) -> Path:
    """Where an installation keeps its bytecode. A checkout's entry is always run as it stands."""
    found = re.search(r"/python3\.(\d+)/site-packages/devplane/hookclient/[^/]+$", str(entry))
    return entry.parent / f"__pycache__/{entry.stem}.cpython-3{found[1]}.pyc" if found else entry


def _stand_in(home: Layout) -> bytes:
    from devplane.actors.shared.vendors.broken import LATE, answers

    late = [
        f"'{deadline.STATUS} {asker}') printf '%s\\n' {shlex.quote(answer)}; exit 0 ;;"
        for asker, answer in answers(LATE).items()
    ]
    cases = [
        f"{shlex.quote(asker)}) devplane_answer={shlex.quote(answer)} ;;"
        for asker, answer in answers().items()
    ]
    return _filled(STAND_IN, home, {}, answers="\n".join(cases), late_answers="\n".join(late))


def install(home: Layout, python: Path | str = sys.executable, entry: Path = ENTRY) -> None:
    if _compiled(entry) != entry:  # not every installer compiles; this does as an import would
        with contextlib.suppress(OSError, SyntaxError, ValueError, EOFError, ImportError):
            SourceFileLoader(entry.stem, str(entry)).get_code(entry.stem)
    home.write(home.stand_in, _stand_in(home))
    home.write(home.launcher, _launcher(home, python, entry))


def is_as_written(home: Layout) -> bool:
    with contextlib.suppress(OSError, ValueError, TypeError):
        return home.launcher.read_bytes() == _launcher(home, *home.launcher_targets())
    return False


def _calls_stand_in(home: Layout) -> bool:
    return home.stand_in.name.encode() in home.launcher.read_bytes()


def mend() -> None:
    """Point the launcher at this installation if the one that it names has gone."""
    home = layout()
    with contextlib.suppress(OSError, ValueError):
        python, entry = home.launcher_targets()
        if not (python.is_file() and entry.is_file()):
            install(home)
        elif not home.stand_in.exists() or not _calls_stand_in(home):  # as 0.1.0 leaves it
            install(home, python, entry)


def main() -> None:
    """`devplane-relink STATE`, which the launcher runs when its installation has gone."""
    if len(sys.argv) != 2 or not Layout(Path(sys.argv[1])).launcher.exists():
        sys.exit("devplane-relink is run by Devplane's hook. You probably want `devplane connect`.")
    install(Layout(Path(sys.argv[1])))
