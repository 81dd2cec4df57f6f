"""OpenAI Responses.

The API says everything up to four times: in deltas, in a `.done` event, in the finished item and in the finished
response. Servers leave out any of these, so each is read for what the earlier ones did not give.
"""

from __future__ import annotations

from operator import itemgetter
from typing import TYPE_CHECKING, Any

from sse_fast._chat.dialect import Dialect
from sse_fast._chat.events import ExtraDelta, ReasoningDelta, RefusalDelta, StopReason, TextDelta, ToolCallDelta, Usage
from sse_fast._chat.roles import EXTRA, FIXED, FRAGMENT, IGNORED, OTHERS
from sse_fast._chat.state import Call, Lane

if TYPE_CHECKING:
    from sse_fast._chat.response import Choice

_CHANNELS = {
    "output_text": TextDelta,
    "refusal": RefusalDelta,
    "reasoning_summary_text": ReasoningDelta,
    "reasoning_text": ReasoningDelta,
    "reasoning": ReasoningDelta,
    "function_call_arguments": ToolCallDelta,
    "custom_tool_call_input": ToolCallDelta,
}
_DELTAS = {f"response.{name}.delta": channel for name, channel in _CHANNELS.items()}
_DONES = {f"response.{name}.done": channel for name, channel in _CHANNELS.items()}
_ENDINGS = ("response.completed", "response.incomplete", "response.failed")
# No finished item repeats these.
_MEDIA = ("response.audio.delta", "response.audio.transcript.delta", "response.image_generation_call.partial_image")
# The member that holds the arguments: as text, for the user's own tools,
_NAMED_CALLS = {"function_call": "arguments", "custom_tool_call": "input"}
# and as JSON, for built-in tools that the client runs.
_BUILT_IN_CALLS = {
    "apply_patch_call": "operation",
    "computer_call": "action",
    "local_shell_call": "action",
    "shell_call": "action",
    "tool_search_call": "arguments",
}


class Item:
    """What has been given of one output item."""

    def __init__(self, index: int) -> None:
        self.index = index
        self.kind: object = None
        self.call: Call | None = None
        self.given: set[object] = set()
        self.annotations = 0
        self.closed = False
        self.seal: object = None


