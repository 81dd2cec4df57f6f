"""A choice as the assistant message of the next request."""

from typing import Any

from sse_fast._chat.events import ExtraDelta, ReasoningDelta, TextDelta, ToolCallDelta
from sse_fast._chat.response import Choice, Delta

# The API refuses these from a model that a fallback has replaced.
_DROPPED_BY_FALLBACK = ("thinking", "redacted_thinking", "connector_text", "tool_use")


def to_messages(choice: Choice, reasoning_field: str | None) -> list[dict[str, Any]]:
    blocks = _Blocks(choice)
    for part in _standing(choice):
        blocks.add(part)
    content = blocks.finished()
    return [{"role": "assistant", "content": content}] if content else []  # The API refuses a turn without content.


def _standing(choice: Choice) -> list[Delta]:
    """The choice's parts, without the extras of withdrawn blocks and without the calls that are left out."""
    parts: list[Delta] = []
    withdrawn = {_member(extra, "tool_call") for extra in choice.extras if _is_withdrawal(extra)}
    fallbacks = sum(extra.kind == "fallback" for extra in choice.extras)
    for part in choice.parts():
        if type(part) is ToolCallDelta:
            is_dropped = fallbacks or part.index in withdrawn or choice.finish_reason != "length"
            if choice.tool_calls[part.index].incomplete and (is_dropped or not part.arguments.strip()):
                continue
        elif type(part) is ExtraDelta and part.kind == "fallback":
            fallbacks -= 1
        elif type(part) is ExtraDelta and _is_withdrawal(part):
            for _ in range(_member(part, "extras") or 0):
                if parts and type(parts[-1]) is ExtraDelta:
                    parts.pop()
        parts.append(part)
    return parts


def _is_withdrawal(extra: ExtraDelta) -> bool:
    return extra.kind == "incomplete" and type(extra.value) is dict and "block" in extra.value


def _member(extra: ExtraDelta, name: str) -> int | None:
    value = extra.value.get(name)
    return value if type(value) is int else None


class _Blocks:
    def __init__(self, choice: Choice) -> None:
        self._choice = choice
        self._blocks: list[dict[str, Any]] = []
        self._calls: dict[int | None, dict[str, Any]] = {}
        self._texts: list[tuple[dict[str, Any], list[str]]] = []  # Each text or thinking block, and its pieces.
        self._is_open = False  # The last of those may be added to.

    def _current(self, kind: str) -> tuple[dict[str, Any], list[str]]:
        if not self._is_open or self._texts[-1][0]["type"] != kind:
            self._begin(kind)
        return self._texts[-1]

    def _begin(self, kind: str) -> None:
        self._blocks.append({"type": kind, "signature": ""} if kind == "thinking" else {"type": kind})
        self._texts.append((self._blocks[-1], []))
        self._is_open = True

    def _append(self, block: dict[str, Any]) -> None:
        self._blocks.append(block)
        self._is_open = False

    def add(self, part: Delta) -> None:
        if type(part) is TextDelta or type(part) is ReasoningDelta:
            self._current("text" if type(part) is TextDelta else "thinking")[1].append(part.text)
        elif type(part) is ToolCallDelta:
            call = self._choice.tool_calls[part.index]
            self._calls[part.index] = {"type": "tool_use", "id": call.id, "name": call.name, "input": call.json()}
            self._append(self._calls[part.index])
        elif type(part) is ExtraDelta:
            self._add_extra(part)

    def _add_extra(self, extra: ExtraDelta) -> None:
        if extra.kind == "signature":
            self._current("thinking")[0]["signature"] = extra.value
            self._is_open = False
        elif extra.kind == "citation":
            self._current("text")[0].setdefault("citations", []).append(extra.value)
        elif extra.kind == "text":
            self._begin("text")
        elif type(extra.value) is not dict:
            return
        elif extra.kind == "tool_call":
            others = {name: value for name, value in extra.value.items() if name != "index"}
            self._calls.get(_member(extra, "index"), {}).update(others)
        elif _is_withdrawal(extra):
            # In format version 1 the marker has no count, and the withdrawn block is still there.
            is_there = "extras" not in extra.value and "tool_call" not in extra.value
            if is_there and self._blocks and self._blocks[-1]["type"] == extra.value["block"]:
                self._blocks.pop()
            self._is_open = False
        elif extra.value.get("type") == extra.kind.removeprefix("server."):
            self._append(dict(extra.value))

    def finished(self) -> list[dict[str, Any]]:
        for block, pieces in self._texts:
            block[block["type"]] = "".join(pieces)
        blocks = [block for block in self._blocks if block["type"] != "text" or block["text"]]
        boundary = max((place for place, block in enumerate(blocks) if block["type"] == "fallback"), default=0)
        answered = {str(block.get("tool_use_id")) for block in blocks}
        kept = [
            block
            for block in blocks[:boundary]
            if block["type"] not in _DROPPED_BY_FALLBACK
            and (not block["type"].endswith("_tool_use") or str(block.get("id")) in answered)
        ]
        return kept + blocks[boundary:]
