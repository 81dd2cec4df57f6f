from collections.abc import AsyncIterable, Awaitable, Callable, Iterable
from typing import Self, final

from typing_extensions import disjoint_base

from sse_fast._chat.names import WritableDialect
from sse_fast._chat.response import ChatEvent
from sse_fast._chat.writing.targets import TARGETS as TARGETS

@final
class ChatEncoder:
    """Writes chat events as the stream of `openai`, `anthropic` or `responses`. It does no I/O.

    `source` is the decoder, iterator or response that the events come from. It tells their dialect, and the id and
    model unless those are given. `describe` turns an error into the message that the client may see.
    """

    def __init__(
        self,
        dialect: WritableDialect,
        *,
        id: str | None = None,
        model: str | None = None,
        describe: Callable[[Exception], str] | None = None,
        source: object = None,
        include_usage: bool = True,
        max_held_size: int = 67108864,
    ) -> None: ...
    @property
    def ended(self) -> bool:
        """Whether the last event or an error has been written."""
    @property
    def error(self) -> Exception | None:
        """The error that has been written, or None."""
    def encode(self, event: ChatEvent) -> bytes:
        """The bytes to send for one event, which may be none. After `Done` or an error there are never any."""
    def fail(self, error: Exception) -> bytes:
        """The error event that ends the stream. The error's text is logged, and sent only through `describe`."""
    def finish(self) -> bytes:
        """Says that there are no more events. If `Done` was not among them, this gives an error event."""

@disjoint_base
class Encoded:
    def __init__(self) -> None: ...
    @property
    def ended(self) -> bool:
        """Whether the last event or an error has been written."""
    @property
    def error(self) -> Exception | None:
        """The error that has been written, or None."""

@final
class EncodedStream(Encoded):
    """What `encode_chat` returns: an iterator of bytes, and a context manager.

    It closes its events at the end and on `close()`.
    """

    def __iter__(self) -> Self: ...
    def __next__(self) -> bytes: ...
    def close(self) -> None:
        """Stops writing, and closes the events."""
    def __enter__(self) -> Self: ...
    def __exit__(self, kind: object, error: object, traceback: object) -> None: ...

@final
class AsyncEncodedStream(Encoded):
    """What `aencode_chat` returns: an async iterator of bytes, and an async context manager.

    It closes its events at the end and on `aclose()`.
    """

    def __aiter__(self) -> Self: ...
    def __anext__(self) -> Awaitable[bytes]: ...
    async def aclose(self) -> None:
        """Stops writing, and closes the events."""
    async def __aenter__(self) -> Self: ...
    async def __aexit__(self, kind: object, error: object, traceback: object) -> None: ...

def encode_chat(
    events: Iterable[ChatEvent],
    dialect: WritableDialect,
    *,
    id: str | None = None,
    model: str | None = None,
    describe: Callable[[Exception], str] | None = None,
    source: object = None,
    include_usage: bool = True,
    max_held_size: int = 67108864,
) -> EncodedStream:
    """The body of a `text/event-stream` response in `dialect`, part by part. The options are `ChatEncoder`'s.

    A `StreamError` from `events` is written as the dialect's error event, and nothing follows it.
    """

def aencode_chat(
    events: AsyncIterable[ChatEvent] | Iterable[ChatEvent],
    dialect: WritableDialect,
    *,
    id: str | None = None,
    model: str | None = None,
    describe: Callable[[Exception], str] | None = None,
    source: object = None,
    include_usage: bool = True,
    max_held_size: int = 67108864,
) -> AsyncEncodedStream:
    """`encode_chat` as an async iterator, for async and plain events."""
