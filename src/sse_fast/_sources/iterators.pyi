from collections.abc import AsyncIterable, Awaitable, Callable, Iterable
from types import GenericAlias
from typing import Any, Generic, Self, TypeVar, final

from typing_extensions import disjoint_base

from sse_fast._chat.events import Usage
from sse_fast._chat.names import DialectName
from sse_fast._chat.response import ChatEvent
from sse_fast._framing.lines import LineDecoder
from sse_fast._framing.sse import ServerSentEvent
from sse_fast._sources.kinds import AsyncSource, SyncSource

_Event_co = TypeVar("_Event_co", covariant=True)

@disjoint_base
class Pump(Generic[_Event_co]):
    def __init__(self) -> None: ...
    @classmethod
    def __class_getitem__(cls, event: Any) -> GenericAlias: ...
    @property
    def last_event_id(self: Pump[ServerSentEvent]) -> str:
        """Of SSE events: the id to send as `Last-Event-ID`. An event that was cut off does not move it."""
    @property
    def retry(self: Pump[ServerSentEvent]) -> int | None:
        """Of SSE events: the milliseconds that the server last asked for between connections, or None."""
    @property
    def usage(self: Pump[ChatEvent]) -> Usage:
        """Of chat events: the usage reported so far. It is there after a fault or a close too."""
    @property
    def id(self: Pump[ChatEvent]) -> str | None:
        """Of chat events: the response's id, or None until it has come."""
    @property
    def model(self: Pump[ChatEvent]) -> str | None:
        """Of chat events: the model's name, or None until it has come."""
    @property
    def reasoning_field(self: Pump[ChatEvent]) -> str | None:
        """Of chat events: the member that reasoning comes in, once some has come."""
    @property
    def dialect(self: Pump[ChatEvent]) -> DialectName | None:
        """Of chat events: the provider's format, or None until it is known."""

@final
class EventIterator(Pump[_Event_co]):
    """What `iter_chat` and `iter_sse` return: an iterator of events, and a context manager.

    It closes its source at the end, on `close()` and when it is dropped.
    """

    def __iter__(self) -> Self: ...
    def __next__(self) -> _Event_co: ...
    def close(self) -> None:
        """Closes the source. A read that another thread is waiting in ends with `TruncatedStreamError`."""
    def __enter__(self) -> Self: ...
    def __exit__(self, kind: object, error: object, traceback: object) -> None: ...

@final
class AsyncEventIterator(Pump[_Event_co]):
    """What `aiter_chat` and `aiter_sse` return: an async iterator of events, and an async context manager.

    It closes its source at the end and on `aclose()`.
    """

    def __aiter__(self) -> Self: ...
    def __anext__(self) -> Awaitable[_Event_co]: ...
    def _expect_end(self) -> None: ...
    async def aclose(self) -> None:
        """Closes the source. A read that another task is waiting in ends with `TruncatedStreamError`."""
    async def __aenter__(self) -> Self: ...
    async def __aexit__(self, kind: object, error: object, traceback: object) -> None: ...

def read(decoder: LineDecoder[_Event_co], chunks: Iterable[bytes]) -> EventIterator[_Event_co]: ...
def aread(decoder: LineDecoder[_Event_co], chunks: AsyncIterable[bytes]) -> AsyncEventIterator[_Event_co]: ...
def iter_sse(
    source: SyncSource,
    *,
    last_event_id: str = "",
    max_event_size: int = 67108864,
    loads: Callable[[bytes], Any] | None = None,
    first_event_timeout: float | None = None,
    idle_timeout: float | None = None,
) -> EventIterator[ServerSentEvent]:
    """The `ServerSentEvent`s of a response, an iterable of bytes or a binary file, read as they are asked for.

    `first_event_timeout` and `idle_timeout` are the seconds to wait for the first event and for each other one,
    before `StreamTimeoutError`. The other options are `SSEDecoder`'s.
    """

def iter_chat(
    source: SyncSource,
    *,
    dialect: DialectName | None = None,
    lenient: bool = False,
    think_tags: bool = False,
    max_event_size: int = 67108864,
    loads: Callable[[bytes], Any] | None = None,
    first_event_timeout: float | None = None,
    idle_timeout: float | None = None,
) -> EventIterator[ChatEvent]:
    """The chat events of a response, an iterable of bytes or a binary file, read as they are asked for.

    `first_event_timeout` and `idle_timeout` are the seconds to wait for the first event and for each other one,
    before `StreamTimeoutError`. The other options are `ChatDecoder`'s.
    """

def aiter_sse(
    source: AsyncSource,
    *,
    last_event_id: str = "",
    max_event_size: int = 67108864,
    loads: Callable[[bytes], Any] | None = None,
    first_event_timeout: float | None = None,
    idle_timeout: float | None = None,
) -> AsyncEventIterator[ServerSentEvent]:
    """`iter_sse` for async sources, on asyncio or trio."""

def aiter_chat(
    source: AsyncSource,
    *,
    dialect: DialectName | None = None,
    lenient: bool = False,
    think_tags: bool = False,
    max_event_size: int = 67108864,
    loads: Callable[[bytes], Any] | None = None,
    first_event_timeout: float | None = None,
    idle_timeout: float | None = None,
) -> AsyncEventIterator[ChatEvent]:
    """`iter_chat` for async sources, on asyncio or trio."""
