"""The folder through which one run of a gate is heard, and what was heard."""

import contextlib
import os
import re
import shutil
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from devplane.actors.shared.checks.hearing import goingon, junit
from devplane.actors.shared.checks.hearing.goquiet import GoQuiet
from devplane.actors.shared.checks.hearing.streams import Result, Stream
from devplane.actors.shared.sandbox.scratch import scratch_folder
from devplane.hookclient.system import read_file
from devplane.schemas.messages import Listening
from devplane.schemas.work.checks import Tests

LISTENERS = Path(__file__).with_name("listeners")
MAX_TESTS, MAX_NAME, MAX_BYTES, MAX_SCRIPT_BYTES = 150_000, 300, 100_000_000, 200_000
SCRIPTS = ("[Mm]akefile", "[Jj]ustfile", "*.sh", "scripts/*", "package.json", "*/*/package.json")
PACKAGES = ("package.json", "*/package.json", "*/*/package.json")
# A gate that sets one of these variables drops the listener, and so these programs put it back.
BEHIND = {
    "PYTHONPATH": (("python", "python3", "pytest", "coverage", "uv", "poetry"), "{}", ":"),
    "NODE_OPTIONS": (("node",), '--require "{}/listener.cjs"', " "),
}
STAND_IN = """\
#!/bin/sh
real=$(PATH=${{PATH#*'{folder}':}}; command -v {name}) || real=/nonexistent/{name}
case ${variable} in
*'{value}'*) ;;
*) {variable}='{value}'${{{variable}:+"{divider}${variable}"}} ;;
esac
export {variable}
exec "$real" "$@"
"""


