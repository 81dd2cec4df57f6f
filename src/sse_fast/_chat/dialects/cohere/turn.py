"""A choice as the assistant message of the next request."""

from typing import Any

from sse_fast._chat.events import ExtraDelta, ReasoningDelta, TextDelta
from sse_fast._chat.response import Choice, ToolCall
from sse_fast._chat.turns import goes_back, with_runs_joined


def to_messages(choice: Choice, reasoning_field: str | None) -> list[dict[str, Any]]:
    content, plan = [], []
    parts = (part for part in choice.parts() if type(part) is not ExtraDelta or part.kind == "reasoning_field")
    for part in with_runs_joined(parts):
        if type(part) is ExtraDelta:
            reasoning_field = part.value
        elif type(part) is TextDelta:
            content.append({"type": "text", "text": part.text})
        elif type(part) is ReasoningDelta and reasoning_field == "tool_plan":
            plan.append(part.text)
        elif type(part) is ReasoningDelta:
            content.append({"type": "thinking", "thinking": part.text})
    members = {
        "content": content,
        "tool_plan": "".join(plan),
        "tool_calls": [_entry(call) for call in choice.tool_calls if goes_back(choice, call)],
        "citations": [extra.value for extra in choice.extras if extra.kind == "citation"],
    }
    filled = {name: value for name, value in members.items() if value}
    return [{"role": "assistant", **filled}] if filled else []


def _entry(call: ToolCall) -> dict[str, Any]:
    # Cohere writes nothing or `null` for a tool without parameters, and takes back only an object.
    arguments = call.arguments if call.json() else "{}"
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": arguments}}
