"""The objects of a Responses answer, as streams and unstreamed bodies both have them."""

from __future__ import annotations

from typing import Any

from sse_fast._chat.writing.terms import ending_of, has_counts, merged

_INCOMPLETE_REASONS = {"length": "max_output_tokens", "content_filter": "content_filter"}


def part_of(kind: str, text: object) -> dict[str, Any]:
    if kind == "output_text":
        return {"type": kind, "text": text, "annotations": [], "logprobs": []}
    return {"type": kind, "refusal" if kind == "refusal" else "text": text}


def item_of(kind: str, id: object, parts: list[Any], status: str) -> dict[str, Any]:
    """A `message` or `reasoning` item. Reasoning has no status, which the API refuses when the item is sent back."""
    if kind == "reasoning":
        return {"id": id, "type": kind, "summary": parts}
    return {"id": id, "type": kind, "status": status, "role": "assistant", "content": parts}


def call_item(id: object, call_id: object, name: object, arguments: object, status: str) -> dict[str, Any]:
    return {
        "id": id,
        "type": "function_call",
        "status": status,
        "call_id": call_id,
        "name": name or "",
        "arguments": arguments,
    }


def served(item: dict[str, Any]) -> dict[str, Any]:
    """Marks a call that the server ran. xAI shows that only by the request's `tools`, which we cannot repeat."""
    return {**item, "execution": "server"}


def annotation_of(citation: dict[str, Any], start: int, size: int) -> dict[str, Any]:
    """A web citation, for the part that has `size` characters of the whole text from `start` on."""
    span = {name: min(max(citation[name] - start, 0), size) for name in ("start_index", "end_index")}
    return {"type": "url_citation", **citation, **span}


def response_of(
    id: Any, created: Any, model: Any, status: Any, details: Any, output: Any, usage: Any
) -> dict[str, Any]:
    """The SDK requires three members that repeat the request, which we do not see. They have their defaults."""
    return {
        "id": id,
        "object": "response",
        "created_at": created,
        "model": model,
        "status": status,
        "error": None,
        "incomplete_details": details,
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": usage,
    }


def usage_of(usage: Any, native: bool) -> dict[str, Any] | None:
    if not has_counts(usage):
        return None
    prompt, completion = usage.prompt_tokens, usage.completion_tokens
    details = {"cached_tokens": usage.cache_read_tokens, "cache_write_tokens": usage.cache_creation_tokens}
    counts = {
        "input_tokens": prompt,
        "input_tokens_details": details,
        "output_tokens": completion,
        "output_tokens_details": {"reasoning_tokens": usage.reasoning_tokens},
        "total_tokens": usage.total_tokens or prompt + completion,
    }
    return merged(usage.raw, counts) if native else counts


def outcome_of(answer: Any, native: bool, spoiled: bool) -> tuple[str, Any]:
    """The `status` and `incomplete_details` of a `Done` or a response. It is `spoiled` if a call must not run."""
    reason = _INCOMPLETE_REASONS.get(ending_of(answer.finish_reason, False))
    if native and answer.raw_finish_reason is not None:
        if answer.raw_finish_reason == "completed":
            return "completed", None
        reason = answer.raw_finish_reason
    if reason is None and not spoiled:
        return "completed", None
    return "incomplete", None if reason is None or reason == "incomplete" else {"reason": reason}


def key_of(item: dict[str, Any]) -> tuple[str, str]:
    return item["type"], str(item.get("id"))


def earlier_key(item: dict[str, Any]) -> tuple[str, str] | None:
    """The key of the item that this one would be a new version of."""
    if "replaces" in item:
        return item["type"], str(item["replaces"])
    return None if item.get("id") is None else key_of(item)
