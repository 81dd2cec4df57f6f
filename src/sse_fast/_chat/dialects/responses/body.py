"""A whole response as an unstreamed Responses answer."""

from collections import deque
from time import time
from typing import Any

from sse_fast._chat.dialects.responses.shapes import (
    annotation_of,
    call_item,
    item_of,
    outcome_of,
    part_of,
    response_of,
    served,
    usage_of,
)
from sse_fast._chat.events import ReasoningDelta, RefusalDelta, TextDelta, ToolCallDelta
from sse_fast._chat.response import ChatResponse, Choice
from sse_fast._chat.writing.extras import citations_in, runs_of
from sse_fast._chat.writing.terms import new_id, unique_id


def to_body(response: ChatResponse) -> dict[str, Any]:
    native = response.dialect == "responses"
    status, details = outcome_of(response, native, any(call.incomplete for call in response.tool_calls))
    output = _own_items(response) if native else _foreign_items(response.choices[0], status)
    id, model = response.id or new_id("resp_"), response.model or "unknown"
    body = response_of(id, int(time()), model, status, details, output, usage_of(response.usage, native))
    if native:
        body.update((extra.kind, extra.value) for extra in response.extras if extra.kind == "moderation")
    return body


def _own_items(response: ChatResponse) -> list[dict[str, Any]]:
    items = response.to_messages()
    if response.reasoning and not any(item.get("type") == "reasoning" for item in items):
        items.insert(0, item_of("reasoning", new_id("rs_"), [part_of("summary_text", response.reasoning)], ""))
    cut = {call.id for call in response.tool_calls if call.incomplete}
    ours = {str(call.id) for call in response.tool_calls}
    taken: set[str] = set()
    for item in items:
        if item.get("type") == "message" and "id" not in item:  # The server never finished it.
            item.update(id=new_id("msg_"), status=item.get("status", "completed"))
        if isinstance(item.get("call_id"), str | None) and item.get("call_id", "") in cut:
            item["status"] = "incomplete"
        if item.get("type") == "custom_tool_call" and str(item.get("call_id")) not in ours:
            item.update(served(item))
        if item.get("type") == "function_call":
            item["call_id"] = unique_id(item.get("call_id"), taken, "call_")
    return items


def _foreign_items(choice: Choice, status: str) -> list[dict[str, Any]]:
    items = []
    taken: set[str] = set()
    citations = deque(sorted(citations_in(choice), key=lambda citation: citation["end_index"]))
    said = 0
    for part in runs_of(choice):
        if type(part) is ReasoningDelta:
            items.append(item_of("reasoning", new_id("rs_"), [part_of("summary_text", part.text)], ""))
        elif type(part) is RefusalDelta:
            items.append(item_of("message", new_id("msg_"), [part_of("refusal", part.text)], "completed"))
        elif type(part) is TextDelta:
            text, start = part_of("output_text", part.text), said
            said += len(part.text)
            while citations and (citations[0]["end_index"] <= said or said == len(choice.text)):
                text["annotations"].append(annotation_of(citations.popleft(), start, len(part.text)))
            items.append(item_of("message", new_id("msg_"), [text], "completed"))
        elif type(part) is ToolCallDelta:
            cut = choice.tool_calls[part.index].incomplete
            call_id, arguments = unique_id(part.id, taken, "call_"), part.arguments or ("" if cut else "{}")
            items.append(call_item(new_id("fc_"), call_id, part.name, arguments, "incomplete" if cut else "completed"))
    if items and items[-1]["type"] == "message":
        items[-1]["status"] = status
    return items