class Responses(Dialect):
    NAME = "responses"
    REASONS = {
        "completed": StopReason.stop,
        "max_output_tokens": StopReason.length,
        "content_filter": StopReason.content_filter,
    }
    ROLES = {OTHERS: IGNORED, "output_index": FIXED, "logprobs": EXTRA, "delta": FRAGMENT}

    def __init__(self, events: list[Any], limit: int) -> None:
        Dialect.__init__(self, events, limit)
        self.items: dict[object, Item] = {}  # By output index and by id.
        self.given: set[object] = set()
        self.furthest = 0

    @staticmethod
    def claims(frame: dict[str, Any]) -> bool:
        kind = frame.get("type")
        return (type(kind) is str and kind.startswith("response.")) or frame.get("object") == "response"

    def read(self, frame: dict[str, Any]) -> None:
        kind = self.string(frame.get("type")) or ""
        lane = self.lane(0)
        if kind in _DELTAS:
            item = self.item(frame, frame.get("item_id"))
            self.read_text(lane, item, _DELTAS[kind], frame.get("delta"), frame.get("logprobs"))
            return
        if kind in _DONES:
            text = frame.get("text") or frame.get("refusal") or frame.get("arguments") or frame.get("input")
            self.catch_up(lane, self.item(frame, frame.get("item_id")), _DONES[kind], text)
        elif kind == "response.output_item.added":
            value = self.members(frame.get("item"))
            item = self.item(frame, value.get("id"))
            if item.kind is not None:  # Some proxies give every item the same index.
                item = self.new_item(None)
                self.items[self.number(frame.get("output_index"))] = item
            self.open_item(lane, item, value)
        elif kind == "response.output_item.done":
            value = self.members(frame.get("item"))
            item = self.items.get(self.string(value.get("call_id"))) or self.item(frame, value.get("id"))
            self.close_item(lane, item, value)
        elif kind == "response.output_text.annotation.added":
            item = self.item(frame, frame.get("item_id"))
            item.annotations += 1
            self.extra(lane, "annotation", frame.get("annotation"))
        elif kind in _MEDIA:
            self.extra(lane, kind, frame)
        elif kind in _ENDINGS:
            self.read_ending(lane, self.members(frame.get("response")), kind.removeprefix("response."))
        elif frame.get("object") == "response":
            if frame.get("status") not in ("queued", "in_progress"):
                self.read_ending(lane, frame, "completed")
        elif kind.startswith("response."):
            response = self.members(frame.get("response"))
            self.identify(response.get("id"), response.get("model"))
            return
        self.unsettled = True

    def item(self, frame: dict[str, Any], id: object) -> Item:
        key = frame.get("output_index")
        if type(key) is not int:
            self.unsettled = True  # `ROLES` lets the id vary.
            key = self.string(id) or 0
        item = self.items.get(key)
        if item is None:
            item = self.items[key] = self.new_item(key)
        return item

    def new_item(self, index: Any) -> Item:
        self.admit()
        if type(index) is not int:
            index = self.furthest
        self.furthest = max(self.furthest, index)
        return Item(index)

    def call_of(self, lane: Lane, item: Item) -> Call:
        if item.call is None:
            item.call = self.open_call(lane, None)
        return item.call

    def read_text(self, lane: Lane, item: Item, channel: object, text: object, logprobs: object) -> None:
        if text:
            item.given.add(channel)
            self.given.add(channel)
            if channel is ToolCallDelta:
                self.call(lane, self.call_of(lane, item), None, None, text)
            else:
                self.say(channel, lane, text)
        if logprobs:
            item.given.add("logprobs")
            self.extra(lane, "logprobs", logprobs)

    def catch_up(self, lane: Lane, item: Item, channel: object, text: object) -> None:
        """Gives a part's whole text unless deltas have."""
        if text and channel not in item.given:
            self.read_text(lane, item, channel, text, None)
            item.given.discard(channel)
            item.given.add((channel, "whole"))

    def open_item(self, lane: Lane, item: Item, value: dict[str, Any]) -> None:
        if item.kind is None:
            item.kind = self.string(value.get("type")) or "item"
            for key in (self.string(value.get("id")), self.string(value.get("call_id"))):
                if key is not None:
                    self.items[key] = item
        if item.kind in _NAMED_CALLS:
            self.call(lane, self.call_of(lane, item), value.get("call_id"), value.get("name"), None)

    def close_item(self, lane: Lane, item: Item, value: dict[str, Any]) -> None:
        """Gives what is missing of the item, then the item, less what has been given as other events."""
        self.open_item(lane, item, value)
        kind: Any = item.kind
        seal = hash(self.string(value.get("encrypted_content")))
        if item.closed:
            # The finished response may be the first to have the encrypted reasoning, or have it anew.
            if seal != item.seal and value.get("encrypted_content"):
                self.extra(lane, kind, value)
                item.seal = seal
            return
        item.closed = True
        item.seal = seal
        item.given.update([given[0] for given in item.given if type(given) is tuple])
        if kind == "message":
            value = self.close_message(lane, item, value)
        elif kind == "reasoning":
            for part in self.elements(value.get("content")) or self.elements(value.get("summary")):
                self.catch_up(lane, item, ReasoningDelta, self.members(part).get("text"))
        elif kind in _NAMED_CALLS:
            self.catch_up(lane, item, ToolCallDelta, value.get(_NAMED_CALLS[kind]))
            value = self.without(value, (_NAMED_CALLS[kind],))
        elif kind in _BUILT_IN_CALLS and _client_runs(value):
            arguments = value.get(_BUILT_IN_CALLS[kind]) or value.get("actions")
            self.call(lane, self.call_of(lane, item), value.get("call_id"), kind.removesuffix("_call"), arguments)
        if item.index < self.furthest:  # OpenRouter finishes its reasoning last, so the item says where it belongs.
            value = {**value, "output_index": item.index}
        self.extra(lane, kind, value)

    def close_message(self, lane: Lane, item: Item, value: dict[str, Any]) -> dict[str, Any]:
        parts = [part for part in self.elements(value.get("content")) if type(part) is dict]
        annotations = []
        streamed_logprobs = "logprobs" in item.given
        for part in parts:
            self.catch_up(lane, item, TextDelta, part.get("text"))
            self.catch_up(lane, item, RefusalDelta, part.get("refusal"))
            annotations += self.elements(part.get("annotations"))
            if not streamed_logprobs:
                self.extra(lane, "logprobs", part.get("logprobs"))
        for annotation in annotations[item.annotations :]:
            self.extra(lane, "annotation", annotation)
        if len(parts) != 1:
            return value  # Only the item says where one part ends.
        blanks = {"text": "", "refusal": "", "annotations": [], "logprobs": []}
        return {**value, "content": [{key: blanks.get(key, member) for key, member in parts[0].items()}]}

    def read_ending(self, lane: Lane, response: dict[str, Any], status: object) -> None:
        self.identify(response.get("id"), response.get("model"))
        self.usage = self.counts(response.get("usage")) or self.usage
        streamed = set(self.given)
        for position, element in enumerate(self.elements(response.get("output"))):
            value = self.members(element)
            kind = value.get("type")
            item = self.items.get(self.string(value.get("call_id"))) or self.items.get(self.string(value.get("id")))
            if item is None:
                item = self.items.get(position)
                if item is not None and item.kind is not None and item.kind != kind:
                    item = None
            if item is None:
                if (TextDelta if kind == "message" else ReasoningDelta if kind == "reasoning" else None) in streamed:
                    continue  # Streamed under another id and index.
                item = self.new_item(position)
            self.close_item(lane, item, value)
        if status == "completed" and response.get("status") in ("incomplete", "failed", "cancelled"):
            status = response["status"]
        if status == "failed" or self.substantial(response.get("error")):
            self.failure = {"error": response.get("error")}
        else:
            lane.finish = self.string(self.members(response.get("incomplete_details")).get("reason")) or str(status)
            self.ended = True

    def count(self, usage: dict[str, Any]) -> Any:
        prompt = self.number(usage.get("input_tokens"))
        completion = self.number(usage.get("output_tokens"))
        details = self.members(usage.get("input_tokens_details"))
        return Usage(
            prompt,
            completion,
            self.number(usage.get("total_tokens")) or prompt + completion,
            self.number(details.get("cached_tokens")),
            self.number(details.get("cache_write_tokens")),
            self.number(self.members(usage.get("output_tokens_details")).get("reasoning_tokens")),
            self.dollars(usage.get("cost")),
            usage,
        )

    @staticmethod
    def to_messages(choice: Choice, reasoning_field: str | None) -> list[dict[str, Any]]:
        items: list[dict[str, Any]] = []
        by_key: dict[object, dict[str, Any]] = {}
        message: dict[str, Any] | None = None  # In progress, with what has been `said` for it.
        said: dict[str, Any] = {}
        for part in choice.parts():
            if type(part) is ToolCallDelta:
                call = {"call_id": part.id, "name": part.name, "arguments": part.arguments or "{}"}
                items.append({"type": "function_call", **call})
                by_key[part.id] = items[-1]
            elif type(part) is TextDelta or type(part) is RefusalDelta:
                if message is None:
                    message = {"type": "message", "role": "assistant"}
                    items.append(message)
                member = "text" if type(part) is TextDelta else "refusal"
                said[member] = said.get(member, "") + part.text
            elif type(part) is not ExtraDelta or part.kind in _MEDIA:
                continue
            elif part.kind == "annotation":
                said.setdefault("annotations", []).append(part.value)
            elif part.kind == "logprobs":
                said.setdefault("logprobs", []).extend(part.value if type(part.value) is list else ())
            elif part.kind == "message":
                if message is None:
                    message = {}
                    items.append(message)
                message.update(part.value, content=_content(part.value.get("content"), said))
                message, said = None, {}
            else:
                _place(part.value, items, by_key)
        if message is not None:
            message["content"] = _content(None, said)
        late = [item for item in items if type(item.get("output_index")) is int]
        items = [item for item in items if type(item.get("output_index")) is not int]
        for item in sorted(late, key=itemgetter("output_index")):
            items.insert(min(item.pop("output_index"), len(items)), item)
        return items


