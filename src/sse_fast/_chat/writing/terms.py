"""Finish reasons, ids and counts, as streams and unstreamed bodies both need them."""

from __future__ import annotations

import os
from typing import Any

from sse_fast._chat.reasons import Meaning, meaning_of
from sse_fast._json.parser import parse_or_text

# With these reasons, Anthropic and Responses say that the answer stopped before its end, though no token limit was met.
_CUT_SHORT = frozenset(
    (
        "incomplete",
        "max_messages",
        "reasoning_deadline_exceeded",
        "schema_enforcement_failed",
        "server_timeout",
        "steered",
    )
)


def ending_of(reason: object, has_calls: bool) -> str:
    """The nearest of `stop`, `length`, `tool_calls` and `content_filter`."""
    if reason == "length" or reason in _CUT_SHORT:
        return "length"
    if isinstance(reason, str) and reason not in ("stop", "tool_calls") and meaning_of(reason) is Meaning.VOID:
        return "content_filter"
    return "tool_calls" if has_calls else "stop"


def new_id(prefix: str) -> str:
    return prefix + os.urandom(12).hex()


def unique_id(sent: object, taken: set[str], prefix: str) -> str:
    """The id that a call was sent with or, if it has none or that is taken, a new one. It is added to `taken`."""
    id: str = sent if isinstance(sent, str) and sent and sent not in taken else new_id(prefix)
    taken.add(id)
    return id


def has_counts(usage: Any) -> bool:
    return bool(usage.prompt_tokens or usage.completion_tokens or usage.raw is not None)


def merged(sent: Any, counts: dict[str, Any]) -> dict[str, Any]:
    """`counts`, with the other members of the usage object that the provider sent."""
    if not isinstance(sent, dict):
        return counts
    usage = dict(sent)
    for name, count in counts.items():
        usage[name] = merged(sent.get(name), count) if isinstance(count, dict) else count
    return usage


def was_cut(call: Any) -> bool:
    """Whether a `ToolCall` is incomplete because its arguments stop short. Otherwise it was only withdrawn."""
    return bool(call.incomplete) and not isinstance(parse_or_text(call.arguments.encode()), dict)
