"""`follow` and `afollow`: the events of a feed, across connections."""

from __future__ import annotations

import logging
import random
from collections.abc import AsyncGenerator, Awaitable, Callable, Generator
from contextlib import AbstractAsyncContextManager, AbstractContextManager, AsyncExitStack, ExitStack
from time import sleep
from typing import Any, TypeVar

from sse_fast._errors import TruncatedStreamError
from sse_fast._framing.sse import ServerSentEvent
from sse_fast._sources.adapters import client_of, entered
from sse_fast._sources.deadlines import running_trio
from sse_fast._sources.http import status_of
from sse_fast._sources.iterators import Pump, aiter_sse, iter_sse
from sse_fast._sources.kinds import AsyncSource, SyncSource
from sse_fast._sources.outages import least_wait

_Events = TypeVar("_Events", bound="Pump[ServerSentEvent]")

_NO_MORE = 204
_SHORTEST_BACKOFF = 0.05
_LONGEST_WAIT = 24 * 60 * 60
_JITTER = 0.25
_logger = logging.getLogger("sse_fast.follow")


class _Utf8(str):
    """A header value. aiohttp takes only text, which the other clients would encode as ASCII or Latin-1."""

    def encode(self, encoding: str = "utf-8", errors: str = "strict") -> bytes:
        return super().encode()


class _Feed:
    """What outlasts a connection: where the feed has got to, and how long to wait before the next."""

    def __init__(self, last_event_id: str, max_attempts: int | None, delay: float, max_delay: float, *reading: Any):
        if max_attempts is not None and max_attempts < 1:
            raise ValueError("max_attempts must be None or at least 1")
        if not (delay >= 0 and max_delay >= 0):
            raise ValueError("delay and max_delay must be at least 0")
        names = ("max_event_size", "loads", "first_event_timeout", "idle_timeout")
        self._options: dict[str, Any] = dict(zip(names, reading, strict=True), last_event_id=last_event_id)
        iter_sse((), **self._options)  # A wrong option is refused before any request is made.
        self._max_attempts = max_attempts
        self._delay = delay
        self._max_delay = max_delay
        self._attempts = 0  # The connections since the last event.
        self._events: Pump[ServerSentEvent] | None = None

    def headers(self) -> dict[str, str]:
        """Begins an attempt."""
        self._attempts += 1
        headers = {"Accept": "text/event-stream"}
        if last_event_id := self._options["last_event_id"].strip(" \t"):  # HTTP has no spaces around a value.
            headers["Last-Event-ID"] = last_event_id if last_event_id.isascii() else _Utf8(last_event_id)
        return headers

    def read(self, iterate: Callable[..., _Events], response: Any) -> _Events:
        events = self._events = iterate(response, **self._options)
        return events

    def gave_an_event(self) -> None:
        self._attempts = 0

    def wait_after(self, error: Exception | None) -> float:
        """The seconds until the next attempt. Where there is to be none, it raises `error`."""
        if self._events is not None:
            self._options["last_event_id"] = self._events.last_event_id
            if self._events.retry is not None:
                self._delay = min(self._events.retry, _LONGEST_WAIT * 1000) / 1000
            self._events = None
        cause = error or TruncatedStreamError("the server ended the response")
        asked = least_wait(cause)
        if asked is None or self._attempts == self._max_attempts:
            raise cause
        backoff = max(self._delay, _SHORTEST_BACKOFF) * 2.0 ** min(self._attempts - 1, 64) if self._attempts else 0
        wait = max(self._delay, asked, min(backoff, self._max_delay))
        wait = min(wait, _LONGEST_WAIT) * random.uniform(1, 1 + _JITTER)
        # A client's own message may hold the URL, and a key with it.
        reason = f"{type(cause).__name__} {status_of(cause) or ''}".strip() if error else cause
        _logger.log(logging.WARNING if error else logging.INFO, "reconnecting in %.2f s after: %s", wait, reason)
        return wait


def follow(
    connect: Callable[[dict[str, str]], SyncSource | AbstractContextManager[SyncSource]],
    *,
    last_event_id: str = "",
    max_attempts: int | None = None,
    delay: float = 1.0,
    max_delay: float = 30.0,
    first_event_timeout: float | None = None,
    idle_timeout: float | None = None,
    max_event_size: int = 64 << 20,
    loads: Callable[[bytes], Any] | None = None,
) -> Generator[ServerSentEvent, None, None]:
    """The events of a feed, which it connects to again after an end, a cut, a deadline or a retryable status.

    `connect(headers)` makes the request, and gives a response or a context manager for one. Status 204 ends the feed.
    The wait is `delay` seconds, or the server's `retry`, and doubles up to `max_delay` while no event comes. After
    `max_attempts` connections in a row without an event, the last error is raised. The other options are `iter_sse`'s.
    """
    feed = _Feed(
        last_event_id, max_attempts, delay, max_delay, max_event_size, loads, first_event_timeout, idle_timeout
    )
    while True:
        try:
            with ExitStack() as stack:
                response = _response_of(connect, feed.headers())
                if isinstance(response, AbstractContextManager):
                    response = stack.enter_context(response)
                events = stack.enter_context(feed.read(iter_sse, response))
                if status_of(response) == _NO_MORE:
                    return
                for event in events:
                    feed.gave_an_event()
                    yield event
                    yield from events
        except Exception as error:
            wait = feed.wait_after(error)
        else:
            wait = feed.wait_after(None)
        sleep(wait)


def _response_of(connect: Callable[[dict[str, str]], Any], headers: dict[str, str]) -> Any:
    try:
        return connect(headers)
    except OSError as error:
        if client_of(error) is None:
            raise
        return error  # urllib raises a response that has an error status.


async def afollow(
    connect: Callable[
        [dict[str, str]], AsyncSource | Awaitable[AsyncSource] | AbstractAsyncContextManager[AsyncSource]
    ],
    *,
    last_event_id: str = "",
    max_attempts: int | None = None,
    delay: float = 1.0,
    max_delay: float = 30.0,
    first_event_timeout: float | None = None,
    idle_timeout: float | None = None,
    max_event_size: int = 64 << 20,
    loads: Callable[[bytes], Any] | None = None,
) -> AsyncGenerator[ServerSentEvent, None]:
    """`follow` for async clients. `connect` gives an awaitable of a response, or an async context manager for one."""
    import asyncio

    feed = _Feed(
        last_event_id, max_attempts, delay, max_delay, max_event_size, loads, first_event_timeout, idle_timeout
    )
    while True:
        try:
            async with AsyncExitStack() as stack:
                response = await entered(connect(feed.headers()), stack)
                events = await stack.enter_async_context(feed.read(aiter_sse, response))
                if status_of(response) == _NO_MORE:
                    return
                async for event in events:
                    feed.gave_an_event()
                    yield event
        except Exception as error:
            wait = feed.wait_after(error)
        else:
            wait = feed.wait_after(None)
        await (running_trio() or asyncio).sleep(wait)
