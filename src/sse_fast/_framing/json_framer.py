"""Frames that are JSON objects with nothing around them but white space, or the brackets and commas of an array."""

from __future__ import annotations

import re

from sse_fast._errors import TruncatedStreamError, too_large
from sse_fast._framing.receiver import Framer, Receiver
from sse_fast._framing.spans import cut

NOT_JSON = "the server sent something that is neither an event nor valid JSON"
_OBJECT_START = re.compile(rb'\{\s*("|\Z)')


class JSONFramer(Framer):
    """It only counts brackets. The receiver judges whether what they enclose is JSON."""

    def __init__(self, receiver: Receiver, limit: int) -> None:
        self.receiver = receiver
        self.limit = limit
        self.held = bytearray()  # The frame so far.
        self.in_array = False
        self.depth = 0
        self.in_string = False
        self.escaped = False

    def is_open(self) -> bool:
        return self.in_array or len(self.held) > 0

    def feed(self, data: bytes) -> None:
        at = 0
        while at < len(data) and not self.receiver.ended:
            start = at
            if not self.depth:
                byte = data[at]
                at += 1
                if byte in b"[]":
                    self.in_array = byte == ord("[")
                    continue
                if byte in b" \t\r\n,":
                    continue
                self.depth = 1  # What is no object is held too, so that the error can show it.
            at = self.frame_end(data, at)
            if len(self.held) + at - start > self.limit:
                raise too_large(self.limit)
            if self.depth:
                self.held += cut(data, start, at)
            else:
                self.deliver(self.take() + cut(data, start, at) if self.held else cut(data, start, at))

    def frame_end(self, data: bytes, at: int) -> int:
        """Follows the open frame to its end, or to that of the data."""
        size, depth, in_string = len(data), self.depth, self.in_string
        at += self.escaped
        while at < size and depth:
            byte = data[at]
            at += 1
            if byte == ord('"'):
                in_string = not in_string
            elif in_string:
                if byte == ord("\\"):
                    at += 1
            elif byte in b"{[":
                depth += 1
            elif byte in b"}]":
                depth -= 1
        self.depth, self.in_string, self.escaped = depth, in_string, at > size
        return min(at, size)

    def deliver(self, raw: bytes) -> None:
        if not self.receiver.frame(raw, True):
            self.receiver.broken(NOT_JSON, raw)

    def take(self) -> bytes:
        raw, self.held = bytes(self.held), bytearray()
        self.depth = 0
        self.in_string = self.escaped = False
        return raw

    def abandon(self) -> None:
        """What follows is no part of the open frame or array."""
        self.in_array = False
        if self.held:
            self.receiver.broken(NOT_JSON, self.take().rstrip())

    def close(self) -> None:
        """The input has ended."""
        if _OBJECT_START.match(self.held) or (self.in_array and not self.held):
            raise TruncatedStreamError("the input ended inside a JSON body")
        self.abandon()

    def finish(self) -> None:
        self.close()
        self.receiver.finish(False)
