"""Running git, unaffected by the GIT_* variables of whoever called us."""

import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from devplane.hookclient.secrets import redact
from devplane.schemas.errors import UserError

TIME_LIMIT = 600
MOVED = "If it was moved, move it back."
FALLBACK_IDENTITY = ("-c", "user.name=Devplane", "-c", "user.email=devplane@localhost")
# These say who the user is or where their configuration lives, not which repository to use.
KEPT_VARIABLES = (
    *("GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_SSH", "GIT_SSL_", "GIT_EXEC_PATH", "GIT_ASKPASS"),
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"),
)
# Where core.hooksPath is relative, the hooks in a worktree are whatever its agent wrote there.
NO_HOOKS = {
    "GIT_CONFIG_COUNT": "2",
    "GIT_CONFIG_KEY_0": "core.hooksPath",
    "GIT_CONFIG_VALUE_0": os.devnull,
    "GIT_CONFIG_KEY_1": "core.fsmonitor",
    "GIT_CONFIG_VALUE_1": "false",
}


class GitError(UserError):
    pass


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

    def __call__(self, *arguments: str, stdin: str = "") -> str:
        verb = next(each for each in arguments if each != "-c" and "=" not in each)
        try:
            done = subprocess.run(
                ["git", *arguments],
                cwd=self.directory,
                env={**scrubbed(self.environment), "GIT_TERMINAL_PROMPT": "0", **self.overrides},
                input=os.fsencode(stdin),
                capture_output=True,
                timeout=TIME_LIMIT,
            )
        except FileNotFoundError:
            if not Path(self.directory).is_dir():
                raise UserError(f"the folder {self.directory} no longer exists. {MOVED}") from None
            raise UserError("git is not on the PATH. Install it, then try again.") from None
        except subprocess.TimeoutExpired:
            raise GitError(f"git {verb} did not finish in {TIME_LIMIT} s") from None
        if done.returncode:
            said = redact(done.stderr.decode("utf-8", "replace").strip()[-2000:])
            if "GIT_DIR" in self.overrides and not os.path.exists(self.overrides["GIT_DIR"]):
                said = f"its repository is not where it was. {MOVED}"
            raise GitError(f"git {verb} failed in {self.directory}: {said}")
        return os.fsdecode(done.stdout).removesuffix("\n")

    def maybe(self, *arguments: str, stdin: str = "") -> str:
        """The output, or "" if git says no."""
        try:
            return self(*arguments, stdin=stdin)
        except GitError:
            return ""

    def checked_out(self) -> str:
        """The branch's name, even where a tag shares it, or HEAD when that is detached."""
        return self.maybe("symbolic-ref", "--quiet", "HEAD").removeprefix("refs/heads/") or "HEAD"

    def identity(self) -> tuple[str, ...]:
        """The options without which git could not commit here."""
        return () if self.maybe("var", "GIT_COMMITTER_IDENT") else FALLBACK_IDENTITY
