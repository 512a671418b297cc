"""Running git, unaffected by the GIT_* variables of whoever called us."""

import io
import os
import re
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from devplane.hookclient.secrets import redact
from devplane.schemas.errors import UserError

TIME_LIMIT = 600
LOCKED = re.compile(rb"Unable to create '(.+\.lock)': File exists")
SHARED_LOCKS = ("config.lock", "packed-refs.lock")  # which would stop the person's git too
MOVED = "If it was moved, move it back."
FALLBACK_IDENTITY = ("-c", "user.name=Devplane", "-c", "user.email=devplane@localhost")
# These say who the user is or where their configuration lives, not which repository to use.
KEPT_VARIABLES = (
    *("GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_SSH", "GIT_SSL_", "GIT_EXEC_PATH", "GIT_ASKPASS"),
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"),
)
# Where core.hooksPath is relative, the hooks in a worktree are whatever its agent wrote there.
UNHOOKED = {"core.hooksPath": os.devnull, "core.fsmonitor": "false"}
# Under each of these settings' other values, git passes over a change or leaves a file out.
THOROUGH = {
    "core.sparseCheckout": "false",
    "index.sparse": "false",
    "core.ignoreStat": "false",
    "core.trustctime": "true",
    "core.checkStat": "default",
    "core.splitIndex": "false",
    "core.untrackedCache": "false",
    "submodule.recurse": "false",
}
# A folder that is ignored whole is one entry, which ends in a slash.
LIST_IGNORED = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
# As they are used here, these only read or add objects, so one that was killed can be run again.
HARMLESS = (
    "cat-file check-ignore commit-tree config diff diff-tree for-each-ref grep hash-object log "
    "ls-files ls-tree merge-base merge-tree rev-list rev-parse status var version write-tree"
).split()
MORE_TRIES = 2
IN_FULL = re.compile(r"[0-9a-f]{40}([0-9a-f]{24})?(\^\{tree\})?")
MAX_ANSWERS, MAX_ANSWER = 200, 30_000

_answers: dict[tuple[tuple[str, ...], str], str] = {}


def configured(settings: dict[str, str]) -> dict[str, str]:
    """The variables that give git these settings, over all its files."""
    variables = {"GIT_CONFIG_COUNT": str(len(settings))}
    for number, (key, value) in enumerate(settings.items()):
        variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    return variables


NO_HOOKS = configured(UNHOOKED)


def faithful(plain_file: Path, more: dict[str, str] | None = None) -> dict[str, str]:
    """Settings under which git sees all that a disk holds. The file shows what that disk can do."""
    has_modes = not os.access(plain_file, os.X_OK)
    folds_case = os.path.lexists(plain_file.with_name(plain_file.name.swapcase()))
    disk = {"core.fileMode": str(has_modes), "core.ignoreCase": str(folds_case)}
    return configured(UNHOOKED | THOROUGH | disk | (more or {}))


def terminated(items: Iterable[str]) -> str:
    return "".join(f"{item}\0" for item in items)


class GitError(UserError):
    pass


class KilledError(UserError):
    """Git gave no answer, so asking again may well work."""


def scrubbed(environment: dict[str, str]) -> dict[str, str]:
    return {
        name: value
        for name, value in environment.items()
        if not name.startswith("GIT_") or name.startswith(KEPT_VARIABLES)
    }


