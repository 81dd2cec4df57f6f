"""The API of sseclient-py 2."""

import codecs
from collections.abc import Iterator
from typing import Any

from sse_fast._sources.iterators import read
from sse_fast.compat._charsets import is_utf8
from sse_fast.compat._decoders import SSEClientDecoder

__all__ = ["Event", "SSEClient"]


class Event:
    """One event. `id` and `retry` are None unless this event had them, and `retry` is text."""

    def __init__(self, id: str | None = None, event: str = "message", data: str = "", retry: str | None = None) -> None:
        self.id = id
        self.event = event
        self.data = data
        self.retry = retry

    def __str__(self) -> str:
        id = f" #{self.id}" if self.id else ""
        size = f"{len(self.data)} bytes" if self.data else "no data"
        retry = f", retry in {self.retry}ms" if self.retry else ""
        return f"{self.event} event{id}, {size}{retry}"


class SSEClient:
    """Reads events from an iterable of bytes that has a `close` method, such as a response."""

    def __init__(self, event_source: Any, char_enc: str = "utf-8") -> None:
        self._event_source = event_source
        self._char_enc = char_enc

    def events(self) -> Iterator[Event]:
        """The events, read as they are asked for."""
        chunks = self._event_source
        if not is_utf8(self._char_enc):
            chunks = map(str.encode, codecs.iterdecode(chunks, self._char_enc, "replace"))
        yield from read(SSEClientDecoder(Event), chunks)

    def close(self) -> None:
        """Closes the source."""
        self._event_source.close()
