"""A choice as the steps to add to the next request's input."""

from typing import Any

from sse_fast._chat.events import ExtraDelta, ReasoningDelta, TextDelta, ToolCallDelta
from sse_fast._chat.response import Choice, Delta
from sse_fast._chat.turns import answered_calls, goes_back

_NO_STEPS = ("delta", "user_input")


def to_messages(choice: Choice, reasoning_field: str | None) -> list[dict[str, Any]]:
    steps = _Steps(choice)
    for part in choice.parts():
        steps.add(part)
    return steps.finished()


class _Steps:
    def __init__(self, choice: Choice) -> None:
        self._choice = choice
        self._answered = answered_calls((extra.value for extra in choice.extras), "call_id")
        self._steps: list[dict[str, Any]] = []
        self._calls: dict[int, dict[str, Any]] = {}
        self._texts: list[tuple[dict[str, Any], list[str]]] = []  # Each text item, and its pieces.
        self._is_open = False  # The last of those may be added to.
        self._cited: dict[str, Any] = {}  # The last text of the answer.

    def _items(self, kind: str) -> list[Any]:
        """The content of the step of that kind that is in progress. A signature ends a thought."""
        member = "summary" if kind == "thought" else "content"
        if not self._steps or self._steps[-1]["type"] != kind or "signature" in self._steps[-1]:
            self._steps.append({"type": kind})
        items: list[Any] = self._steps[-1].setdefault(member, [])
        return items

    def _write(self, kind: str, text: str) -> dict[str, Any]:
        items = self._items(kind)
        if not (self._is_open and items and items[-1] is self._texts[-1][0]):
            items.append({"type": "text"})
            self._texts.append((items[-1], []))
            self._is_open = True
        self._texts[-1][1].append(text)
        return self._texts[-1][0]

    def add(self, part: Delta) -> None:
        if type(part) is TextDelta:
            self._cited = self._write("model_output", part.text)
        elif type(part) is ReasoningDelta:
            self._write("thought", part.text)
        elif type(part) is ToolCallDelta:
            call = self._choice.tool_calls[part.index]
            if call.id in self._answered or goes_back(self._choice, call):
                arguments = call.json(partial=call.id in self._answered)
                self._steps.append({"type": "function_call", "id": call.id, "name": call.name, "arguments": arguments})
                self._calls[part.index] = self._steps[-1]
        elif type(part) is ExtraDelta:
            self._add_extra(part.kind, part.value)

    def _add_extra(self, kind: str, value: Any) -> None:
        if kind == "signature":
            if not self._items("thought"):
                del self._steps[-1]["summary"]
            self._steps[-1]["signature"] = value
        elif kind == "citation":
            self._cited.setdefault("annotations", []).append(value)
        elif kind == "text":
            self._is_open = False
        elif kind == "content" or kind == "thought_summary":
            self._items("model_output" if kind == "content" else "thought").append(value)
        elif kind == "tool_call":
            others = dict(value)
            self._calls.get(others.pop("index"), {}).update(others)
        elif kind not in _NO_STEPS and type(value) is dict and value.get("type") == kind.removeprefix("server."):
            self._steps.append(value)

    def finished(self) -> list[dict[str, Any]]:
        for item, pieces in self._texts:
            item["text"] = "".join(pieces)
        return self._steps