@dataclass(frozen=True)
class Git:
    directory: str | Path
    environment: dict[str, str] = field(default_factory=lambda: dict(os.environ), repr=False)
    overrides: dict[str, str] = field(default_factory=dict)
    holding: tuple[int, ...] = ()  # locks, which then last for as long as git does

    def __call__(self, *arguments: str, stdin: str = "") -> str:
        return self.tolerating(0, *arguments, stdin=stdin)[1]

    def tolerating(self, status: int, *arguments: str, stdin: str = "") -> tuple[int, str]:
        """For a command whose answer may be that exit status, with output."""
        words = [each for each in arguments if not each.startswith("-") and "=" not in each]
        done = self._run(verb := words[0], arguments, stdin)
        for _ in range(MORE_TRIES if verb in HARMLESS or words == ["worktree", "list"] else 0):
            if done.returncode < 0:
                done = self._run(verb, arguments, stdin)
        while done.returncode > 0 and self._has_outlasted_lock(done.stderr):
            done = self._run(verb, arguments, stdin)
        if done.returncode < 0:  # which is no answer, though `maybe` would take it for a no
            self._clear_shared_locks()
            raise KilledError(f"git {verb} was killed by signal {-done.returncode}. Try again.")
        if done.returncode and not (done.returncode == status and done.stdout):
            said = redact(done.stderr.decode("utf-8", "replace").strip()[-2000:])
            if "GIT_DIR" in self.overrides and not os.path.exists(self.overrides["GIT_DIR"]):
                said = f"its repository is not where it was. {MOVED}"
            raise GitError(f"git {verb} failed in {self.directory}: {said}")
        return done.returncode, os.fsdecode(done.stdout).removesuffix("\n")

    def _run(
        self, verb: str, arguments: Iterable[str], stdin: str = ""
    ) -> subprocess.CompletedProcess[bytes]:
        manner = {"GIT_TERMINAL_PROMPT": "0", "LANGUAGE": "en"}  # its errors are read
        try:
            return subprocess.run(
                ["git", *arguments],
                cwd=self.directory,
                env=scrubbed(self.environment) | manner | self.overrides,
                input=os.fsencode(stdin),
                capture_output=True,
                timeout=TIME_LIMIT,
                pass_fds=self.holding,
            )
        except FileNotFoundError:
            if not Path(self.directory).is_dir():
                raise UserError(f"the folder {self.directory} no longer exists. {MOVED}") from None
            raise UserError("git is not on the PATH. Install it, then try again.") from None
        except subprocess.TimeoutExpired:
            raise GitError(f"git {verb} did not finish in {TIME_LIMIT} s") from None

    def _has_outlasted_lock(self, error: bytes) -> bool:
        """The lock on a person's index is theirs to remove: an editor may be open under it."""
        if not (found := LOCKED.search(error)):
            return False
        from devplane.actors.shared.git import locks  # psutil is too slow for every command

        lock = Path(self.directory, os.fsdecode(found[1]))
        is_ours = lock.name != "index.lock" or self.overrides.keys() & {"GIT_DIR", "GIT_INDEX_FILE"}
        return bool(is_ours) and os.path.lexists(lock) and locks.has_gone(lock)

    def _clear_shared_locks(self) -> None:
        from devplane.actors.shared.git import locks

        if common := self._run("rev-parse", ["rev-parse", "--git-common-dir"]).stdout.strip():
            for name in SHARED_LOCKS:
                locks.has_gone(Path(self.directory, os.fsdecode(common), name))

    def maybe(self, *arguments: str, stdin: str = "") -> str:
        """The output, or "" if git says no."""
        try:
            return self(*arguments, stdin=stdin)
        except GitError:
            return ""

    def listed(self, *arguments: str, stdin: str = "") -> list[str]:
        """The output of a command that was given -z."""
        return self(*arguments, stdin=stdin).split("\0")[:-1]

    def once(self, *arguments: str, stdin: str = "") -> str:
        """For a question about objects, whose answer cannot change if they are named in full."""
        names = [each for each in (*arguments[1:], *stdin.split()) if not each.startswith("-")]
        if not all(map(IN_FULL.fullmatch, names)):
            return self(*arguments, stdin=stdin)
        if (said := _answers.get(key := (arguments, stdin))) is None:
            said = self(*arguments, stdin=stdin)
            if len(said) + len(stdin) <= MAX_ANSWER and " missing" not in said:
                if len(_answers) >= MAX_ANSWERS:
                    _answers.clear()
                _answers[key] = said
        return said

    def resolve(self, name: str) -> str:
        """The object that it names, or "" if there is none."""
        return self.maybe("rev-parse", "--verify", "--quiet", name)

    def ignored_among(self, paths: Iterable[str], *options: str) -> list[str]:
        # Without the ./ a colon would begin a pathspec's magic.
        asked = terminated(f"./{each}" for each in paths)
        said = asked and self.maybe("check-ignore", "-z", *options, "--stdin", stdin=asked)
        return [each.removeprefix("./") for each in said.split("\0") if each]

    def entries(self, tree: str) -> dict[str, str]:
        """Each path in a tree, with its "MODE HASH"."""
        said = self.once("ls-tree", "--full-tree", "-r", "-z", tree)
        lines = (line.partition("\t") for line in said.split("\0")[:-1])
        return {path: " ".join(details.split()[::2]) for details, _, path in lines}

    def sizes(self, objects: Iterable[str]) -> dict[str, int]:
        asked = "".join(f"{each}\n" for each in objects)
        said = asked and self.once(
            "cat-file", "--batch-check=%(objectname) %(objectsize)", stdin=asked
        )
        lines = (line.split() for line in said.splitlines())
        return {name: int(size) for name, size in lines if size.isdecimal()}

    def contents(self, blobs: Iterable[str]) -> dict[str, bytes]:
        asked = "".join(f"{each}\n" for each in blobs)
        stream = io.BytesIO(os.fsencode(asked and self.once("cat-file", "--batch", stdin=asked)))
        found = {}
        while header := stream.readline().decode().split():
            if header[-1].isdecimal():
                found[header[0]] = stream.read(int(header[-1]))
                stream.read(1)
        return found

    def checked_out(self) -> str:
        """The branch's name, even where a tag shares it, or HEAD when that is detached."""
        return self.maybe("symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/") or "HEAD"

    def identity(self) -> tuple[str, ...]:
        """The options without which git could not commit here."""
        return () if self.maybe("var", "GIT_COMMITTER_IDENT") else FALLBACK_IDENTITY
