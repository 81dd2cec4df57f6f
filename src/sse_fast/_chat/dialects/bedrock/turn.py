"""A choice as the assistant message of the next Converse request, as boto3 takes it."""

from collections.abc import Iterator
from typing import Any

from sse_fast._chat.dialects.bedrock.content import with_bytes
from sse_fast._chat.events import ExtraDelta, ReasoningDelta, TextDelta, ToolCallDelta
from sse_fast._chat.response import Choice, Delta
from sse_fast._chat.turns import answered_calls, goes_back, with_runs_joined


def to_messages(choice: Choice, reasoning_field: str | None) -> list[dict[str, Any]]:
    blocks: list[dict[str, Any]] = []
    results = [extra.value["toolResult"] for extra in choice.extras if extra.kind == "toolResult"]
    answered = answered_calls(results, "toolUseId")
    for part in with_runs_joined(_content(choice)):
        if type(part) is TextDelta:
            blocks.append({"text": part.text})
        elif type(part) is ReasoningDelta:
            blocks.append({"reasoningContent": {"reasoningText": {"text": part.text}}})
        elif type(part) is ToolCallDelta:
            call = choice.tool_calls[part.index]
            if call.id in answered or goes_back(choice, call):
                arguments = call.json(partial=call.id in answered)
                blocks.append({"toolUse": {"toolUseId": call.id, "name": call.name, "input": arguments}})
        elif type(part) is ExtraDelta and part.kind == "signature":
            _sign(blocks, part.value)
        elif type(part) is ExtraDelta and part.kind == "text":
            _cite(blocks, **part.value)
        elif type(part) is ExtraDelta:
            blocks.append(with_bytes(part.value))
    # The API refuses blank text, and a turn without content.
    content = [block for block in blocks if "text" not in block or block["text"].strip()]
    return [{"role": "assistant", "content": content}] if content else []


def _content(choice: Choice) -> Iterator[Delta]:
    """The parts that go back, with each block's citations inside the marker that ends it."""
    citations = []
    for part in choice.parts():
        if type(part) is not ExtraDelta or part.kind == "signature":
            yield part
        elif part.kind == "citation":
            citations.append(part.value)
        elif part.kind == "text" and citations:
            yield ExtraDelta("text", {"length": part.value["length"], "citations": citations})
            citations = []
        elif part.kind != "delta" and type(part.value) is dict and list(part.value) == [part.kind]:
            yield part


def _sign(blocks: list[dict[str, Any]], signature: str) -> None:
    reasoning = blocks[-1].get("reasoningContent", {}).get("reasoningText") if blocks else None
    if type(reasoning) is not dict or "signature" in reasoning:
        reasoning = {"text": ""}
        blocks.append({"reasoningContent": {"reasoningText": reasoning}})
    reasoning["signature"] = signature


def _cite(blocks: list[dict[str, Any]], length: int, citations: list[Any]) -> None:
    content = []
    if length and blocks and "text" in blocks[-1]:
        text = blocks[-1]["text"]
        blocks[-1]["text"], content = text[:-length], [{"text": text[-length:]}]
    blocks.append({"citationsContent": {"content": content, "citations": citations}})
