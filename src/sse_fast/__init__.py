"""A fast, strict reader of Server-Sent Events and LLM token streams."""

from sse_fast._chat.accumulator import ChatAccumulator, acollect, collect
from sse_fast._chat.decoder import ChatDecoder
from sse_fast._chat.events import (
    Done,
    ExtraDelta,
    ReasoningDelta,
    RefusalDelta,
    StopReason,
    TextDelta,
    ToolCallDelta,
    Usage,
)
from sse_fast._chat.names import DialectName, WritableDialect
from sse_fast._chat.replay import replay
from sse_fast._chat.response import ChatEvent, ChatResponse, Choice, ToolCall
from sse_fast._chat.writing.encoder import AsyncEncodedStream, ChatEncoder, EncodedStream, aencode_chat, encode_chat
from sse_fast._chat.writing.errors import UnwritableError
from sse_fast._errors import (
    EventTooLargeError,
    MalformedStreamError,
    ProviderError,
    StreamError,
    StreamTimeoutError,
    TransportError,
    TruncatedStreamError,
)
from sse_fast._framing.encode import encode_event
from sse_fast._framing.sse import ServerSentEvent, SSEDecoder
from sse_fast._sources.iterators import AsyncEventIterator, EventIterator, aiter_chat, aiter_sse, iter_chat, iter_sse
from sse_fast._sources.reconnecting import afollow, follow
from sse_fast.compat._install import accelerate, install, uninstall

__all__ = [
    "AsyncEncodedStream",
    "AsyncEventIterator",
    "ChatAccumulator",
    "ChatDecoder",
    "ChatEncoder",
    "ChatEvent",
    "ChatResponse",
    "Choice",
    "DialectName",
    "Done",
    "EncodedStream",
    "EventIterator",
    "EventTooLargeError",
    "ExtraDelta",
    "MalformedStreamError",
    "ProviderError",
    "ReasoningDelta",
    "RefusalDelta",
    "SSEDecoder",
    "ServerSentEvent",
    "StopReason",
    "StreamError",
    "StreamTimeoutError",
    "TextDelta",
    "ToolCall",
    "ToolCallDelta",
    "TransportError",
    "TruncatedStreamError",
    "UnwritableError",
    "Usage",
    "WritableDialect",
    "accelerate",
    "acollect",
    "aencode_chat",
    "afollow",
    "aiter_chat",
    "aiter_sse",
    "collect",
    "encode_chat",
    "encode_event",
    "follow",
    "install",
    "iter_chat",
    "iter_sse",
    "replay",
    "uninstall",
]
