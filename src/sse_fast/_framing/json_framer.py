"""Frames that are JSON objects with nothing around them but white space, or the brackets and commas of an array."""

from __future__ import annotations

import re

from sse_fast._errors import TruncatedStreamError, too_large
from sse_fast._framing.receiver import Framer, Receiver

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
        start = 0
        for end, byte in enumerate(data, 1):
            if self.escaped:
                self.escaped = False
            elif self.in_string:
                self.in_string = byte != ord('"')
                self.escaped = byte == ord("\\")
            elif self.depth:
                if byte == ord('"'):
                    self.in_string = True
                elif byte in b"{[":
                    self.depth += 1
                elif byte in b"}]":
                    self.depth -= 1
                    if not self.depth:
                        self.hold(data[start:end])
                        self.deliver()
                        if self.receiver.ended:
                            return
            elif byte == ord("{"):
                self.depth, start = 1, end - 1
            elif byte in b"[]":
                self.in_array = byte == ord("[")
            elif byte not in b" \t\r\n,":
                # This starts something else, which is held so that the error can show it.
                self.depth, start = 1, end - 1
        if self.depth:
            self.hold(data[start:])

    def hold(self, data: bytes) -> None:
        if len(self.held) + len(data) > self.limit:
            raise too_large(self.limit)
        self.held += data

    def deliver(self) -> None:
        raw = self.take()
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
