"""`SSEDecoder` and `ChatDecoder` in plain Python, on the standard `json` module and with no fast path.

They are the oracle of the differential tests: written from the WHATWG specification, to be read and not to be fast.
The chat decoder shares the wire rules and the dialects with the compiled one.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, Generic, TypeVar

from sse_fast._chat.reader import PEEK_SIZE, ChatReader
from sse_fast._chat.response import ChatEvent
from sse_fast._errors import TruncatedStreamError, too_large
from sse_fast._framing.sse import ServerSentEvent, event_with_parser

__all__ = ["ChatDecoder", "SSEDecoder"]

_Event = TypeVar("_Event")
_LINE_END = re.compile(rb"\r\n|\r|\n")


def _standard_loads(raw: bytes) -> Any:
    return json.loads(raw.decode("utf-8", "replace"))


class _LineDecoder(Generic[_Event]):
    def __init__(self, max_event_size: int) -> None:
        if max_event_size < 1:
            raise ValueError("max_event_size must be at least 1")
        self._limit = max_event_size
        self._events: list[_Event] = []
        self._line = bytearray()
        self._first_line = True
        self._after_cr = False
        self._finished = False
        self._fault: Exception | None = None

    def feed(self, chunk: bytes | bytearray | memoryview) -> Iterator[_Event]:
        if isinstance(chunk, str):
            raise TypeError("a decoder takes bytes, not str: text may already have lost line ends or split characters")
        if self._finished and self._fault is None:
            raise RuntimeError("feed() was called after finish()")
        data = bytes(memoryview(chunk))
        return self._run(lambda: self._split(data))

    def finish(self) -> Iterator[_Event]:
        def end() -> None:
            if not self._finished:
                self._finished = True
                if not self._complete():
                    self._on_end(self._take_line())

        return self._run(end)

    def _run(self, step: Callable[[], None]) -> Iterator[_Event]:
        if self._fault is None:
            try:
                step()
            except Exception as error:
                self._fault = error
                self._on_fault(error)
        events, fault = self._events[:], self._fault
        self._events.clear()
        if fault is not None and not events:
            raise fault

        def deliver() -> Iterator[_Event]:
            yield from events
            if fault is not None:
                raise fault

        return deliver()

    def _split(self, data: bytes) -> None:
        if not data:
            return
        skip = self._after_cr and data.startswith(b"\n")
        self._after_cr = data.endswith(b"\r")
        pieces = _LINE_END.split(data[skip:])
        for number, piece in enumerate(pieces, 1):
            if self._complete():
                return
            room = max(self._limit - self._held() - len(self._line), 0)
            self._line += piece[:room]
            self._on_unfinished_line()
            if self._complete():
                return
            if len(piece) > room:
                raise too_large(self._limit)
            if number < len(pieces):
                self._on_line(self._take_line())

    def _take_line(self) -> bytes:
        line, self._line = bytes(self._line), bytearray()
        first, self._first_line = self._first_line, False
        return line.removeprefix(b"\xef\xbb\xbf") if first else line

    def _held(self) -> int:
        raise NotImplementedError

    def _on_line(self, line: bytes) -> None:
        raise NotImplementedError

    def _on_end(self, line: bytes) -> None:
        raise NotImplementedError

    def _complete(self) -> bool:
        return False

    def _on_unfinished_line(self) -> None:
        pass

    def _on_fault(self, error: Exception) -> None:
        pass


class SSEDecoder(_LineDecoder[ServerSentEvent]):
    def __init__(
        self, max_event_size: int = 64 << 20, last_event_id: str = "", loads: Callable[[bytes], Any] | None = None
    ) -> None:
        super().__init__(max_event_size)
        self.last_event_id = last_event_id
        self.retry: int | None = None
        self._loads = loads or _standard_loads
        self._begin_event()

    def _begin_event(self) -> None:
        self._data = bytearray()
        self._name = b""
        self._id: bytes | None = None
        self._retry: int | None = None

    def _held(self) -> int:
        return len(self._data) + len(self._name) + len(self._id or b"")

    def _on_line(self, line: bytes) -> None:
        field, _, value = line.partition(b":")
        value = value.removeprefix(b" ")
        if not line:
            event = self._event()
            self.last_event_id = event.id
            if self._data:
                self._events.append(event)
            self._begin_event()
        elif field == b"data":
            self._data += value + b"\n"
        elif field == b"event":
            self._name = value
        elif field == b"id" and b"\0" not in value:
            self._id = value
        elif field == b"retry" and value.isdigit():
            with suppress(ValueError):  # More digits than Python converts.
                self.retry = self._retry = int(value)

    def _event(self) -> ServerSentEvent:
        name = self._name.decode("utf-8", "replace") or "message"
        id = self.last_event_id if self._id is None else self._id.decode("utf-8", "replace")
        return event_with_parser(name, self._data[:-1].decode("utf-8", "replace"), id, self._retry, self._loads)

    def _on_end(self, line: bytes) -> None:
        if line:
            self._on_line(line)
        if self._data:
            raise TruncatedStreamError("the input ended inside an event", self._event())


class ChatDecoder(_LineDecoder[ChatEvent]):
    def __init__(
        self,
        dialect: str | None = None,
        lenient: bool = False,
        max_event_size: int = 64 << 20,
        loads: Callable[[bytes], Any] | None = None,
    ) -> None:
        super().__init__(max_event_size)
        self._reader = ChatReader(dialect, lenient, max_event_size, loads or _standard_loads)
        self._events = self._reader.events

    def _held(self) -> int:
        return self._reader.held

    def _complete(self) -> bool:
        return self._reader.ended

    def _on_line(self, line: bytes) -> None:
        self._reader.line(line)

    def _on_unfinished_line(self) -> None:
        self._reader.peek(bytes(self._line[:PEEK_SIZE]))

    def _on_end(self, line: bytes) -> None:
        self._reader.finish(line)

    def _on_fault(self, error: Exception) -> None:
        self._reader.blame(error)
