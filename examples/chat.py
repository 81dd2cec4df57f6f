"""A terminal chat with a tool loop, for any server that speaks OpenAI chat completions.

pip install httpx
OPENAI_API_KEY=... python examples/chat.py MODEL [BASE_URL]
"""

import json
import os
import sys
from collections.abc import Callable
from typing import Any

import httpx

from sse_fast import ChatAccumulator, ChatResponse, RefusalDelta, StreamError, TextDelta, ToolCall, iter_chat

MOST_TOOL_ROUNDS = 8


def add(a: float, b: float) -> float:
    return a + b


FUNCTIONS: dict[str | None, Callable[..., object]] = {"add": add}
NUMBERS = {"type": "object", "properties": {"a": {"type": "number"}, "b": {"type": "number"}}, "required": ["a", "b"]}
TOOLS = [{"type": "function", "function": {"name": "add", "description": "Adds two numbers", "parameters": NUMBERS}}]


def show(text: str) -> None:
    """Prints the model's text, less the control characters with which it could drive the terminal."""
    print("".join(letter for letter in text if letter.isprintable() or letter in "\n\t"), end="", flush=True)


def ask(client: httpx.Client, model: str, messages: list[dict[str, Any]]) -> ChatResponse:
    request = {"model": model, "messages": messages, "tools": TOOLS, "stream": True}
    accumulator = ChatAccumulator()
    with client.stream("POST", "chat/completions", json=request) as response:
        for event in iter_chat(response):
            accumulator.add(event)
            match event:
                case TextDelta(text) | RefusalDelta(text):
                    show(text)
    return accumulator.response


def run(call: ToolCall) -> str:
    try:
        return json.dumps(FUNCTIONS[call.name](**call.json()))
    except (KeyError, TypeError, ValueError) as error:  # The model can often mend its own call.
        return f"error: {error!r}"


def turn(client: httpx.Client, model: str, messages: list[dict[str, Any]]) -> None:
    for _ in range(MOST_TOOL_ROUNDS):
        response = ask(client, model, messages)
        messages += response.to_messages()
        for call in response.tool_calls:
            show(f"[{call.name} {call.arguments}]\n")
            messages.append({"role": "tool", "tool_call_id": call.id, "content": run(call)})
        if not response.tool_calls:
            show(" [cut off]\n" if response.finish_reason == "length" else "\n")
            return
    show("[too many tool calls]\n")


def main(model: str, base_url: str = "https://api.openai.com/v1") -> None:
    key = os.environ.get("OPENAI_API_KEY")
    messages: list[dict[str, Any]] = []
    with httpx.Client(
        base_url=base_url, headers={"authorization": f"Bearer {key}"} if key else {}, timeout=120
    ) as client:
        while True:
            try:
                messages.append({"role": "user", "content": input("> ")})
                turn(client, model, messages)
            except (EOFError, KeyboardInterrupt):
                return
            except (StreamError, httpx.HTTPError) as error:
                show(f"\n[failed: {error}]\n")


if __name__ == "__main__":
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    main(*sys.argv[1:])
