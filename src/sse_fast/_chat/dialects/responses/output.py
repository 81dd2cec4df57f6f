"""The output items of a Responses stream: which one an event means, and what a finished one adds to its deltas."""

from __future__ import annotations

from typing import Any

from sse_fast._chat.calls import Call
from sse_fast._chat.channels import TextChannel
from sse_fast._chat.dialect import Dialect
from sse_fast._chat.dialects.responses import kinds
from sse_fast._chat.dialects.responses.items import Item, ItemText
from sse_fast._chat.dialects.responses.kinds import (
    REASONING,
    REFUSAL,
    SUMMARY,
    TEXT,
    without_arguments,
    without_place,
    without_text,
)
from sse_fast._chat.dialects.responses.outline import Mark
from sse_fast._chat.state import StreamState
from sse_fast._json.frame import Frame
from sse_fast._json.parser import compact, resolve

_NAMED_CALLS = kinds.NAMED_CALLS


class OutputReader(Dialect):
    def open(self, stream: StreamState) -> None:
        self.stream = stream
        self.choice = self.stream.choice(0)
        self.items: list[Item] = []
        self.by_key: dict[object, Item] = {}  # By output index and by id.
        self.marks: list[Mark] = []
        self.furthest = 0
        self.speaker: Item | None = None  # The message whose content has come since the last `message` extra.
        self.tools: Any = None  # The request's, deferred,
        self.tool_names: set[str] | None = None  # and their names, once a custom call needs them.

    def item_of(self, frame: Frame, id: int) -> Item:
        key = self.stream.key_at(frame, frame.get(frame.root, "output_index"))
        if key is None:
            key = frame.text(id) or 0
        item = self.by_key.get(key)
        if item is None:
            item = self.by_key[key] = self.new_item(key)
        return item

    def new_item(self, key: Any) -> Item:
        self.stream.admit(key)
        if type(key) is int and key > self.furthest:
            self.furthest = key
        item = Item.__new__(Item)
        item.open(key if type(key) is int else self.furthest, len(self.items))
        self.items.append(item)
        return item

    def call_of(self, item: Item) -> Call:
        if item.call is None:
            item.call = self.stream.open_call(self.choice, None)
        return item.call

    def text_of(self, item: Item, field: int) -> ItemText:
        stream = self.stream
        if field == TEXT:
            if item.text is None:
                item.text = self.new_text(item, "message", stream.text_of(self.choice), None)
            return item.text
        if field == REFUSAL:
            if item.refusal is None:
                item.refusal = self.new_text(item, "message", stream.refusal_of(self.choice), None)
            return item.refusal
        if field == SUMMARY:
            if item.summary is None:
                item.summary = self.new_text(item, "reasoning", stream.reasoning_of(self.choice), item.reasoning)
                item.summary.is_summary = True
            return item.summary
        if item.reasoning is None:
            item.reasoning = self.new_text(item, "reasoning", stream.reasoning_of(self.choice), item.summary)
        return item.reasoning

    def new_text(self, item: Item, kind: str, target: TextChannel, twin: ItemText | None) -> ItemText:
        text = ItemText.__new__(ItemText)
        text.open(target, self.marks, item.heading)
        if twin is not None:
            text.original = twin.given
        if item.kind is None:
            item.kind = kind
        return text

    def turn_to(self, message: Item, has_content: bool) -> None:
        """Comes before anything of a message is given. All content belongs to the next `message` extra."""
        if self.speaker is not None and self.speaker is not message:
            self.stream.extra("message", self.speaker.stand_in(), 0)
            self.speaker = None
        if has_content:
            self.speaker, message.is_stale = message, True

    def announce(self, frame: Frame, item: Item, value: int) -> None:
        stream = self.stream
        is_new, item.is_announced = not item.is_announced, True
        call_id = frame.text(frame.get(value, "call_id"))
        if is_new:
            item.kind = frame.text(frame.get(value, "type")) or "item"
            id, item.phase = frame.text(frame.get(value, "id")), frame.text(frame.get(value, "phase"))
            item.id = item.id if item.is_given else id
            stream.keep(len(item.kind) + len(item.phase or ""))
            for key in (id, call_id):
                if key is not None and not (key is call_id and item.kind.endswith("_output")):
                    stream.keep(len(key))
                    self.by_key[key] = item
        if item.kind not in _NAMED_CALLS or item.is_served:
            return
        name = frame.text(frame.get(value, "name"))
        if item.call is None and self.is_served(frame, item, value, name):
            item.is_served = True
            return
        call = self.call_of(item)
        call.is_json = item.kind == "function_call"
        if name is not None and call.name is not None and not name.startswith(call.name):
            name = None  # An item has its name whole, so this is no further piece of it.
        stream.describe_call(call, call_id, name, None)
        namespace = frame.text(frame.get(value, "namespace"))
        if namespace is not None and not item.has_namespace:
            item.has_namespace = True
            stream.extra("tool_call", {"index": call.number, "namespace": namespace}, 0)

    def is_announced_again(self, frame: Frame, item: Item, value: int) -> bool:
        """Whether the value is a call that has just been announced as this item."""
        call_id, name = frame.text(frame.get(value, "call_id")), frame.text(frame.get(value, "name"))
        return item.call is not None and not item.is_closed and item.call.is_opened_again(call_id, name)

    def is_served(self, frame: Frame, item: Item, value: int, name: str | None) -> bool:
        """xAI reports its own searches as calls of custom tools that the request does not have."""
        execution = frame.text(frame.get(value, "execution"))
        if execution is not None or item.kind != "custom_tool_call" or self.tools is None or name is None:
            return execution == "server"
        if self.tool_names is None:
            self.tool_names = kinds.names_of(resolve(self.tools))
        return name not in self.tool_names and "tool_search" not in self.tool_names  # A search finds unlisted tools.

    def close_item(self, frame: Frame, item: Item, value: int) -> None:
        """Gives what is missing of the item, and then the item, unless it has been given as it is."""
        self.announce(frame, item, value)
        kind = item.kind or "item"
        reshape = without_place
        is_news = False
        if kind == "message":
            is_news, reshape = self.close_message(frame, item, frame.get(value, "content")), without_text
        elif kind == "reasoning":
            is_news = self.close_reasoning(frame, item, value)
        elif kind in _NAMED_CALLS:
            if item.call is not None:
                self.close_call(frame, item.call, value, frame.get(value, "arguments") or frame.get(value, "input"))
                reshape = without_arguments
        elif item.call is None and frame.get(value, "call_id") and kinds.is_run_by_client(frame.value(value)):
            call, arguments = self.call_of(item), kinds.arguments_of({**frame.value(value), "type": kind})
            text = arguments if type(arguments) is str else compact(arguments) if arguments else None
            self.stream.describe_call(call, frame.text(frame.get(value, "call_id")), kind.removesuffix("_call"), text)
            self.close_call(frame, call, value, 0)

        id, encrypted = frame.text(frame.get(value, "id")), frame.text(frame.get(value, "encrypted_content"))
        seal = 0 if encrypted is None else hash(encrypted)
        # The finished response may be the first to have the encrypted reasoning, or have it anew.
        if item.is_closed and not is_news and not item.is_stale and (not seal or seal == item.seal):
            return
        place = item.give_as(id)
        if item.index < self.furthest and not item.is_closed:  # OpenRouter finishes its reasoning last.
            place["output_index"] = item.index
        self.stream.keep(len(id or ""))
        item.is_closed, item.seal = True, seal
        if not frame.is_object(value):
            return
        if kind == "message":
            self.speaker = None
        if place:
            self.stream.extra(self.kind_for(kind), {**reshape(frame.value(value)), **place}, 0)
        else:
            self.stream.reshaped_extra(self.kind_for(kind), frame.deferred(value), 0, reshape)

    def close_call(self, frame: Frame, call: Call, value: int, arguments: int) -> None:
        final = frame.text(arguments)
        if frame.is_object(arguments) and frame.filled(arguments):
            final = compact(frame.value(arguments))
        if final is not None:
            call.settle(self.stream, final)
        status = frame.get(value, "status")
        if frame.equals(status, "incomplete"):
            call.cut(self.stream)
        elif frame.equals(status, "failed") or frame.equals(status, "cancelled"):
            call.withdraw(self.stream)
        call.closed = frame.equals(status, "completed")

    def joined(self, frame: Frame, parts: int, member: str) -> str:
        texts = []
        part = frame.first(parts)
        while part:
            texts.append(frame.text(frame.get(part, member)) or "")
            part = frame.next(part)
        return texts[0] if len(texts) == 1 else "".join(texts)

    def settle(self, item: Item, field: int, final: str) -> bool:
        return len(final) > 0 and self.text_of(item, field).settle(self.stream, final, False)

    def close_reasoning(self, frame: Frame, item: Item, value: int) -> bool:
        """Of its content and its summary, those count that were streamed, and otherwise the first that has text."""
        is_news = False
        if item.reasoning is not None or item.summary is None:
            is_news = self.settle(item, REASONING, self.joined(frame, frame.get(value, "content"), "text"))
        if item.summary is not None or item.reasoning is None:
            is_news |= self.settle(item, SUMMARY, self.joined(frame, frame.get(value, "summary"), "text"))
        return is_news

    def close_message(self, frame: Frame, item: Item, parts: int) -> bool:
        stream = self.stream
        self.turn_to(item, False)
        is_news = self.settle(item, TEXT, self.joined(frame, parts, "text"))
        is_news |= self.settle(item, REFUSAL, self.joined(frame, parts, "refusal"))
        count = 0
        part = frame.first(parts)
        while part:
            if not item.has_logprobs and not item.is_closed:
                stream.pass_extra("logprobs", frame, frame.get(part, "logprobs"), 0)
            annotation = frame.first(frame.get(part, "annotations"))
            while annotation:
                count += 1
                if count > item.annotations:
                    item.annotations, is_news = count, True
                    stream.pass_extra("annotation", frame, annotation, 0)
                annotation = frame.next(annotation)
            part = frame.next(part)
        return is_news

    def flush(self) -> None:
        if self.speaker is not None and self.speaker.is_given:
            self.stream.extra("message", self.speaker.stand_in(), 0)

    def read_output(self, frame: Frame, output: int) -> None:
        """Finds each item among those that were streamed: by id, else by position, else as the next of its kind.

        Some servers give several calls one `id`, so a call that has another `call_id` is not taken at first.
        """
        values = []
        value = frame.first(output)
        while value:
            item = self.by_key.get(frame.text(frame.get(value, "id")))
            call_id = frame.get(value, "call_id")
            if item is None or item.is_in_ending or (item.call is not None and item.call.id != frame.text(call_id)):
                item = self.by_key.get(frame.text(call_id))
            values.append((value, self.claimed(frame, item, value)))
            value = frame.next(value)
        unclaimed: dict[str | None, list[Item]] | None = None
        for position, (value, item) in enumerate(values):
            if item is None:
                item = self.claimed(frame, self.by_key.get(frame.text(frame.get(value, "id"))), value)
            if item is None:
                item = self.claimed(frame, self.by_key.get(position), value)
            if item is None:
                if unclaimed is None:
                    unclaimed = {"message": [], "reasoning": []}
                    for each in reversed(self.items):
                        unclaimed.get(each.kind, []).append(each)
                candidates = unclaimed.get(frame.text(frame.get(value, "type")), [])
                while candidates and item is None:
                    item = self.claimed(frame, candidates.pop(), value)
            if item is None:
                item = self.new_item(position)
                item.is_in_ending = True
            self.close_item(frame, item, value)

    def claimed(self, frame: Frame, item: Item | None, value: int) -> Item | None:
        if item is None or item.is_in_ending:
            return None
        if item.kind is not None and item.kind != frame.text(frame.get(value, "type")):
            return None
        item.is_in_ending = True
        return item
