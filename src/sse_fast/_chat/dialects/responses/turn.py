"""A choice as the input items of the next request."""

from dataclasses import dataclass, field
from typing import Any

from sse_fast._chat.dialects.responses.kinds import MEDIA, NAMED_CALLS, without_place
from sse_fast._chat.events import ExtraDelta, RefusalDelta, TextDelta, ToolCallDelta
from sse_fast._chat.response import Choice

_NO_ITEMS = ("correction", "incomplete", "moderation", "tool_call", *MEDIA)


@dataclass
class _Entry:
    """An item, and what other events have given of it."""

    item: dict[str, Any]
    arguments: str | None = None
    said: dict[str, list[Any]] = field(default_factory=dict)
    index: int | None = None  # Where it belongs, if it was finished late.
    is_finished: bool = False

    def built(self) -> dict[str, Any]:
        item, kind = dict(self.item), str(self.item.get("type"))
        if self.arguments is not None and kind in NAMED_CALLS:
            item[NAMED_CALLS[kind]] = self.arguments or ("{}" if kind == "function_call" else "")
        elif kind == "message":
            said = {name: "".join(all) if name in ("text", "refusal") else all for name, all in self.said.items()}
            item["content"] = _content(item.get("content"), said)
        return item


class _Items:
    def __init__(self) -> None:
        self.entries: list[_Entry] = []
        self.calls: dict[str, _Entry] = {}  # By call id, until their items come.
        self.finished: dict[tuple[str, str], _Entry] = {}  # By type and id.
        self.message: _Entry | None = None  # In progress.

    def append(self, item: dict[str, Any]) -> _Entry:
        self.entries.append(_Entry(item))
        return self.entries[-1]

    def say(self, name: str, values: list[Any]) -> None:
        if self.message is None:
            self.message = self.append({"type": "message", "role": "assistant"})
        self.message.said.setdefault(name, []).extend(values)

    def finish(self, kind: str, item: dict[str, Any]) -> None:
        """Puts a finished item where its earlier version, its text or its call stands, or else last."""
        id = item.get("replaces", item.get("id"))
        entry = self.finished.get((kind, str(id))) if id is not None or "replaces" in item else None
        if kind == "message":
            message, self.message = self.message, None
            if entry is not None and message is not None:  # What came late belongs to the earlier version.
                for name, values in message.said.items():
                    entry.said.setdefault(name, []).extend(values)
                message.said = {}
            entry = entry or message
        elif not kind.endswith("_output"):
            entry = self.calls.pop(str(item.get("call_id")), None) or entry
        entry = entry or self.append({})
        entry.item, entry.is_finished = without_place(item), True
        if type(item.get("output_index")) is int:
            entry.index = item["output_index"]
        self.finished[kind, str(item.get("id"))] = self.finished[kind, str(id)] = entry

    def in_order(self) -> list[dict[str, Any]]:
        entries = [e for e in self.entries if e.is_finished or e.arguments is not None or _has_text(e)]
        ordered = [entry for entry in entries if entry.index is None]
        for entry in sorted((entry for entry in entries if entry.index is not None), key=lambda e: e.index or 0):
            ordered.insert(min(entry.index or 0, len(ordered)), entry)
        return [entry.built() for entry in ordered]


def _has_text(entry: _Entry) -> bool:
    return "text" in entry.said or "refusal" in entry.said


def to_messages(choice: Choice, reasoning_field: str | None) -> list[dict[str, Any]]:
    items = _Items()
    for part in choice.parts():
        if type(part) is ToolCallDelta:
            entry = items.append({"type": "function_call", "call_id": part.id, "name": part.name})
            entry.arguments, items.calls[str(part.id)] = part.arguments, entry
            if namespace := choice.tool_calls[part.index].namespace:
                entry.item["namespace"] = namespace
        elif type(part) is TextDelta or type(part) is RefusalDelta:
            items.say("text" if type(part) is TextDelta else "refusal", [part.text])
        elif type(part) is not ExtraDelta or part.kind in _NO_ITEMS:
            continue
        elif part.kind == "annotation":
            items.say("annotations", [part.value])
        elif part.kind == "logprobs":
            items.say("logprobs", part.value if type(part.value) is list else [])
        elif type(part.value) is dict:
            items.finish(part.kind, part.value)
    return items.in_order()


def _content(parts: Any, said: dict[str, Any]) -> Any:
    """A message's content, with what the reader took out of it put back."""
    if type(parts) is list and len(parts) == 1 and type(parts[0]) is dict:
        return [{**parts[0], **said}]
    if parts or not said:
        return parts
    if "text" not in said and "refusal" in said:
        return [{"type": "refusal", "refusal": said["refusal"]}]
    return [{"type": "output_text", "text": said.get("text", ""), "annotations": said.get("annotations", [])}]
