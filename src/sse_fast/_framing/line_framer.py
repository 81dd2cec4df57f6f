"""Frames in lines: Server-Sent Events as chat servers send them, JSON lines, and bodies that were not streamed.

- A data line that is whole JSON or the end marker counts at once. Other data is joined until the blank line.
- A line that is no field is a bare frame, or the start of one, if it starts like one. Otherwise it is noise.
"""

from __future__ import annotations

import re

from sse_fast._errors import TruncatedStreamError
from sse_fast._framing.json_framer import JSONFramer
from sse_fast._framing.receiver import Receiver

PEEK_SIZE = len(b"data: [DONE]")
_BROKEN = "the server sent a frame that is not valid JSON"
_DATA_INSIDE = re.compile(rb"data: ?(?=\{)")
_BODY_START = re.compile(rb"\{|\[\s*(\{|\Z)")


class LineFramer:
    def __init__(self, receiver: Receiver, limit: int) -> None:
        self.receiver = receiver
        self.pending: bytearray | None = None  # Data lines that are not whole yet.
        self.body = JSONFramer(receiver, limit)  # Bare JSON over several lines.
        self.body_is_line = False  # Its first line had members, as one of JSON lines has, and was not whole.
        self.failing = False  # The event in progress is named `error`.

    def is_idle(self) -> bool:
        """Whether a line that is a whole frame would be read on its own."""
        return self.pending is None and not self.failing and not self.body.is_open()

    def held(self) -> int:
        return len(self.body.held) + (0 if self.pending is None else len(self.pending))

    def line(self, line: bytes) -> None:
        if not line:
            self.end_event()
            return
        field = line.lstrip()  # Saved streams and some proxies indent lines.
        if field.startswith(b"data:"):
            self.data(field[5:].strip())
        elif field.startswith(b"event:"):
            self.failing = field[6:].strip() == b"error"
        elif field.startswith(b"error:") and field[6:].strip():  # llama.cpp
            self.receiver.failure(field[6:].strip())
        elif field and not field.startswith((b":", b"id:", b"retry:", b"error:")):
            self.stray(line.rstrip(), field.rstrip())

    def peek(self, head: bytes) -> None:
        """Looks at the first `PEEK_SIZE` bytes of an unfinished line: the end marker needs no line end."""
        if head.startswith((b"data: [DONE]", b"data:[DONE]")):
            self.line(head)

    def data(self, value: bytes) -> None:
        if self.body.held:
            self.receiver.check_for_failure(value)
        self.body.abandon()
        if value.startswith(b"[DONE]"):
            self.end_event()
            if not self.receiver.ended:
                self.receiver.end_marker()
        elif self.failing and value.startswith(b"{") and value.endswith(b"}"):
            self.receiver.failure(value)
        elif self.pending is not None and (self.failing or self.pending.startswith(b"{")):
            self.pending += b"\n" + value
        elif not self.failing and self.receiver.frame(value, False):
            self.skip_pending()
        elif self.pending is None or value.startswith(b"{"):
            self.skip_pending()
            self.pending = bytearray(value)
        else:
            self.pending += b"\n" + value

    def skip_pending(self) -> None:
        if self.pending is not None:
            self.receiver.skipped(self.take_pending(), True)

    def take_pending(self) -> bytes:
        raw = b"" if self.pending is None else bytes(self.pending).strip()
        self.pending = None
        return raw

    def stray(self, line: bytes, trimmed: bytes) -> None:
        if self.body.held and self.body_is_line and line.startswith(b'{"'):
            self.receiver.check_for_failure(line)
            self.body.abandon()
        if self.body.is_open():
            self.body.feed(trimmed + b"\n")
        elif _BODY_START.match(trimmed):
            if not trimmed.startswith(b"{") or not self.receiver.frame(trimmed, True):
                self.body_is_line = trimmed.startswith(b'{"') and not trimmed.endswith((b"[", b":", b","))
                self.body.feed(trimmed + b"\n")
        elif _DATA_INSIDE.search(trimmed):
            self.check_last_frame(trimmed)
            self.receiver.broken("something else was written in front of a frame", trimmed)
        else:
            self.receiver.skipped(trimmed, False)

    def end_event(self) -> None:
        """Reads the data lines that were not whole on their own."""
        if self.pending is None and not self.failing:
            return
        raw = self.take_pending()
        if self.failing:
            self.receiver.failure(raw)
        elif not raw.startswith(b"{"):
            self.receiver.skipped(raw, True)
        elif not self.receiver.frame(raw, False):
            self.check_last_frame(raw)
            self.receiver.broken(_BROKEN, raw)
            # Where there are no blank lines, good frames have been joined to the broken one.
            for line in raw.split(b"\n")[1:]:
                if not self.receiver.ended:
                    self.receiver.frame(line, False)

    def check_last_frame(self, raw: bytes) -> None:
        """A proxy that loses its upstream in mid-line writes its own error after what it has passed on."""
        self.receiver.check_for_failure(_DATA_INSIDE.split(raw.rpartition(b"\n")[2])[-1])

    def finish(self, line: bytes) -> None:
        """The input has ended, with `line` unfinished."""
        field = line.strip()
        says_nothing = b"data".startswith(field) or b"event".startswith(field)
        is_whole = not field or self.body.is_open() or field.startswith((b":", b"data:", b"{", b"["))
        if not says_nothing:
            self.line(line)
        if not self.receiver.ended:
            self.body.close()
        if self.pending is not None and not self.failing and not self.receiver.ended:
            raw = self.take_pending()
            if not raw.startswith(b"{") or not self.receiver.frame(raw, False):
                self.check_last_frame(raw)
                raise TruncatedStreamError("the input ended inside a frame")
        if not self.receiver.ended:
            self.end_event()
            self.receiver.finish(not is_whole)
