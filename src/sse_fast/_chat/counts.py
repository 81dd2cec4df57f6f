"""Reads the numbers in a provider's usage report. One that is missing or of the wrong type is 0."""

from __future__ import annotations

from typing import Any

from sse_fast._chat.events import Usage

_TICKS_IN_A_DOLLAR = 10**10
_MOST = 1 << 63


def number(report: object, *path: str) -> int:
    value = _at(report, path)
    if type(value) is float and value.is_integer():
        return int(value)
    return value if type(value) is int else 0


def dollars(report: object) -> float:
    cost = _at(report, ("cost", "total_cost")) or _at(report, ("cost",))  # Perplexity; OpenRouter
    if type(cost) is float or (type(cost) is int and 0 < cost < _MOST):
        return cost
    return max(min(number(report, "cost_in_usd_ticks"), _MOST), 0) / _TICKS_IN_A_DOLLAR  # xAI


def _at(value: object, path: tuple[str, ...]) -> object:
    for name in path:
        if type(value) is not dict:
            return None
        value = value.get(name)
    return value


def usage_of(
    raw: dict[str, Any],
    prompt: int,
    completion: int,
    total: int = 0,
    cache_read: int = 0,
    cache_creation: int = 0,
    reasoning: int = 0,
) -> Usage:
    """Adds what the reported total shows to have been left out of the other two counts."""
    if reasoning and total == prompt + completion + reasoning:  # xAI
        completion += reasoning
    elif total == prompt + completion + cache_read + cache_creation:
        prompt += cache_read + cache_creation
    total = total or prompt + completion
    return Usage(prompt, completion, total, cache_read, cache_creation, reasoning, dollars(raw), raw)


def with_prompt_of(earlier: Usage, last: Usage) -> Usage:
    """The last report, which has no prompt count, with that of an earlier one."""
    return Usage(
        earlier.prompt_tokens,
        last.completion_tokens or earlier.completion_tokens,
        earlier.prompt_tokens + (last.completion_tokens or earlier.completion_tokens),
        earlier.cache_read_tokens,
        earlier.cache_creation_tokens,
        last.reasoning_tokens or earlier.reasoning_tokens,
        last.cost_usd or earlier.cost_usd,
        last.raw,
    )
