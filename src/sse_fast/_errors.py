"""The errors that reading a stream can raise."""

from __future__ import annotations

import re
import reprlib
from typing import TYPE_CHECKING, Any

from sse_fast._reports import Report, delay_in, may_pass, request_id_in

if TYPE_CHECKING:
    from sse_fast._chat.events import Done
    from sse_fast._chat.response import ChatResponse
    from sse_fast._framing.sse import ServerSentEvent

SAMPLE_SIZE = 200


class StreamError(Exception):
    """The stream failed. `collect` sets `partial` to the response so far."""

    partial: ChatResponse | None = None
    # The id, usage and finish reasons that a chat decoder had read: no event has carried them yet.
    _progress: Done | None = None

    def __init__(self, *args: object) -> None:  # `Exception` has no signature for `inspect` to show.
        super().__init__(*args)


class ProviderError(StreamError):
    """The provider reported a failure, in the stream or by HTTP status.

    `retry_after` is the number of seconds that it asked for, and `request_id` is its name for the request.
    """

    retry_after: float | None = None
    request_id: str | None = None
    _should_retry: bool | None = None  # The server's own verdict.

    def __init__(
        self,
        message: str,
        status: int | None = None,
        code: str | None = None,
        body: Any = None,
        *,
        retryable: bool | None = None,
        retry_after: float | None = None,
        request_id: str | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.status = status
        self.code = code
        self.body = body
        self.retry_after = retry_after
        self.request_id = request_id
        self._should_retry = retryable

    @property
    def retryable(self) -> bool:
        """Whether the same request may succeed later."""
        if self._should_retry is not None:
            return self._should_retry
        return may_pass(self.status or 0, [str(self.code), *Report(self.body).codes()])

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


class StreamTimeoutError(TransportError, TimeoutError):
    """No event came within `first_event_timeout` or `idle_timeout`."""


class MalformedStreamError(StreamError):
    """The server sent something that cannot be read as this kind of stream."""


class EventTooLargeError(StreamError):
    """One event needs more than `max_event_size` bytes."""


def too_large(limit: int) -> EventTooLargeError:
    return EventTooLargeError(f"the server sent an event of more than max_event_size={limit} bytes")


def malformed(problem: str, raw: bytes) -> MalformedStreamError:
    return MalformedStreamError(f"{problem}: {raw[:SAMPLE_SIZE]!r}{'...' if len(raw) > SAMPLE_SIZE else ''}")


def foreign_content(head: bytes) -> str | None:
    """What the input is, in words that follow "it is", where its first bytes show that it is no event stream."""
    if head.startswith(b"\x1f\x8b"):
        return "compressed with gzip, and must be unpacked first"
    if re.match(rb"\xff\xfe|\xfe\xff|\0?([\t-~]\0){4}", head):
        return "UTF-16 text, and must be converted to UTF-8 first"
    # Before the response's own status line there may be a proxy's, or a redirect's.
    statuses = re.findall(rb"(?m)^HTTP/[\d.]+ (\d{3})\b", head) if head.startswith(b"HTTP/") else ()
    if statuses and int(statuses[-1]) >= 300:
        return f"a saved HTTP error with status {int(statuses[-1])}"
    return None


def not_a_stream(problem: str, head: bytes) -> MalformedStreamError:
    """`malformed` for a whole input, with the cause where its first bytes show one."""
    cause = foreign_content(head)
    return malformed(f"{problem}: it is {cause}" if cause else problem, head)


def provider_error(body: Any, status: int | None = None) -> ProviderError:
    """Reads a provider's report, which is parsed JSON or text. An HTTP `status` overrides the body's."""
    report = Report(body)
    numbers = report.numbers()
    status = status or next(iter(numbers), None)
    codes = report.codes() + [str(number) for number in numbers if number != status and not 200 <= number < 600]
    message = report.message() or "the provider reported an error" + (f": {reprlib.repr(body)}" if body else "")
    return ProviderError(
        message,
        status,
        next(iter(codes), None),
        body,
        retryable=report.retryable(),
        retry_after=report.retry_after(),
        request_id=report.request_id(),
    )


def add_headers(error: ProviderError, headers: Any) -> None:
    """Tells `error` what the headers of its response say. They override its body."""
    found = {name.lower(): value for name, value in headers.items()}
    delay = delay_in(found)
    error.retry_after = error.retry_after if delay is None else delay
    error.request_id = request_id_in(found) or error.request_id
    error._should_retry = {"true": True, "false": False}.get(found.get("x-should-retry", ""), error._should_retry)
