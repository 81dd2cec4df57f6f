"""A choice as the assistant message of the next `/api/chat` request."""

from typing import Any

from sse_fast._chat.response import Choice
from sse_fast._chat.turns import goes_back


def to_messages(choice: Choice, reasoning_field: str | None) -> list[dict[str, Any]]:
    calls = [
        {**({"id": call.id} if call.id else {}), "function": {"name": call.name, "arguments": call.json()}}
        for call in choice.tool_calls
        if goes_back(choice, call)
    ]
    lists = [extra.value for extra in choice.extras if extra.kind == "images" and type(extra.value) is list]
    images = [image for each in lists for image in each]
    members = {"thinking": choice.reasoning, "images": images, "tool_calls": calls}
    return [{"role": "assistant", "content": choice.text, **{name: value for name, value in members.items() if value}}]