class Ears:
    """`tree` is the checkout, which the gate sees at `tree_at`; it sees `folder` at `at`."""

    def __init__(self, wish: Listening, folder: Path, at: str, tree: Path, tree_at: str) -> None:
        self._wish, self._folder, self._at, self._tree = wish, folder, at, tree
        self._top, self.is_on_the_host = f"{tree_at}/", False
        shutil.copytree(LISTENERS, folder)  # with any bytecode, or each run would compile them
        for name, lines in {"top": [tree_at], "only": wish.only, "heard": []}.items():
            (folder / name).write_bytes(os.fsencode("".join(f"{each}\n" for each in lines)))
        # Held open, since the gate could put something else in its place.
        self._heard = (folder / "heard").open("rb")
        self._reports = junit.reports(tree, wish.report) if wish.report else {}
        self._is_go = not wish.report and any(
            any(tree.glob(f"{above}go.mod")) for above in ("", "*/", "*/*/")
        )
        self._found: defaultdict[str, list[str]] = defaultdict(list)
        self._unnamed, self._stream, self._quiet = 0, Stream(), GoQuiet()

    def variables(self, given: dict[str, str], commands: list[str]) -> dict[str, str]:
        if self._wish.keeps_going and any(map(goingon.MAKES.search, commands)):
            given = given | {"MAKEFLAGS": f"{given.get('MAKEFLAGS', '')} -k".strip()}
        if self._wish.keeps_going:
            given = given | self._script_shell(given)
        if self._wish.report:
            return given
        given = {name: value for name, value in given.items() if name != "DEVPLANE_IN_A_TEST"}
        reached = "\n".join([*commands, *self._texts(SCRIPTS)])
        for variable, (programs, template, divider) in BEHIND.items():
            value = template.format(self._at)
            given[variable] = divider.join(filter(None, [value, given.get(variable)]))
            if re.search(rf"\b{variable} *:?=", reached):
                self._stand_in(programs, variable, value, divider, given)
        if self._is_go:
            given["GOFLAGS"] = self._go_flags(given)
        return given

    def _texts(self, patterns: tuple[str, ...]) -> list[str]:
        found = (each for pattern in patterns for each in self._tree.glob(pattern))
        files = (str(each) for each in found if "node_modules" not in each.parts and each.is_file())
        return [os.fsdecode(read_file(each, MAX_SCRIPT_BYTES) or b"") for each in files]

    def _script_shell(self, given: dict[str, str]) -> dict[str, str]:
        """Unless the project has chosen a shell of its own."""
        settings = [*given, *self._texts((".npmrc", ".yarnrc", "pnpm-workspace.yaml"))]
        text = goingon.script_shell(self._texts(PACKAGES))
        if not text or any(re.search(r"(?i)script[-_]?shell", each) for each in settings):
            return {}
        (shell := self._folder / "sh").write_bytes(text.encode("utf-8", "replace"))
        shell.chmod(0o755)
        names = "npm_config_script_shell", "pnpm_config_script_shell"
        return dict.fromkeys(names, f"{self._at}/sh")

    def command(self, line: str) -> str:
        """One that sets PYTHONPATH may name Python by its path, which no stand-in can take."""
        line = goingon.past_failures(line) if self._wish.keeps_going else line
        if self._wish.report or not re.fullmatch(r"[\w./-]+", self._at):
            return line
        return re.sub(r"(?<![^\s;(])PYTHONPATH=(?=[^\s;])", f"PYTHONPATH={self._at}:", line)

    def _stand_in(
        self,
        programs: tuple[str, ...],
        variable: str,
        value: str,
        divider: str,
        given: dict[str, str],
    ) -> None:
        (own := self._folder / variable).mkdir()
        folder, search = f"{self._at}/{variable}", given.get("PATH", os.defpath)
        for name in (each for each in programs if shutil.which(each, path=search)):
            parts = {"folder": folder, "variable": variable, "value": value, "divider": divider}
            (own / name).write_text(STAND_IN.format(name=name, **parts))
            (own / name).chmod(0o755)
        given["PATH"] = f"{folder}:{search}"

    def _go_flags(self, given: dict[str, str]) -> str:
        """The variable would hide what `go env -w` has stored."""
        flags, go = given.get("GOFLAGS", ""), shutil.which("go", path=given.get("PATH"))
        with contextlib.suppress(OSError, subprocess.SubprocessError):
            if go and self.is_on_the_host and not flags:
                asked = [go, "env", "GOFLAGS"]
                flags = subprocess.check_output(asked, cwd="/", env=given, text=True, timeout=30)
        tops = {re.sub(r".*?::(\w*).*", r"\1", each) for each in self._wish.only if "::" in each}
        chosen = [f"-run=^({'|'.join(sorted(tops))})$"] * bool(tops)
        return " ".join([*flags.split(), "-test.v", *chosen])

    def hear(self, data: bytes) -> bytes:
        """Returns what is to be kept of this output."""
        self._stream.add(data)
        return self._quiet.filter(data) if self._is_go else data

    def end_command(self, exit_code: int | None) -> bytes:
        """Returns the last of its output."""
        stream, self._stream = self._stream, Stream()
        stream.end()
        results = list(self._from_reports() if self._wish.report else self._from_listeners())
        results += [] if self._wish.report else stream.results
        own: defaultdict[str, list[str]] = defaultdict(list)
        for word, name in results:
            own[word].append(name.replace(self._top, "")[:MAX_NAME])
        if not own["passed"] and not own["failed"]:
            self._unnamed += max(stream.total, 0)
        if exit_code == 0:  # and not because they passed at the runner's own second try
            own["ignored"] = sorted({*own["failed"], *own["broken"]} - {*own["passed"]})
        for word, names in own.items():
            self._found[word] += names
        return self._quiet.rest() if self._is_go else b""

    def _from_listeners(self) -> Iterator[Result]:
        for line in self._heard.read(MAX_BYTES).decode("utf-8", "replace").split("\n")[:-1]:
            word, _, name = line.partition("\t")
            yield word, name

    def _from_reports(self) -> Iterator[Result]:
        before, self._reports = self._reports, junit.reports(self._tree, self._wish.report)
        for path in (each for each, stamp in self._reports.items() if before.get(each) != stamp):
            yield from junit.read(path)

    def close(self) -> None:
        self._heard.close()

    def tests(self) -> Tests:
        found = self._found

        def once(word: str) -> list[str]:
            return list(dict.fromkeys(found[word]))

        if sum(map(len, found.values())) > MAX_TESTS:
            return Tests(unnamed=self._unnamed + len(found["passed"]) + len(found["failed"]))
        return Tests(
            passed=found["passed"],  # a name may stand for several
            failed=once("failed"),
            skipped=once("skipped"),
            broken=once("broken"),
            ignored=once("ignored"),
            toothless=once("toothless"),
            unnamed=self._unnamed,
            patched=once("patched"),
        )


@contextlib.contextmanager
def on_the_host(wish: Listening, tree: Path) -> Iterator[Ears]:
    with scratch_folder() as scratch:
        folder = scratch / "ears"
        with contextlib.closing(Ears(wish, folder, str(folder), tree, str(tree))) as ears:
            ears.is_on_the_host = True
            yield ears
