"""Chunks as Server-Sent Events, and back. docs/stream-modes.md has the format."""

import json
import logging
from collections.abc import AsyncGenerator, AsyncIterable, Callable
from typing import Any

from sse_fast import ProviderError, StreamTimeoutError, TransportError, TruncatedStreamError, aiter_sse, encode_event
from sse_fast._errors import malformed, provider_error
from sse_fast._json.parser import parse_or_text
from sse_fast._sources.kinds import AsyncSource
from sse_fast.runnable._chunks import (
    Chunk,
    Final,
    Finished,
    Message,
    NodeEnd,
    NodeStart,
    Started,
    StreamMode,
    Update,
    Value,
)
from sse_fast.runnable._values import NoJSONFormError, pack_fields, unpack

_MODES: dict[type, StreamMode] = {
    Value: StreamMode.values,
    Update: StreamMode.updates,
    Message: StreamMode.messages,
    NodeStart: StreamMode.debug,
    NodeEnd: StreamMode.debug,
    Final: StreamMode.debug,
    Started: StreamMode.events,
    Finished: StreamMode.events,
}
_BY_NAME = {kind.__name__: kind for kind in _MODES}
_NAMES = frozenset(StreamMode)
_dumps = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_logger = logging.getLogger("sse_fast.runnable")


async def to_sse(
    chunks: AsyncIterable[Chunk[Any]], describe: Callable[[Exception], str] | None = None
) -> AsyncGenerator[bytes, None]:
    """The body of a `text/event-stream` response.

    A failure is logged here and sent as an `error` event. An exception's text can hold keys, paths and other users'
    data, so the client gets only its class, unless `describe` gives a message for it.
    """
    iterator = aiter(chunks)
    try:
        async for chunk in iterator:
            if type(chunk) not in _MODES:
                raise NoJSONFormError(f"to_sse takes chunks, not {type(chunk).__name__}")
            yield encode_event(_dumps({"type": type(chunk).__name__, **pack_fields(chunk)}), _MODES[type(chunk)])
    except Exception as error:
        _logger.exception("the stream failed")
        yield encode_event(_dumps(_report(error, describe)), "error")
    else:
        yield encode_event("{}", "end")
    finally:
        if hasattr(iterator, "aclose"):
            await iterator.aclose()


def _report(error: Exception, describe: Callable[[Exception], str] | None) -> dict[str, Any]:
    name = type(error).__name__
    message = str(error) if isinstance(error, NoJSONFormError) else f"the stream failed on the server with {name}"
    report: dict[str, Any] = {"message": describe(error) if describe else message, "code": name, "status": None}
    if isinstance(error, ProviderError):
        report.update(code=error.code or name, status=error.status, retry_after=error.retry_after)
    report["retryable"] = isinstance(error, ProviderError) and error.retryable
    return report


async def from_sse(
    source: AsyncSource,
    *,
    last_event_id: str = "",
    max_event_size: int = 64 << 20,
    loads: Callable[[bytes], Any] | None = None,
    first_event_timeout: float | None = None,
    idle_timeout: float | None = None,
) -> AsyncGenerator[Chunk[Any], None]:
    """The chunks that `to_sse` wrote. The source and the options are `aiter_sse`'s."""
    events = aiter_sse(
        source,
        last_event_id=last_event_id,
        max_event_size=max_event_size,
        loads=loads,
        first_event_timeout=first_event_timeout,
        idle_timeout=idle_timeout,
    )
    try:
        async with events:
            async for event in events:
                if event.event == "end":
                    events._expect_end()
                    return
                if event.event == "error":
                    raise provider_error(parse_or_text(event.data.encode()))
                if event.event not in _NAMES:
                    continue
                try:
                    fields = unpack(event.json())
                    chunk = _BY_NAME[fields.pop("type")](**fields)
                except (AttributeError, LookupError, OverflowError, RecursionError, TypeError, ValueError) as error:
                    raise malformed("the server sent an event that is no chunk", event.data.encode()) from error
                yield chunk
    except TransportError as error:
        if isinstance(error, TruncatedStreamError | StreamTimeoutError):
            raise
        raise TruncatedStreamError(f"the connection was cut: {error}") from error.__cause__
    raise TruncatedStreamError("the input ended before the stream's end event")
