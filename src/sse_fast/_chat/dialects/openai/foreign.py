"""The places that OpenAI-style clients have for the signatures and citations of other dialects."""

from typing import Any

from sse_fast._chat.events import ExtraDelta
from sse_fast._chat.writing.extras import is_signature

SEALED_KINDS = frozenset(("signature", "redacted_thinking", "reasoning"))


def detail_of(extra: ExtraDelta) -> dict[str, Any] | None:
    """A signature or encrypted reasoning, as one of OpenRouter's `reasoning_details`."""
    value = extra.value
    if is_signature(extra):
        return {"type": "reasoning.text", "signature": value}
    if extra.kind == "redacted_thinking" and isinstance(value, dict):
        return {"type": "reasoning.encrypted", "data": value.get("data")}
    if extra.kind == "reasoning" and isinstance(value, dict) and value.get("encrypted_content"):
        return {"type": "reasoning.encrypted", "id": value.get("id"), "data": value["encrypted_content"]}
    return None


def call_members_of(extra: ExtraDelta) -> dict[str, Any] | None:
    """Gemini's thought signature on a call, where Google's own OpenAI-style endpoint puts it."""
    if extra.kind == "tool_call" and isinstance(extra.value, dict) and "thoughtSignature" in extra.value:
        return {"extra_content": {"google": {"thought_signature": extra.value["thoughtSignature"]}}}
    return None


def annotations_of(citations: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{"type": "url_citation", "url_citation": citation} for citation in citations]
