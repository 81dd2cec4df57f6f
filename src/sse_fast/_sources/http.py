"""What a response means, whichever client made it: its status, its content type and its other headers.

A chat stream is whole before its HTTP body is, and a connection whose body was not read to the end cannot be used
again. So closing the response of a whole stream first drains it, for `DRAIN_SECONDS` at the most.
"""

from __future__ import annotations

from typing import Any

from sse_fast._errors import (
    MalformedStreamError,
    ProviderError,
    StreamError,
    TransportError,
    add_headers,
    provider_error,
)
from sse_fast._json.parser import parse_or_text

READ_SIZE = 64 * 1024
DRAIN_SECONDS = 0.1
ERROR_BODY_SIZE = 64 * 1024


def status_of(response: Any) -> Any:
    return getattr(response, "status_code", None) or getattr(response, "status", None)


class Exchange:
    """The base of the sync and the async responses."""

    _error_body = b""

    def __init__(self, response: Any, owner: object) -> None:
        self.response = response
        self.status: int = status_of(response)
        self._owner = owner  # An SDK's wrapper may close the response when it is dropped.

    def refusal(self, events_only: bool) -> StreamError | None:
        """Why the body is not the stream, if the head of the response says so."""
        if self.status >= 400:
            return provider_error(parse_or_text(self._error_body) or f"HTTP status {self.status}", self.status)
        if self.status >= 300:
            return MalformedStreamError(
                f"the server answered with status {self.status}, a redirect that was not followed"
            )
        if events_only:
            content_type = self.response.headers.get("content-type") or ""
            if content_type.partition(";")[0].strip().lower() not in ("", "text/event-stream"):
                return MalformedStreamError(f"the server sent the content type {content_type!r}, not text/event-stream")
        return None

    def add_to_error_body(self, chunk: bytes) -> bool:
        """Whether there is room for more."""
        self._error_body += chunk[: ERROR_BODY_SIZE - len(self._error_body)]
        return len(self._error_body) < ERROR_BODY_SIZE

    def explain(self, fault: BaseException) -> BaseException:
        """The error to raise for the stream's `fault`."""
        if self.status >= 400 and isinstance(fault, TransportError | ProviderError):
            fault = self.refusal(False) or fault  # The status is the news, even if its body breaks off or stalls.
        if isinstance(fault, ProviderError):
            add_headers(fault, self.response.headers)
        return fault
