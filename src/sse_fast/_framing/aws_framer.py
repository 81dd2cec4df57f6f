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
from sse_fast._framing.spans import cut, enclosed, number_at, spells
from sse_fast._json.parser import parse_or_text

_PRELUDE_SIZE = 12
_CHECKSUM_SIZE = 4
_LARGEST_HEADERS = 128 << 10
# By a header's type: the size of its value, or -1 if two bytes in front of the value give it.
_VALUE_SIZES = (0, 0, 1, 2, 4, 8, -1, -1, 8, 16)


class AWSFramer(Framer):
    def __init__(self, receiver: Receiver, limit: int) -> None:
        self.receiver = receiver
        self.limit = limit
        self.held = bytearray()  # The start of a message,
        self.awaited = 0  # and how much of it there must be before it is looked at again.
        self.headers = b""  # The last event's, since the next mostly has the same,
        self.opening = b""  # and how its frame starts.
        self.is_envelope = False

    def feed(self, data: bytes) -> None:
        if self.held:
            self.held += data
            if len(self.held) < self.awaited:
                return
            data, self.held = bytes(self.held), bytearray()
        at = 0
        while at < len(data) and not self.receiver.ended:
            self.awaited = _PRELUDE_SIZE if len(data) - at < _PRELUDE_SIZE else self.size_at(data, at)
            if len(data) - at < self.awaited:
                self.held += data[at:]
                return
            self.read(data, at, at + self.awaited - _CHECKSUM_SIZE)
            at += self.awaited

    def has_checksum(self, data: bytes, start: int, end: int) -> bool:
        checksum = crc32(cut(data, start, end))
        return checksum == number_at(data, end, _CHECKSUM_SIZE)

    def size_at(self, data: bytes, at: int) -> int:
        end = at + _PRELUDE_SIZE
        if not self.has_checksum(data, at, end - _CHECKSUM_SIZE):
            raise not_a_stream("an AWS event-stream message has a wrong checksum on its length", data[at:end])
        size, headers_size = number_at(data, at, 4), number_at(data, at + 4, 4)
        if size < _PRELUDE_SIZE + headers_size + _CHECKSUM_SIZE:
            raise malformed("an AWS event-stream message has a length that is too small for it", data[at:end])
        if headers_size > _LARGEST_HEADERS:
            raise malformed("an AWS event-stream message has longer headers than the format allows", data[at:end])
        if size > self.limit:
            raise too_large(self.limit)
        return size

    def read(self, data: bytes, start: int, end: int) -> None:
        if not self.has_checksum(data, start, end):
            raise malformed("an AWS event-stream message has a wrong checksum", data[start:end])
        middle = start + _PRELUDE_SIZE + number_at(data, start + 4, 4)
        if not self.opening or not spells(data, start + _PRELUDE_SIZE, middle, self.headers):
            self.take_headers(cut(data, start + _PRELUDE_SIZE, middle), cut(data, middle, end))
        if self.is_envelope:
            self.open_envelope(cut(data, middle, end))
            return
        closing = b"}" if middle < end else b"{}}"
        if not self.receiver.frame(enclosed(self.opening, data, middle, end, closing), False):
            self.receiver.broken("an AWS event's payload is not valid JSON", data[middle:end])

    def take_headers(self, raw: bytes, payload: bytes) -> None:
        headers = self.read_headers(raw)
        if headers.get(b":message-type", b"event") != b"event":
            body = parse_or_text(payload or headers.get(b":error-message", b""))
            name = headers.get(b":exception-type") or headers.get(b":error-code", b"")
            report = body if type(body) is dict else {"message": body}
            self.receiver.failure(json.dumps({**report, "type": name.decode("utf-8", "replace")}).encode())
        name = headers.get(b":event-type", b"")
        self.headers, self.is_envelope = raw, name == b"chunk"
        if name.isalnum():
            self.opening = enclosed(b'{"', name, 0, len(name), b'":')
        else:
            self.opening = b"{%b:" % json.dumps(name.decode("utf-8", "replace")).encode()

    def read_headers(self, raw: bytes) -> dict[bytes, bytes]:
        headers = {}
        at = 0
        while at < len(raw):
            kind_at = at + 1 + raw[at]
            if kind_at >= len(raw) or raw[kind_at] >= len(_VALUE_SIZES):
                break
            start = kind_at + 1
            size = _VALUE_SIZES[raw[kind_at]]
            if size < 0:
                start += 2
                size = number_at(raw, start - 2, 2) if start <= len(raw) else 0
            if start + size > len(raw):
                break
            name = cut(raw, at + 1, kind_at)
            if name in headers:
                raise malformed("an AWS event-stream message has the same header twice", raw)
            headers[name] = cut(raw, start, start + size)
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
