"""Content blocks other than text and calls. Their binary members are base64 in JSON, and bytes in boto3."""

from base64 import b64decode, b64encode
from contextlib import suppress
from typing import Any

from sse_fast._json.parser import parse_or_text

_BLOBS = ("bytes", "redactedContent")
_DOCUMENTS = ("input", "json")  # Any JSON at all, whose names mean nothing to Bedrock.


def assembled(kind: str, start: dict[str, Any], deltas: list[Any], input: str) -> dict[str, Any]:
    """The block that a start, its deltas and the text of its input make."""
    if kind == "toolUse":
        return {kind: {**start, "input": parse_or_text(input.encode()) if input else start.get("input", {})}}
    if kind == "toolResult" and (deltas or "content" not in start):
        content = [item for delta in deltas for item in (delta if type(delta) is list else [delta])]
        return {kind: {**start, "content": content}}
    return {kind: _merged("", [start, *deltas])}


def _merged(name: str, values: list[Any]) -> Any:
    """Objects merge, and the pieces of a blob join. Of anything else, the last counts."""
    if len(values) == 1:
        return values[0]
    if all(type(value) is dict for value in values):
        members: dict[str, list[Any]] = {}
        for value in values:
            for key, member in value.items():
                members.setdefault(key, []).append(member)
        return {key: _merged(key, each) for key, each in members.items()}
    if name in _BLOBS:
        with suppress(TypeError, ValueError):
            return b64encode(b"".join(map(b64decode, values))).decode()
    return values[-1]


def with_bytes(value: Any, name: str = "") -> Any:
    """A block as boto3 takes it, which would encode a string once more."""
    if type(value) is dict and name not in _DOCUMENTS:
        return {key: with_bytes(member, key) for key, member in value.items()}
    if type(value) is list and name not in _DOCUMENTS:
        return [with_bytes(item) for item in value]
    if type(value) is str and name in _BLOBS:
        with suppress(ValueError):
            return b64decode(value)
    return value
