"""The API of httpx-sse 0.4, for httpx and httpx2 clients."""

from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager
from importlib import import_module
from importlib.util import find_spec
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from sse_fast._json.parser import parse
from sse_fast._sources.iterators import aread, read
from sse_fast.compat._charsets import async_utf8_chunks, utf8_chunks
from sse_fast.compat._decoders import HttpxSSEDecoder

__all__ = ["EventSource", "SSEError", "ServerSentEvent", "__version__", "aconnect_sse", "connect_sse"]
__version__ = "0.4.3"  # The release that this follows.

_TRANSPORT_ERRORS = dict.fromkeys(import_module(name).TransportError for name in ("httpx", "httpx2") if find_spec(name))


class SSEError(*_TRANSPORT_ERRORS or [Exception]):  # type: ignore[misc]
    """The response is not an event stream. It is a `TransportError` of each httpx that is installed."""


class ServerSentEvent:
    """One event, with the read-only fields `event`, `data`, `id` and `retry`."""

    def __init__(
        self, event: str | None = None, data: str | None = None, id: str | None = None, retry: int | None = None
    ) -> None:
        self._event = event or "message"
        self._data = "" if data is None else data
        self._id = "" if id is None else id
        self._retry = retry

    if TYPE_CHECKING:
        event: str
        """The event's name."""
        data: str
        """The event's text."""
        id: str
        """The last id that the stream has set."""
        retry: int | None
        """The milliseconds to wait before reconnecting, or None."""
    else:
        event = property(attrgetter("_event"), doc="The event's name.")
        data = property(attrgetter("_data"), doc="The event's text.")
        id = property(attrgetter("_id"), doc="The last id that the stream has set.")
        retry = property(attrgetter("_retry"), doc="The milliseconds to wait before reconnecting, or None.")

    def json(self) -> Any:
        """`data`, parsed as JSON."""
        return parse(self.data.encode(), None)

    def __repr__(self) -> str:
        fields = {"event": self.event, "data": self.data, "id": self.id, "retry": self.retry}
        shown = ", ".join(f"{name}={value!r}" for name, value in fields.items() if value not in ("", None))
        return f"ServerSentEvent({shown})"


class EventSource:
    """The events of a streaming response."""

    def __init__(self, response: Any) -> None:
        self._response = response

    @property
    def response(self) -> Any:
        """The response that the events are read from."""
        return self._response

    def _check_content_type(self) -> None:
        given = self._response.headers.get("content-type", "").partition(";")[0]
        if "text/event-stream" not in given:
            # Programs match on this message, so it is the original's.
            raise SSEError(f"Expected response header Content-Type to contain 'text/event-stream', got {given!r}")

    def iter_sse(self) -> Iterator[ServerSentEvent]:
        """The events of a sync response. It raises `SSEError` if the content type is not `text/event-stream`."""
        self._check_content_type()
        yield from read(HttpxSSEDecoder(ServerSentEvent), utf8_chunks(self._response))

    async def aiter_sse(self) -> AsyncGenerator[ServerSentEvent, None]:
        """`iter_sse` for an async response."""
        self._check_content_type()
        async for event in aread(HttpxSSEDecoder(ServerSentEvent), async_utf8_chunks(self._response)):
            yield event


def _asking_for_events(options: dict[str, Any]) -> dict[str, Any]:
    headers = options.get("headers") or {}
    headers = headers.copy() if hasattr(headers, "multi_items") else dict(headers)
    headers.update({"Accept": "text/event-stream", "Cache-Control": "no-store"})
    return {**options, "headers": headers}


@contextmanager
def connect_sse(client: Any, method: str, url: str, **kwargs: Any) -> Iterator[EventSource]:
    """A context manager that makes a request and gives its `EventSource`. `kwargs` go to `client.stream`."""
    with client.stream(method, url, **_asking_for_events(kwargs)) as response:
        yield EventSource(response)


@asynccontextmanager
async def aconnect_sse(client: Any, method: str, url: str, **kwargs: Any) -> AsyncIterator[EventSource]:
    """`connect_sse` for an async client."""
    async with client.stream(method, url, **_asking_for_events(kwargs)) as response:
        yield EventSource(response)
