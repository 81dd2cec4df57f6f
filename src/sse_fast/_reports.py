"""Reads a provider's report of a failure, whatever its members are called.

A member's role is the last word of its name: `status_msg` and `errorMessage` are messages, and `error_code` is a code.
Where several have one role, the one nearest to the top of the report wins.
"""

from __future__ import annotations

import math
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

# The last words of the names that have each role, best first.
_MESSAGES = ("error", "message", "msg", "detail", "details", "description", "errors")
_LABELS = ("code", "status", "type", "reason")
_MAX_OBJECTS = 32
_MAX_MEMBERS = 64
_LONGEST_LABEL = 200

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_SPENT = re.compile(r"\b((insufficient|current) quota|(spend|usage) limit|billing|payment|credits?|balance|budget)\b")
_BUSY = re.compile(r"overload|rate ?limit|throttl|too many requests|slow down|capacity|resource exhausted|not ready")
_BROKEN = re.compile(
    r"unavailable|time ?out|timed out|deadline|internal|bad gateway|system resource|^aborted$"
    r"|\b(api|server|network|connection|stream) error"
)


def words(name: str) -> str:
    """`rate_limit_error`, `RATE_LIMIT_ERROR` and `rateLimitError` are all "rate limit error"."""
    return " ".join(_WORD.findall(name[:_LONGEST_LABEL])).lower()


def _objects_in(value: Any) -> list[dict[Any, Any]]:
    """`value` and the objects inside it, nearest first. Of a large frame, only the first few count."""
    objects: list[dict[Any, Any]] = []
    values = [value]
    for member in values:
        elements = member[:_MAX_MEMBERS] if isinstance(member, list) else [member]
        for element in elements:
            if isinstance(element, dict) and len(objects) < _MAX_OBJECTS:
                objects.append(element)
                values += islice(element.values(), _MAX_MEMBERS)
    return objects


class Report:
    """The members of a body, which is parsed JSON or text."""

    def __init__(self, body: Any) -> None:
        top = body[0] if isinstance(body, list) and body else body  # Gemini wraps it in an array.
        objects = _objects_in(top if isinstance(top, dict) else {"message": top})
        inner = next((found["error"] for found in objects if isinstance(found.get("error"), dict)), None)
        if inner is not None:  # What is around an `error` object describes the frame, and so comes last.
            objects = _objects_in(inner) + objects
        self._objects = [
            [(words(str(name)), value) for name, value in islice(found.items(), _MAX_MEMBERS)] for found in objects
        ]

    def _values(self, *endings: str) -> Iterator[Any]:
        for members in self._objects:
            for ending in endings:
                yield from (value for name, value in members if name == ending)
                yield from (value for name, value in members if name.endswith(f" {ending}"))

    def message(self) -> str | None:
        texts = (value[0] if isinstance(value, list) and value else value for value in self._values(*_MESSAGES))
        return next((text for text in texts if text and isinstance(text, str)), None)

    def numbers(self) -> list[int]:
        """The numeric codes other than 0, with HTTP's error statuses first."""
        numbers = filter(None, map(_number, self._values(*_LABELS)))
        return sorted(numbers, key=lambda number: not 400 <= number < 600)

    def codes(self) -> list[str]:
        labels = (label for label in self._values(*_LABELS) if isinstance(label, str) and _number(label) is None)
        # A frame's own type, such as `error` or `response.failed`, and a protobuf type's URL say nothing of the cause.
        return [label for label in labels if label not in ("", "error", "response.failed") and "/" not in label]

    def retryable(self) -> bool | None:
        return next((value for value in self._values("retryable") if isinstance(value, bool)), None)

    def retry_after(self) -> float | None:
        delays = (_seconds(value) for value in self._values("retry after", "retry after seconds", "retry delay"))
        return next((delay for delay in delays if delay is not None), None)

    def request_id(self) -> str | None:
        return next((value for value in self._values("request id") if value and isinstance(value, str)), None)


def _number(label: object) -> int | None:
    if isinstance(label, str) and len(label) == 3 and label.isdecimal():  # Azure quotes its statuses.
        return int(label)
    return label if type(label) is int else None


def _seconds(value: object) -> float | None:
    with suppress(ValueError):
        seconds = float(str(value).removesuffix("s"))  # Gemini writes "34s".
        if 0 <= seconds < math.inf:
            return seconds
    return None


def may_pass(status: int, codes: list[str]) -> bool:
    """Whether a failure with this status (or 0) and these codes may pass by itself."""
    said = [words(code) for code in codes]
    if any(map(_SPENT.search, said)):  # Providers send these as rate limits.
        return False
    if status in (408, 409, 429) or 500 <= status < 600 or any(map(_BUSY.search, said)):
        return True
    # These statuses blame the request, whatever it was that timed out or was unavailable.
    return not 400 <= status <= 422 and any(map(_BROKEN.search, said))


def delay_in(headers: dict[str, str]) -> float | None:
    """The seconds that `retry-after-ms` or either form of `retry-after` asks for."""
    from email.utils import mktime_tz, parsedate_tz  # It is slow to import, and seldom needed.

    if (milliseconds := _seconds(headers.get("retry-after-ms"))) is not None:
        return milliseconds / 1000
    value = headers.get("retry-after", "")
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(value):
            return max(mktime_tz(date) - time.time(), 0.0)
    return _seconds(value)


def request_id_in(headers: dict[str, str]) -> str | None:
    """Proxies add ids of their own under longer names, so the shortest name is taken."""
    names = [name for name in headers if name.endswith(("request-id", "requestid"))]
    return headers[min(names, key=len)] if names else None
