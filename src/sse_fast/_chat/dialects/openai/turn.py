"""A choice as the assistant message of the next request."""

from typing import Any

from sse_fast._chat.events import ExtraDelta, ReasoningDelta
from sse_fast._chat.response import Choice

# What Gemini, Copilot and xAI want back as it came.
_OPAQUE = ("extra_content", "reasoning_opaque", "reasoning_encrypted")


def to_messages(choice: Choice, reasoning_field: str | None) -> list[dict[str, Any]]:
    message: dict[str, Any] = {"role": "assistant", "content": choice.text}
    if choice.refusal:
        message["refusal"] = choice.refusal
    if reasoning_field in ("content", "content.summary"):
        if choice.reasoning:
            text = [{"type": "text", "text": choice.text}] if choice.text else []
            message["content"] = [_thought(choice, reasoning_field), *text]
    elif reasoning_field and (choice.reasoning or choice.tool_calls):
        message[reasoning_field] = choice.reasoning  # DeepSeek refuses a tool loop without it.
    if details := _merged_details(choice):
        message["reasoning_details"] = details
    if blocks := _merged_thinking_blocks(choice):
        message["thinking_blocks"] = blocks
    others: dict[int, dict[str, Any]] = {}
    for extra in choice.extras:
        if extra.kind in _OPAQUE:
            message[extra.kind] = extra.value
        elif extra.kind == "audio" and type(extra.value) is dict and extra.value.get("id"):
            message["audio"] = {"id": extra.value["id"]}
        elif extra.kind == "tool_call" and type(extra.value) is dict and type(extra.value.get("index")) is int:
            others.setdefault(extra.value["index"], {}).update(extra.value)
    for number, call in enumerate(choice.tool_calls):
        entry = {"id": call.id, "type": "function", **others.get(number, {})}
        entry.pop("index", None)
        if entry["type"] == "custom":
            entry["custom"] = {"name": call.name, "input": call.arguments}
        else:
            entry["function"] = {"name": call.name, "arguments": call.arguments or "{}"}
        message.setdefault("tool_calls", []).append(entry)
    if not message["content"] and len(message.keys() & {"tool_calls", "refusal", "audio"}):
        message["content"] = None
    return [message]


def _thought(choice: Choice, field: str) -> dict[str, Any]:
    signatures = [extra.value for extra in choice.extras if extra.kind == "signature"]
    signed = {"signature": signatures[-1]} if signatures else {}
    if field == "content":  # Mistral
        return {"type": "thinking", "thinking": [{"type": "text", "text": choice.reasoning}], **signed}
    return {"type": "reasoning", "summary": [{"type": "summary_text", "text": choice.reasoning, **signed}]}


def _merged_thinking_blocks(choice: Choice) -> list[dict[str, Any]]:
    """LiteLLM sends Anthropic's thinking in pieces. A signature closes a block, and may repeat all of its text."""
    blocks: list[dict[str, Any]] = []
    texts: list[str] = []
    pieces = (extra.value for extra in choice.extras if extra.kind == "thinking_blocks" and type(extra.value) is list)
    for piece in (piece for each in pieces for piece in each if type(piece) is dict):
        text = piece["thinking"] if type(piece.get("thinking")) is str else ""
        if piece.get("type") != "thinking":
            blocks.append(piece)
        elif not piece.get("signature"):
            texts.append(text)
        else:
            before, texts = "".join(texts), []
            blocks.append({**piece, "thinking": text if text == before else before + text})
    return [*blocks, {"type": "thinking", "thinking": "".join(texts), "signature": ""}] if any(texts) else blocks


def _merged_details(choice: Choice) -> list[dict[str, Any]]:
    """Joins neighbouring pieces of one detail. A signature closes a detail, and encrypted ones never join."""
    merged: list[tuple[dict[str, Any], dict[str, list[str]]]] = []
    owner = None
    for part in choice.parts():
        if type(part) is ReasoningDelta and owner is not None:
            owner.append(part.text)
        if type(part) is not ExtraDelta or part.kind != "reasoning_details" or type(part.value) is not dict:
            continue
        piece = part.value
        detail, texts = merged[-1] if merged else ({}, {})
        if (
            not merged
            or "data" in piece
            or detail.get("signature")
            or any(piece.get(key) != detail.get(key) for key in ("type", "index"))
            or (piece.get("id") and detail.get("id") and piece["id"] != detail["id"])
        ):
            detail, texts = {}, {}
            merged.append((detail, texts))
        owner = None
        for key, value in piece.items():
            if key in ("text", "summary") and type(value) is str:
                texts.setdefault(key, []).append(value)
                if not value and owner is None:
                    owner = texts[key]
            elif value or key not in detail:
                detail[key] = value
    return [{**detail, **{key: "".join(pieces) for key, pieces in texts.items()}} for detail, texts in merged]
