"""The errors that reading a stream can raise."""

from __future__ import annotations

import reprlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sse_fast._chat.events import Done
    from sse_fast._chat.response import ChatResponse
    from sse_fast._framing.sse import ServerSentEvent

SAMPLE_SIZE = 200

_PASSING_STATUSES = {408, 409, 429}
_PASSING_CODES = {
    "api_error",
    "overloaded_error",
    "rate_limit_error",
    "rate_limit_exceeded",
    "server_error",
    "server_is_overloaded",
    "service_unavailable",
    "timeout_error",
}


class StreamError(Exception):
    """The stream failed. `collect` sets `partial` to the response so far."""

    partial: ChatResponse | None = None
    # The id, usage and finish reasons that a chat decoder had read: no event has carried them yet.
    _progress: Done | None = None


class ProviderError(StreamError):
    """The provider reported a failure, in the stream or by HTTP status."""

    def __init__(self, message: str, status: int | None = None, code: str | None = None, body: Any = None) -> None:
        super().__init__(message)
        self.message = message
        self.status = status
        self.code = code
        self.body = body

    @property
    def retryable(self) -> bool:
        """Whether the same request may succeed later."""
        if self.code == "insufficient_quota":  # OpenAI sends this as a 429.
            return False
        status = self.status or 0
        return status in _PASSING_STATUSES or 500 <= status < 600 or self.code in _PASSING_CODES

    def __str__(self) -> str:
        labels = ", ".join(str(label) for label in (self.status, self.code) if label)
        return f"{self.message} ({labels})" if labels else self.message


class TransportError(StreamError):
    """The source of the bytes raised; its exception is `__cause__`."""


class TruncatedStreamError(TransportError):
    """The input ended early. `pending` is the unfinished event of an `SSEDecoder`."""

    def __init__(self, message: str, pending: ServerSentEvent | None = None) -> None:
        super().__init__(message)
        self.pending = pending


class MalformedStreamError(StreamError):
    """The server sent something that cannot be read as this kind of stream."""


class EventTooLargeError(StreamError):
    """One event needs more than `max_event_size` bytes."""


def too_large(limit: int) -> EventTooLargeError:
    return EventTooLargeError(f"the server sent an event of more than max_event_size={limit} bytes")


def malformed(problem: str, raw: bytes) -> MalformedStreamError:
    return MalformedStreamError(f"{problem}: {raw[:SAMPLE_SIZE]!r}{'...' if len(raw) > SAMPLE_SIZE else ''}")


def provider_error(body: Any, status: int | None = None) -> ProviderError:
    """Reads a provider's report, which is parsed JSON or text. An HTTP `status` overrides the body's."""
    report = body[0] if isinstance(body, list) and body else body  # Gemini wraps it in an array.
    if not isinstance(report, dict):
        report = {"message": report}
    error = report.get("error")
    if isinstance(error, dict):
        report = error
    texts = (error, report.get("message"), report.get("detail"))
    labels = [report.get(key) for key in ("code", "status_code", "status", "type")]
    status = status or next(filter(None, map(_number, labels)), None)
    code = next((x for x in labels if isinstance(x, str) and x not in ("", "error") and not _number(x)), None)
    message = next((text for text in texts if text and isinstance(text, str)), None)
    if message is None:
        message = f"the provider reported an error: {reprlib.repr(body)}" if body else "the provider reported an error"
    return ProviderError(message, status, code, body)


def _number(label: object) -> int | None:
    if isinstance(label, str) and len(label) == 3 and label.isdecimal():  # Azure quotes its statuses.
        return int(label)
    return label if type(label) is int else None
