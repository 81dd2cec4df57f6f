"""`SSEDecoder` and `ChatDecoder` in plain Python, on the standard `json` module and with no fast path.

They are the oracle of the differential tests: written from the WHATWG specification, to be read and not to be fast.
The chat decoder runs the source of the framers, the reader and the dialects uncompiled, on parsed frames.
"""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from sse_fast._chat.events import Usage
from sse_fast._chat.names import DialectName
from sse_fast._chat.response import ChatEvent
from sse_fast._errors import TruncatedStreamError, malformed, too_large
from sse_fast._framing.sse import ServerSentEvent, event_with_parser
from sse_fast._uncompiled import import_uncompiled

if TYPE_CHECKING:
    from sse_fast._chat import outbox, reader
    from sse_fast._framing import aws_framer, json_framer, line_framer
    from sse_fast._json import parsed
else:
    outbox = import_uncompiled("sse_fast._chat.outbox")
    reader = import_uncompiled("sse_fast._chat.reader")
    aws_framer = import_uncompiled("sse_fast._framing.aws_framer")
    json_framer = import_uncompiled("sse_fast._framing.json_framer")
    line_framer = import_uncompiled("sse_fast._framing.line_framer")
    parsed = import_uncompiled("sse_fast._json.parsed")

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
        """Decodes `chunk` at once, and returns an iterator over the events that it completed."""
        if isinstance(chunk, str):
            raise TypeError("a decoder takes bytes, not str: text may already have lost line ends or split characters")
        if self._finished and self._fault is None:
            raise RuntimeError("feed() was called after finish()")
        data = bytes(memoryview(chunk))
        return self._run(lambda: self._split(data))

    def finish(self) -> Iterator[_Event]:
        """Says that the input has ended, and returns an iterator over the last events."""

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
    """`sse_fast.SSEDecoder` in plain Python: the same options and events, but slow."""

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


class _Outbox(outbox.Outbox):
    def __init__(self, events: list[Any]) -> None:
        self._events = events

    def append(self, event: object) -> int:
        self._events.append(event)
        return 0


class _Reader(reader.ChatReader):
    def frame(self, raw: bytes, bare: bool) -> bool:
        return self.parse_and_read(raw, bare)

    def read_parsed(self, value: dict[str, Any], raw: bytes, bare: bool) -> None:
        frame: Any = parsed.ParsedFrame(value, raw)
        try:
            self.read(frame, bare)
        except RecursionError:
            raise malformed("the server sent JSON that is nested too deeply", raw) from None


class ChatDecoder(_LineDecoder[ChatEvent]):
    """`sse_fast.ChatDecoder` in plain Python: the same options and events, but slow."""

    def __init__(
        self,
        dialect: DialectName | None = None,
        lenient: bool = False,
        max_event_size: int = 64 << 20,
        loads: Callable[[bytes], Any] | None = None,
        think_tags: bool = False,
    ) -> None:
        super().__init__(max_event_size)
        self._reader = _Reader()
        self._reader.open(_Outbox(self._events), dialect, lenient, max_event_size, loads or _standard_loads, think_tags)
        self._lines = line_framer.LineFramer(self._reader, max_event_size)
        self._framer: aws_framer.AWSFramer | json_framer.JSONFramer | None = None
        self._head: bytes | None = b""  # The first bytes, until they have shown the framing.

    @property
    def usage(self) -> Usage:
        """The counts that the provider has reported so far."""
        return self._reader.usage()

    @property
    def id(self) -> str | None:
        """The response's id, once the provider has sent it."""
        return self._reader.stream.id

    @property
    def model(self) -> str | None:
        """The model's name, once the provider has sent it."""
        return self._reader.stream.model

    @property
    def reasoning_field(self) -> str | None:
        """The member that reasoning comes in, once some has come."""
        return self._reader.stream.reasoning_field

    @property
    def dialect(self) -> str | None:
        """The dialect's name, once a frame has shown it."""
        return None if self._reader.dialect is None else self._reader.dialect.NAME

    def _split(self, data: bytes) -> None:
        if self._head is not None:
            data, self._head = self._head + data, None
            if data in (b"", b"["):
                self._head = data
                return
            if data.startswith(b"\0"):
                self._framer = aws_framer.AWSFramer(self._reader, self._limit)
            elif re.match(rb"\[[{ \t\r\n]", data):
                self._framer = json_framer.JSONFramer(self._reader, self._limit)
        if self._framer is None:
            super()._split(data)
        elif not self._complete():
            self._framer.feed(data)

    def _held(self) -> int:
        return self._lines.held()

    def _complete(self) -> bool:
        return self._reader.ended

    def _on_line(self, line: bytes) -> None:
        self._lines.line(line)

    def _on_unfinished_line(self) -> None:
        self._lines.peek(bytes(self._line[: line_framer.PEEK_SIZE]))

    def _on_end(self, line: bytes) -> None:
        if self._framer is None:
            self._lines.finish(self._head or line)
        else:
            self._framer.finish()

    def _on_fault(self, error: Exception) -> None:
        self._reader.fail(error)