def _client_runs(item: dict[str, Any]) -> bool:
    environment = item.get("environment")
    hosted = type(environment) is dict and environment.get("type") != "local"
    return bool(item.get("call_id")) and item.get("execution") != "server" and not hosted


def _content(parts: Any, said: dict[str, Any]) -> Any:
    """A message's content, with what `close_message` took out of it put back."""
    if type(parts) is list and len(parts) == 1 and type(parts[0]) is dict:
        return [{**parts[0], **said}]
    if parts or not said:
        return parts
    if "text" not in said and "refusal" in said:
        return [{"type": "refusal", "refusal": said["refusal"]}]
    return [{"type": "output_text", "text": said.get("text", ""), "annotations": said.get("annotations", [])}]


def _place(value: dict[str, Any], items: list[dict[str, Any]], by_key: dict[object, dict[str, Any]]) -> None:
    """Puts a finished item where its call or its earlier version stands, or else last."""
    kind = str(value.get("type"))
    key = str(value.get("call_id") if kind in _NAMED_CALLS or kind in _BUILT_IN_CALLS else value.get("id"))
    item = by_key.get(key) if key != "None" else None
    if item is None:
        item = by_key[key] = {}
        items.append(item)
    arguments = item.get("arguments", "")
    place = {"output_index": item["output_index"]} if "output_index" in item else {}
    item.clear()
    item.update({**value, **place})
    if kind in _NAMED_CALLS:
        item[_NAMED_CALLS[kind]] = arguments
