"""The wire rules of chat streams: lines in, events out. Both chat decoders drive this one reader.

- A data line that is whole JSON or the end marker counts at once. Other data is joined until the blank line.
- Lines that are no field are an unframed JSON body if they start like one, and otherwise noise.
- Nothing counts after the end. A healthy stream gives one `Done`, and a failed one none.
"""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import Any

from sse_fast._chat.dialect import Dialect
from sse_fast._chat.dialects import DIALECTS
from sse_fast._errors import SAMPLE_SIZE, StreamError, TruncatedStreamError, malformed, provider_error
from sse_fast._json import parse, parse_or_text

ERROR_ROLES = ("error", "type", "object")
"""The members of a frame that this reader looks at, whatever the dialect."""
PEEK_SIZE = len(b"data: [DONE]")

_NOT_JSON = object()
_LARGEST_SKIPPED = 4096


class ChatReader:
    def __init__(self, dialect: str | None, lenient: bool, limit: int, loads: Callable[[bytes], Any] | None) -> None:
        if dialect is not None and dialect not in DIALECTS:
            raise ValueError(f"dialect must be None or one of {', '.join(DIALECTS)}, not {dialect!r}")
        self.events: list[Any] = []
        self.ended = False
        self.held = 0
        self.loads = loads
        self.lenient = lenient
        self.limit = limit
        self.named = dialect
        self.dialect: Dialect | None = None
        self.pending: bytearray | None = None  # Data lines that are not whole yet.
        self.body: bytearray | None = None  # Unframed JSON that is not whole yet.
        self.failing = False  # The event in progress is named `error`.
        self.skipped: object = None  # Its last frame that gave nothing, in case that name follows the data.
        self.sample = b""  # The first thing that no dialect understood.
        # For the fast path:
        self.idle = True  # A data line would be read on its own.
        self.plain = False  # The last data line was a plain frame,
        self.had_usage = False  # which also carried usage.
        self.unread = bytearray()  # A frame with the latest usage, which the fast path did not parse.
        self.epoch = 0  # Changes whenever earlier plain frames might now read differently.

    def line(self, line: bytes) -> None:
        if not line:
            self.blank()
            return
        line = line.lstrip()  # Saved streams and some proxies indent lines.
        if line.startswith(b"data:"):
            self.data(line[5:])
        elif line.startswith(b"event:"):
            self.failing = line[6:].strip() == b"error"
        elif line.startswith(b"error:") and line[6:].strip():  # llama.cpp
            raise provider_error(parse_or_text(line[6:]))
        elif line and not line.startswith((b":", b"id:", b"retry:", b"error:")):
            self.stray(line)
        self.recount()

    def peek(self, head: bytes) -> None:
        """Looks at the first `PEEK_SIZE` bytes of an unfinished line: the end marker needs no line end."""
        if head.startswith((b"data: [DONE]", b"data:[DONE]")):
            self.line(head)

    def data(self, value: bytes) -> None:
        self.plain = False
        if self.body is not None:
            self.settle_body()
            if self.ended:
                return
        value = value.strip()
        if value.startswith(b"[DONE]"):
            self.settle_data()
            if not self.ended:
                self.end()
        elif self.pending is not None and self.pending.startswith(b"{"):
            self.pending += b"\n" + value
        else:
            parsed = self.whole(value)
            if parsed is not _NOT_JSON:
                self.pending = None
                self.take(parsed, value, False)
            elif self.pending is None or value.startswith(b"{"):
                self.pending = bytearray(value)
            else:
                self.pending += b"\n" + value
        self.recount()

    def blank(self) -> None:
        if not self.idle:
            self.settle_data()
            self.recount()
        self.skipped = None

    def stray(self, line: bytes) -> None:
        if self.body is not None:
            self.body += b"\n" + line
        elif line.startswith((b"{", b"[{")) or line.rstrip() == b"[":
            parsed = self.whole(line.rstrip())
            if parsed is _NOT_JSON:
                self.body = bytearray(line)
            else:
                self.take_body(parsed, line)
        else:
            self.note(line)

    def recount(self) -> None:
        self.idle = self.pending is None and self.body is None and not self.failing
        self.held = (0 if self.pending is None else len(self.pending)) + (0 if self.body is None else len(self.body))

    def whole(self, raw: bytes) -> Any:
        if not raw or (raw.startswith(b"{") and not raw.endswith(b"}")):
            return _NOT_JSON
        try:
            return parse(raw, self.loads)
        except (ValueError, RecursionError):
            return _NOT_JSON

    def settle_data(self) -> None:
        """The event is over: reads the data lines that were not whole on their own."""
        raw = b"" if self.pending is None else bytes(self.pending).strip()
        self.pending = None
        if self.failing:
            raise provider_error(parse_or_text(raw) if raw else self.skipped)
        if not raw.startswith(b"{"):
            self.note(raw)
            return
        parsed = self.whole(raw)
        if parsed is not _NOT_JSON:
            self.take(parsed, raw, False)
        elif not self.lenient:
            raise malformed("the server sent a frame that is not valid JSON", raw)
        else:
            # Where there are no blank lines, good frames have been joined to the broken one.
            for line in raw.split(b"\n")[1:]:
                if not self.ended and (parsed := self.whole(line)) is not _NOT_JSON:
                    self.take(parsed, line, False)

    def settle_body(self) -> None:
        assert self.body is not None
        raw = bytes(self.body).rstrip()
        self.body = None
        parsed = self.whole(raw)
        if parsed is not _NOT_JSON:
            self.take_body(parsed, raw)
        elif self.lenient:
            self.note(raw)
        else:
            raise malformed("the server sent something that is neither an event nor valid JSON", raw)

    def take_body(self, value: Any, raw: bytes) -> None:
        if type(value) is not list:
            self.take(value, raw, True)
            return
        for element in value:  # Gemini, without `alt=sse`.
            if not self.ended:
                self.take(element, json.dumps(element).encode(), True)

    def take(self, value: Any, raw: bytes, unframed: bool) -> None:
        if self.failing:
            raise provider_error(value)
        if type(value) is not dict:
            if raw.startswith(b"{"):
                raise TypeError(f"loads must give a dict for a JSON object, not {type(value).__name__}")
            self.note(raw)
            return
        before = len(self.events)
        if self.dialect is None:
            self.detect(value, raw)
        dialect = self.dialect
        if dialect is not None:
            usage = dialect.usage_in(value)
            self.had_usage = usage is not None
            if usage is not None:
                dialect.usage = usage
                del self.unread[:]
            dialect.raw, dialect.unframed, dialect.unsettled, dialect.sink = raw, unframed, False, None
            try:
                dialect.read(value)
            except RecursionError:
                raise malformed("the server sent JSON that is nested too deeply", raw) from None
            dialect.raw = b""
            self.epoch += dialect.unsettled
        if self.reports_error(value):
            raise provider_error(value)
        gave = len(self.events) > before or (dialect is not None and dialect.sink is not None)
        if not gave and len(raw) <= _LARGEST_SKIPPED:
            self.skipped = value
        if dialect is not None:
            if dialect.failure is not None:
                raise provider_error(dialect.failure)
            self.plain = gave and not (dialect.unsettled or unframed or dialect.ended)
            if dialect.ended:
                self.end()

    def detect(self, frame: dict[str, Any], raw: bytes) -> None:
        for name, dialect in DIALECTS.items():
            if (self.named is None or self.named == name) and dialect.claims(frame):
                self.dialect = dialect(self.events, self.limit)
                return
        if frame.get("type") != "ping":
            self.note(raw)

    def reports_error(self, frame: dict[str, Any]) -> bool:
        error = frame.get("error")
        if (type(error) is str and error) or (type(error) is dict and any(error.values())):
            return True
        return frame.get("type") == "error" or frame.get("object") == "error"

    def note(self, raw: bytes) -> None:
        """Keeps a sample of what was skipped, unless it is a keep-alive."""
        if not self.sample and raw != b"null" and not raw.startswith(b":"):
            self.sample = raw[: SAMPLE_SIZE + 1]

    def done(self) -> Any:
        assert self.dialect is not None
        if self.unread:
            raw = bytes(self.unread)
            del self.unread[:]
            self.dialect.usage = self.dialect.usage_in(parse(raw, self.loads))
        return self.dialect.done()

    def finish(self, line: bytes) -> None:
        """The input has ended, with `line` unfinished."""
        if not (b"data".startswith(line) or b"event".startswith(line)):  # The start of a field's name says nothing.
            self.line(line)
        if self.body is not None and not self.ended:
            self.settle_body()
        if self.ended:
            return
        if self.pending is not None and not self.failing:
            raw = bytes(self.pending).strip()
            if not raw.startswith(b"{") or self.whole(raw) is _NOT_JSON:
                raise TruncatedStreamError("the input ended inside a frame")
        self.settle_data()
        if self.ended:
            return
        unknown = self.dialect is None and len(self.sample) > 0
        if not (self.lenient or unknown or (self.dialect is not None and self.dialect.all_finished())):
            raise TruncatedStreamError("the input ended before the answer did: no finish reason and no end marker")
        self.end()

    def end(self) -> None:
        if self.dialect is None:
            if self.sample:
                expected = f"the {self.named} dialect" if self.named else "any known dialect"
                raise malformed(f"the body is not a chat event stream in {expected}", self.sample)
            self.dialect = DIALECTS[self.named or "openai"](self.events, self.limit)
        self.dialect.flush()
        self.events.append(self.done())
        self.ended = True

    def blame(self, error: BaseException) -> None:
        """The stream has failed: tells the error what no event has carried, and lets go of the input."""
        self.pending = self.body = None
        if isinstance(error, StreamError) and self.dialect is not None:
            error._progress = self.done()
