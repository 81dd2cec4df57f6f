"""A whole response as an unstreamed Anthropic message."""

import json
from dataclasses import replace
from typing import Any

from sse_fast._chat.dialects.anthropic.writing import ENDING_KINDS, FREE_INPUT, message_of, stop_of, usage_of
from sse_fast._chat.events import ExtraDelta, ReasoningDelta, TextDelta, ToolCallDelta
from sse_fast._chat.response import ChatResponse, Choice, ToolCall
from sse_fast._chat.writing.extras import runs_of
from sse_fast._chat.writing.terms import new_id, unique_id, was_cut


def to_body(response: ChatResponse) -> dict[str, Any]:
    native = response.dialect == "anthropic"
    inputs = [_input_of(call) for call in response.tool_calls]
    blocks = _own_blocks(response, inputs) if native else _foreign_blocks(response.choices[0], inputs)
    taken: set[str] = set()
    for block in blocks:
        if block["type"] == "tool_use":
            block["id"] = unique_id(block["id"], taken, "toolu_")
    body = message_of(response.id or new_id("msg_"), response.model or "unknown", usage_of(response.usage, native))
    body["content"] = blocks
    calls = zip(response.tool_calls, inputs, strict=True)
    spoiled = any(was_cut(call) if call.incomplete else value is None for call, value in calls)
    body.update(stop_of(response, native, bool(taken), spoiled, response.refusal))
    if native:
        body.update((extra.kind, extra.value) for extra in response.extras if extra.kind in ENDING_KINDS)
    return body


def _input_of(call: ToolCall) -> dict[str, Any] | None:
    """None for a call that must not run. As the provider does, the body leaves it out."""
    if not call.incomplete and call.arguments.lstrip()[:1] not in ("", "{"):
        return {FREE_INPUT: call.arguments}
    try:
        return dict(call.json())
    except ValueError:
        return None


def _own_blocks(response: ChatResponse, inputs: list[dict[str, Any] | None]) -> list[dict[str, Any]]:
    """The turn, which leaves out an incomplete call that has no arguments."""
    calls = [
        replace(call, arguments="" if value is None else json.dumps(value), incomplete=value is None)
        for call, value in zip(response.tool_calls, inputs, strict=True)
    ]
    turn = replace(response, choices=[replace(response.choices[0], tool_calls=calls)]).to_messages()
    return list(turn[0]["content"]) if turn else []


def _foreign_blocks(choice: Choice, inputs: list[dict[str, Any] | None]) -> list[dict[str, Any]]:
    blocks: list[dict[str, Any]] = []
    for part in runs_of(choice):
        if type(part) is TextDelta:
            blocks.append({"type": "text", "text": part.text})
        elif type(part) is ReasoningDelta:
            blocks.append({"type": "thinking", "thinking": part.text, "signature": ""})
        elif type(part) is ExtraDelta:
            if not blocks or blocks[-1].get("signature") != "":
                blocks.append({"type": "thinking", "thinking": ""})
            blocks[-1]["signature"] = part.value
        elif type(part) is ToolCallDelta and inputs[part.index] is not None:
            blocks.append({"type": "tool_use", "id": part.id, "name": part.name or "", "input": inputs[part.index]})
    return blocks
