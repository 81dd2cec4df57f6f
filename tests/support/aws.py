"""Builders of AWS event-stream messages. A payload is bytes, or a value to send as JSON."""

import base64
import json
import struct
import zlib


def header(name, value):
    return struct.pack(f">B{len(name)}sBH{len(value)}s", len(name), name.encode(), 7, len(value), value.encode())


def sealed(lengths, rest=b""):
    """A message with both checksums right, whatever its lengths say."""
    whole = lengths + struct.pack(">I", zlib.crc32(lengths)) + rest
    return whole + struct.pack(">I", zlib.crc32(whole))


def as_bytes(payload):
    return payload if isinstance(payload, bytes) else json.dumps(payload).encode()


def message(headers, payload):
    rest = headers + as_bytes(payload)
    return sealed(struct.pack(">II", 16 + len(rest), len(headers)), rest)


def event(name, payload, kind="event"):
    return message(header(":message-type", kind) + header(f":{kind}-type", name), payload)


def events(*frames):
    """Each frame is `{name: payload}`, as boto3 shows an event."""
    return b"".join(event(name, payload) for frame in frames for name, payload in frame.items())


def chunk(frame):
    """A frame in the envelope of InvokeModelWithResponseStream."""
    return event("chunk", {"bytes": base64.b64encode(as_bytes(frame)).decode()})
