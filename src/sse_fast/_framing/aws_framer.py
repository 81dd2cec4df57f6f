"""Frames in AWS's binary event-stream.

A message is its size, its headers' size, a CRC-32 of those two, the headers, the payload, and a CRC-32 of all before.
An event becomes the frame `{"<its type>": <its payload>}`, which is how AWS's SDKs show it. An event named `chunk` is
an envelope, and its frame is the one inside.
"""

from __future__ import annotations

import json
from binascii import a2b_base64
from zlib import crc32

from sse_fast._errors import TruncatedStreamError, malformed, not_a_stream, too_large
from sse_fast._framing.receiver import Framer, Receiver
from sse_fast._json.parser import parse_or_text

_PRELUDE_SIZE = 12
_CHECKSUM_SIZE = 4
# By a header's type: the size of its value, or None if two bytes in front of the value give it.
_VALUE_SIZES = (0, 0, 1, 2, 4, 8, None, None, 8, 16)


class AWSFramer(Framer):
    def __init__(self, receiver: Receiver, limit: int) -> None:
        self.receiver = receiver
        self.limit = limit
        self.held = bytearray()  # The start of a message,
        self.awaited = 0  # and how much of it there must be before it is looked at again.
        self.headers = b""  # The last event's, since the next mostly has the same,
        self.opening = b""  # and how its frame starts.

    def feed(self, data: bytes) -> None:
        if self.held:
            self.held += data
            if len(self.held) < self.awaited:
                return
            data, self.held = bytes(self.held), bytearray()
        at = 0
        while at < len(data) and not self.receiver.ended:
            self.awaited = _PRELUDE_SIZE
            if len(data) - at >= self.awaited:
                self.awaited = self.size_of(data[at : at + _PRELUDE_SIZE])
            if len(data) - at < self.awaited:
                self.held += data[at:]
                return
            self.read(data, at, at + self.awaited - _CHECKSUM_SIZE)
            at += self.awaited

    def number(self, data: bytes, at: int, size: int) -> int:
        value = 0
        for position in range(at, at + size):
            value = value << 8 | data[position]
        return value

    def size_of(self, prelude: bytes) -> int:
        if crc32(prelude[:8]) != self.number(prelude, 8, 4):
            raise not_a_stream("an AWS event-stream message has a wrong checksum on its length", prelude)
        size = self.number(prelude, 0, 4)
        if size < _PRELUDE_SIZE + self.number(prelude, 4, 4) + _CHECKSUM_SIZE:
            raise malformed("an AWS event-stream message has a length that is too small for it", prelude)
        if size > self.limit:
            raise too_large(self.limit)
        return size

    def read(self, data: bytes, start: int, end: int) -> None:
        if crc32(data[start:end]) != self.number(data, end, 4):
            raise malformed("an AWS event-stream message has a wrong checksum", data[start:end])
        middle = start + _PRELUDE_SIZE + self.number(data, start + 4, 4)
        headers, payload = data[start + _PRELUDE_SIZE : middle], data[middle:end]
        if headers != self.headers or not self.opening:
            self.opening = self.opening_for(headers, payload)
            self.headers = headers
        if self.opening == b'{"chunk":':
            self.open_envelope(payload)
        elif not self.receiver.frame(b"".join((self.opening, payload or b"{}", b"}")), False):
            self.receiver.broken("an AWS event's payload is not valid JSON", payload)

    def opening_for(self, raw: bytes, payload: bytes) -> bytes:
        headers = self.read_headers(raw)
        if headers.get(b":message-type", b"event") != b"event":
            body = parse_or_text(payload or headers.get(b":error-message", b""))
            name = headers.get(b":exception-type") or headers.get(b":error-code", b"")
            report = body if type(body) is dict else {"message": body}
            self.receiver.failure(json.dumps({**report, "type": name.decode("utf-8", "replace")}).encode())
        name = headers.get(b":event-type", b"")
        if not name.isalnum():
            return b"{%b:" % json.dumps(name.decode("utf-8", "replace")).encode()
        return b"".join((b'{"', name, b'":'))

    def read_headers(self, raw: bytes) -> dict[bytes, bytes]:
        headers = {}
        at = 0
        while at < len(raw):
            kind_at = at + 1 + raw[at]
            if kind_at >= len(raw) or raw[kind_at] >= len(_VALUE_SIZES):
                break
            start = kind_at + 1
            size = _VALUE_SIZES[raw[kind_at]]
            if size is None:
                start += 2
                size = self.number(raw, start - 2, 2) if start <= len(raw) else 0
            headers[raw[at + 1 : kind_at]] = raw[start : start + size]
            at = start + size
        if at != len(raw):
            raise malformed("an AWS event-stream message has a header that cannot be read", raw)
        return headers

    def open_envelope(self, payload: bytes) -> None:
        try:
            inner = a2b_base64(parse_or_text(payload)["bytes"], strict_mode=True).strip()
        except (KeyError, TypeError, ValueError):
            self.receiver.broken("an AWS chunk holds no base64 bytes", payload)
            return
        if inner == b"[DONE]":
            self.receiver.end_marker()
        elif inner and not self.receiver.frame(inner, False):
            self.receiver.broken("an AWS chunk holds a frame that is not valid JSON", inner)

    def finish(self) -> None:
        if self.held:
            raise TruncatedStreamError("the input ended inside an AWS event-stream message")
        self.receiver.finish(False)
