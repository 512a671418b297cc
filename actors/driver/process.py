"""An agent's process, and the JSON-RPC connection to it."""

import asyncio
import contextlib

import psutil

from devplane.actors.driver import freezing
from devplane.actors.driver.calls import Json, as_object
from devplane.actors.driver.jsonrpc import Connection, MethodHandler, RequestError
from devplane.actors.driver.launch import Launch
from devplane.actors.driver.lines import MAX_MESSAGE_BYTES, Lines
from devplane.actors.driver.troubles import AUTHENTICATION_REQUIRED
from devplane.actors.shared.projects.agents import BUILT_IN
from devplane.actors.shared.system import children
from devplane.actors.shared.system.output import BoundedOutput
from devplane.hookclient.secrets import redact
from devplane.schemas.errors import UserError
from devplane.schemas.text import well_formed

PARTING_SECONDS = 2


class AgentError(UserError):
    """The agent is alive, and answered with an error."""

    def __init__(self, message: str, said: str, code: int, data: object) -> None:
        super().__init__(message)
        self.said, self.code, self.data = said, code, data


class SignedOutError(UserError):
    """The agent wants a login."""


class AgentProcess:
    def __init__(self, name: str, quotes: bool = True) -> None:
        """Unless it `quotes`, what the agent says once prompted is left out of errors."""
        self.name, self._quotes, self._prompted = name, quotes, False
        self.errors = BoundedOutput(head=500, tail=1_500)
        self._resources = contextlib.AsyncExitStack()
        self._frozen: list[psutil.Process] = []

    async def start(self, launch: Launch, directory: str, handler: MethodHandler) -> None:
        self._process = process = await self._resources.enter_async_context(
            children.kept(launch.argv, directory, launch.environment, converses=True)
        )
        assert process.stdin and process.stdout
        self._draining = asyncio.create_task(self.errors.drain(process.stderr))
        self._lines = Lines(process.stdout, process.stdin)
        self._connection = Connection(handler, self._lines)
        self._resources.push_async_callback(self._disconnect)

    @property
    def has_ended(self) -> bool:
        return hasattr(self, "_process") and self._process.returncode is not None

    def freeze(self) -> None:
        if not self._frozen and self._process.returncode is None:
            self._frozen = freezing.freeze(self._process.pid)

    def thaw(self) -> None:
        freezing.thaw(self._frozen)

    async def close(self) -> None:
        await self._resources.aclose()

    async def _disconnect(self) -> None:
        self.thaw()
        with contextlib.suppress(Exception):  # a broken pipe is no reason to leave it running
            await asyncio.wait_for(self._connection.close(), PARTING_SECONDS)
        if self._process.stdin:
            self._process.stdin.close()
        with contextlib.suppress(TimeoutError):  # a moment to save its conversation
            await asyncio.wait_for(self._process.wait(), PARTING_SECONDS)

    async def notify(self, method: str, **parameters: object) -> None:
        with contextlib.suppress(OSError, RuntimeError, TimeoutError):
            await asyncio.wait_for(
                self._connection.send_notification(method, parameters), PARTING_SECONDS
            )

    async def request(self, method: str, **parameters: object) -> Json:
        self._prompted |= method in ("session/prompt", "session/load")
        try:
            return as_object(await self._connection.send_request(method, parameters))
        except RequestError as error:
            said = well_formed(f"{error} {error.data or ''}").strip()[:1000]
            if error.code == AUTHENTICATION_REQUIRED and "limit" not in said.lower():
                raise SignedOutError(self.signed_out(said)) from None
            raise self.error(method, said, error.code, error.data) from None
        except (OSError, RuntimeError, ValueError):
            if self._lines.overran:
                raise UserError(
                    f"{self.name} printed a line of over {MAX_MESSAGE_BYTES // 10**6} MB, which "
                    "is past what Devplane reads. Its worktree is kept, and `devplane work retry` "
                    "starts it again."
                ) from None
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(asyncio.gather(self._process.wait(), self._draining), 3)
            raise UserError(self._obituary(method)) from None

    def quoted(self, said: str) -> str:
        if self._prompted and not self._quotes:
            return "[transcripts] keep is false, so its words are not kept"
        return redact(said)

    def error(self, method: str, said: str, code: int = 0, data: object = None) -> AgentError:
        message = f"{self.name} answered {method} with an error: {self.quoted(said)}"
        return AgentError(message, said, code, data)

    def signed_out(self, said: str) -> str:
        how = (
            BUILT_IN[self.name].login if self.name in BUILT_IN else "Sign in with its own command."
        )
        return f"{self.name} is not signed in ({self.quoted(said)}). {how}"

    def last_words(self) -> str:
        if self._prompted and not self._quotes:
            return "[transcripts] keep is false, so what it printed is not kept."
        return self.errors.text() or "It printed no error."

    def _obituary(self, method: str) -> str:
        code, last_words = self._process.returncode, self.last_words()
        ending = "stopped answering" if code is None else f"exited with status {code}"
        advice = "Its worktree is kept, and `devplane work retry` starts it again."
        if method == "initialize":
            node = ", and that Node is 22 or newer" if self.name in BUILT_IN else ""
            advice = f"Check that its command runs in a terminal{node}; `devplane agents` shows it."
        return f"{self.name} {ending} during {method}. {advice}\n{last_words}"
