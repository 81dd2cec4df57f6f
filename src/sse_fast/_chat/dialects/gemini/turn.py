"""A choice as the model's content in the next request."""

from typing import Any

from sse_fast._chat.events import ExtraDelta, ReasoningDelta, TextDelta, ToolCallDelta
from sse_fast._chat.response import Choice


def to_messages(choice: Choice, reasoning_field: str | None) -> list[dict[str, Any]]:
    parts: list[dict[str, Any]] = []
    calls = {}
    for part in choice.parts():
        if type(part) is TextDelta:
            parts.append({"text": part.text})
        elif type(part) is ReasoningDelta:
            parts.append({"text": part.text, "thought": True})
        elif type(part) is ToolCallDelta:
            call = choice.tool_calls[part.index]
            if call.incomplete and (choice.finish_reason == "content_filter" or not call.arguments.strip()):
                continue
            function = {"name": part.name, "args": call.json()}
            calls[part.index] = {"functionCall": {**function, "id": part.id} if part.id else function}
            parts.append(calls[part.index])
        elif (
            type(part) is not ExtraDelta
            or part.kind not in ("part", "tool_call", "text")
            or type(part.value) is not dict
        ):
            continue
        elif part.kind == "part":
            parts.append(dict(part.value))
        elif part.kind == "tool_call":
            others = dict(part.value)
            calls.get(others.pop("index", None), {}).update(others)
        elif parts and type(parts[-1].get("text")) is str:
            others = dict(part.value)
            run = parts.pop()
            cut = max(len(run["text"]) - others.pop("length", 0), 0)
            if cut:
                parts.append({**run, "text": run["text"][:cut]})
            parts.append({**run, "text": run["text"][cut:], **others})
    return [{"role": "model", "parts": parts}] if parts else []
