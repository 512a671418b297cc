"""Request/reply and publish/subscribe over a channel that may drop messages."""

import asyncio
import logging
import time
import uuid
from collections import OrderedDict
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from msgspec import ValidationError

from devplane.schemas.errors import UserError
from devplane.schemas.text import well_formed
from devplane.schemas.wire import PROTOCOL, Announcement, Header, Reply, Request, pack, unpack

BROKER = "broker"
RESEND_SECONDS = 1.0
ABSENT_RETRY_SECONDS = 0.05
REMEMBERED_REPLIES = 512
MAX_IN_FLIGHT = 4_096

log = logging.getLogger(__name__)
AnyRequest = TypeVar("AnyRequest", bound=Request[Any])
AnyAnnouncement = TypeVar("AnyAnnouncement", bound=Announcement)
T = TypeVar("T")


class NoAnswerError(UserError):
    """The deadline passed. The request may or may not have been carried out."""


class Endpoint:
    """A request is sent again until it is answered, and carried out once however often it comes."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.accepting = False  # until an actor has started, senders are told to try again
        self.closed = False
        self._handlers: dict[str, tuple[Any, Callable[[Any], Awaitable[object]]]] = {}
        self._listeners: dict[str, tuple[Any, Callable[[Any], None]]] = {}
        self._waiting: dict[str, asyncio.Queue[tuple[Header, bytes]]] = {}
        self._in_flight: set[str] = set()
        self._replies: OrderedDict[str, tuple[Header, bytes]] = OrderedDict()
        self._tasks: set[asyncio.Task[Any]] = set()

    def send(self, header: Header, body: bytes) -> None:
        """Hand a message to the transport without waiting. It may be dropped."""
        raise NotImplementedError

    def spawn(self, coroutine: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run a task that ends when this endpoint closes."""
        task = asyncio.create_task(coroutine)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def keep_running(self, duty: Callable[[], Awaitable[None]], pause: float = 5) -> None:
        """For an actor's endless loop. Left dead, it would stop with its actor still `running`."""

        async def again() -> None:
            while True:
                try:
                    return await duty()
                except Exception:
                    log.exception("%s failed, and starts again in %g s", duty.__name__, pause)
                await asyncio.sleep(pause)

        self.spawn(again())

    def _finished(self, task: asyncio.Task[Any]) -> None:
        self._tasks.discard(task)
        if (
            not task.cancelled()
            and (error := task.exception())
            and not isinstance(error, UserError)
        ):
            log.error("a task failed", exc_info=error)

    async def close(self) -> None:
        self.closed = True
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def serve(
        self, kind: type[AnyRequest], handler: Callable[[AnyRequest], Awaitable[object]]
    ) -> None:
        self._handlers[kind.__name__] = kind, handler

    def subscribe(
        self, kind: type[AnyAnnouncement], listener: Callable[[AnyAnnouncement], None]
    ) -> None:
        self._listeners[kind.__name__] = kind, listener
        self.renew_subscriptions()

    def renew_subscriptions(self) -> None:
        """A broker that restarted has forgotten them."""
        for name in self._listeners:
            self.send(Header("subscribe", name, to=BROKER, sender=self.name), b"")

    def publish(self, announcement: Announcement) -> None:
        header = Header("announce", type(announcement).__name__, sender=self.name)
        self.send(header, pack(announcement))

    async def request(
        self, message: Request[Reply], within: float | None = 10, to: str = ""
    ) -> Reply:
        """With `within=None`, wait through any number of restarts for the answer."""
        if self.closed:  # from a task's clean-up, which must not wait for what cannot come
            raise NoAnswerError("the daemon is stopping")
        deadline = None if within is None else time.monotonic() + within
        to = to or message.actor
        header = Header(
            "request", type(message).__name__, uuid.uuid4().hex, to, self.name, deadline
        )
        inbox = self._waiting[header.id] = asyncio.Queue()
        try:
            async with asyncio.timeout(within):
                answer, body = await self._exchange(header, pack(message), inbox)
        except TimeoutError:
            raise NoAnswerError(
                f"the {to} actor did not answer within {within:g} s. Run `devplane doctor`."
            ) from None
        finally:
            del self._waiting[header.id]
        if answer.kind != "reply":
            raise UserError(unpack(str, body))
        reply: Reply = unpack(message.reply_type, body)
        return reply

    async def _exchange(
        self, header: Header, body: bytes, inbox: asyncio.Queue[tuple[Header, bytes]]
    ) -> tuple[Header, bytes]:
        while True:
            self.send(header, body)
            try:
                async with asyncio.timeout(RESEND_SECONDS):
                    answer = await inbox.get()
            except TimeoutError:
                continue
            if answer[0].kind != "absent":
                return answer
            await asyncio.sleep(ABSENT_RETRY_SECONDS)

    def receive(self, header: Header, body: bytes) -> None:
        if header.kind == "request":
            self._accept(header, body)
        elif header.kind == "announce":
            if header.name in self._listeners:
                kind, listener = self._listeners[header.name]
                listener(unpack(kind, body))
        elif inbox := self._waiting.get(header.id):  # otherwise a reply that came too late
            inbox.put_nowait((header, body))

    def _accept(self, header: Header, body: bytes) -> None:
        expired = header.deadline is not None and header.deadline < time.monotonic()
        if not self.accepting:
            self.send(Header("absent", header.name, header.id, header.sender), b"")
        elif header.id in self._replies:
            self.send(*self._replies[header.id])
        elif (
            header.id not in self._in_flight
            and not expired
            and len(self._in_flight) < MAX_IN_FLIGHT
        ):
            self._in_flight.add(header.id)
            self.spawn(self._answer(header, body))

    async def _answer(self, header: Header, body: bytes) -> None:
        try:
            result = pack(await self._dispatch(header, body))
            answer = Header("reply", header.name, header.id, header.sender, self.name)
        except UserError as error:
            result = pack(well_formed(error))
            answer = Header("refusal", header.name, header.id, header.sender, self.name)
        except Exception as error:
            log.exception("%s failed", header.name)
            result = pack(f"the {self.name} actor failed: {error!r}. Its log has the details.")
            answer = Header("failure", header.name, header.id, header.sender, self.name)
        finally:
            self._in_flight.discard(header.id)
        self._replies[header.id] = answer, result
        if len(self._replies) > REMEMBERED_REPLIES:
            self._replies.popitem(last=False)
        self.send(answer, result)

    async def _dispatch(self, header: Header, body: bytes) -> object:
        restart = (
            "the daemon is from another release. Run `devplane stop`, then try again; `devplane "
            "work resume` takes up what was running."
        )
        if header.protocol != PROTOCOL or header.name not in self._handlers:
            raise UserError(f"{self.name} does not know the request {header.name}: {restart}")
        kind, handler = self._handlers[header.name]
        try:
            message = unpack(kind, body)
        except ValidationError as error:
            raise UserError(f"{self.name} cannot read the request ({error}): {restart}") from None
        return await handler(message)
