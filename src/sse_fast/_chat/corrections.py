"""What makes a collected choice differ from the sum of its deltas."""

from dataclasses import replace
from hashlib import sha256
from typing import Any

from sse_fast._chat.response import Choice, ToolCall


def corrected(choice: Choice, corrections: dict[str, dict[int, tuple[int, str]]]) -> Choice:
    """Replaces spans of text. A span's new text stands where its first character stood among the other parts."""
    order = list(choice.order)
    changes: dict[str, Any] = {}
    for field in corrections.keys() & {"text", "reasoning", "refusal"}:
        old, pieces = getattr(choice, field), []
        spans = sorted(corrections[field].items(), reverse=True)
        at = run_end = 0
        for place, (name, count) in enumerate(order):
            if name == field:
                run_end += count
                run = []
                while spans and spans[-1][0] < run_end:
                    start, (end, text) = spans.pop()
                    run += [old[at:start], text]
                    at = max(at, end)
                run.append(old[at:run_end])
                at = max(at, run_end)
                pieces.append("".join(run))
                order[place] = name, len(pieces[-1])
        changes[field] = "".join(pieces)
    merged: list[tuple[str, int]] = []
    for name, count in order:
        if count:
            merged.append((name, count + merged.pop()[1] if merged and merged[-1][0] == name else count))
    return replace(choice, order=merged, **changes)


def with_own_ids(calls: list[ToolCall], response_id: str | None, choice: int) -> list[ToolCall]:
    """A result names its call by id, so a call that has none, or another's, gets one that follows from what it is."""
    seen: set[str | None] = {None}
    for number, call in enumerate(calls):
        if call.id in seen:
            digest = sha256(ascii((response_id, choice, number, call.name, call.arguments)).encode()).hexdigest()
            calls[number] = replace(call, id=f"call_{digest[:24]}")
        seen.add(call.id)
    return calls
