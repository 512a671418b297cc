"""Running `gh` and `git push`, and telling their failures apart. No shell is ever involved."""

import asyncio
import json
import os
import re
import shutil
from dataclasses import dataclass, field
from typing import Any

from devplane.actors.shared.git.run import scrubbed
from devplane.actors.shared.system.children import kept
from devplane.actors.shared.system.output import BoundedOutput
from devplane.actors.shared.system.text import bounded
from devplane.schemas.errors import UserError
from devplane.schemas.github import Cause

GH_SECONDS, PUSH_SECONDS = 90, 900
MAX_OUTPUT = 32_000_000
GH_NEEDS_LOGIN = 4  # its documented exit status
UNATTENDED = {
    "GH_PROMPT_DISABLED": "1",
    "GH_NO_UPDATE_NOTIFIER": "1",
    "GH_NO_EXTENSION_UPDATE_NOTIFIER": "1",
    "GH_TELEMETRY": "false",
    "NO_COLOR": "1",
    "GIT_TERMINAL_PROMPT": "0",
    "LANGUAGE": "en",  # git's messages are read below
}
NOT_PASSED_ON = ("GH_FORCE_TTY", "CLICOLOR_FORCE", "GH_DEBUG", "DEBUG")
SIGNS: dict[Cause, str] = {
    "rate_limit": r"rate limit|HTTP 429|error: 429|submitted too quickly",
    "rejected": r"\[(remote )?rejected\]|permission to .* denied",
    "no_remote": r"no git remotes|none of the git remotes|not appear to be a git repository"
    r"|could not resolve to a repository|repository .*not found",
    "no_login": r"gh auth login|HTTP 401|bad credentials|authentication failed"
    r"|could not read (username|password)|permission denied \(",
    "offline": r"error connecting to|could not resolve|connection (refused|reset|timed out)"
    r"|dial tcp|failed to connect|no such host|network is unreachable|timeout|HTTP 50\d|EOF$",
}
ADVICE: dict[Cause, str] = {
    "no_gh": "GitHub's `gh` is not on the PATH. Install it.",
    "no_login": "GitHub needs a login. Run `gh auth login`.",
    "no_remote": "The repository has no remote on GitHub. Run `git remote add origin URL`.",
    "rejected": "The push was rejected, and Devplane never forces one.",
    "rate_limit": "GitHub's rate limit has been reached.",
    "offline": "GitHub cannot be reached.",
    "other": "GitHub refused a request.",
}


class TroubleError(UserError):
    def __init__(self, cause: Cause, said: str = "") -> None:
        super().__init__("\n".join(filter(None, [ADVICE[cause], bounded(said, 1_000)])))
        self.cause, self.said = cause, said


@dataclass(frozen=True)
class Programs:
    repository: str
    environment: dict[str, str] = field(repr=False)
    events: dict[str, str] = field(repr=False)  # what started each run of Actions asked about

    async def gh(self, *arguments: str, stdin: str = "") -> str:
        """Text from elsewhere goes on standard input, or in one `--name=value` argument."""
        program = shutil.which("gh", path=self.environment.get("PATH", os.defpath))
        if program is None or not os.path.isabs(program):
            raise TroubleError("no_gh")
        return await self._run([program, *arguments], stdin, GH_SECONDS, "other")

    async def json(self, *arguments: str, stdin: str = "") -> Any:
        try:
            return json.loads(await self.gh(*arguments, stdin=stdin))
        except (ValueError, RecursionError):
            raise TroubleError("other", f"gh {arguments[0]} did not print JSON") from None

    async def push(self, remote: str, commit: str, branch: str) -> None:
        """That one commit to that one branch, whatever git is configured to take along."""
        options = ("--no-force", "--no-mirror", "--no-follow-tags", "--recurse-submodules=no")
        argv = ["git", "push", *options, "--", remote, f"{commit}:refs/heads/{branch}"]
        await self._run(argv, "", PUSH_SECONDS, "rejected")

    async def _run(self, argv: list[str], stdin: str, seconds: float, otherwise: Cause) -> str:
        environment = {
            k: v for k, v in scrubbed(self.environment).items() if k not in NOT_PASSED_ON
        }
        output, errors = (
            BoundedOutput(MAX_OUTPUT // 2, MAX_OUTPUT // 2),
            BoundedOutput(1_000, 3_000),
        )
        try:
            async with (
                kept(argv, self.repository, environment | UNATTENDED, converses=True) as process,
                asyncio.timeout(seconds),
            ):
                assert process.stdin
                process.stdin.write(stdin.encode("utf-8", "replace"))
                process.stdin.close()
                await asyncio.gather(output.drain(process.stdout), errors.drain(process.stderr))
                code = await process.wait()
        except TimeoutError:
            raise TroubleError("offline", f"{argv[1]} did not finish in {seconds:g} s") from None
        except OSError as error:
            raise TroubleError("other", f"{self.repository}: {error.strerror}") from None
        if not code:
            return output.text(verbatim=True)
        said = errors.text()
        signs = (cause for cause, sign in SIGNS.items() if re.search(sign, said, re.I | re.M))
        raise TroubleError("no_login" if code == GH_NEEDS_LOGIN else next(signs, otherwise), said)
