"""Reads OpenAI Responses.

The API says everything up to five times: in deltas, in a `.done` event, in the finished part, in the finished item and
in the finished response. Servers leave out any of these, so each is read for what the earlier ones did not give.
"""

from __future__ import annotations

from typing import Any

from sse_fast._chat.calls import Call
from sse_fast._chat.channels import TextChannel
from sse_fast._chat.counts import number, usage_of
from sse_fast._chat.dialect import Dialect
from sse_fast._chat.dialects.responses import kinds
from sse_fast._chat.dialects.responses.items import Item, ItemText
from sse_fast._chat.dialects.responses.kinds import without_arguments, without_place, without_text
from sse_fast._chat.dialects.responses.outline import Mark, new_heading, new_mark
from sse_fast._chat.events import StopReason, Usage
from sse_fast._chat.state import StreamState
from sse_fast._errors import provider_error
from sse_fast._json.frame import Frame
from sse_fast._json.parser import compact, resolve

_TEXT, _REFUSAL, _REASONING, _SUMMARY, _CALL = range(5)  # The fields of an item that come in deltas.
_PART_FIELDS = {"output_text": _TEXT, "refusal": _REFUSAL, "reasoning_text": _REASONING, "summary_text": _SUMMARY}
_UNFINISHED = frozenset(("incomplete", "failed", "cancelled"))
_MEDIA = frozenset(kinds.MEDIA)
_NAMED_CALLS = kinds.NAMED_CALLS


class Reader(Dialect):
    NAME = "responses"
    REASONS = {
        "completed": StopReason.stop,
        "max_output_tokens": StopReason.length,
        "content_filter": StopReason.content_filter,
    }
    KINDS = frozenset(("annotation", "logprobs", "moderation", *kinds.MEDIA))

    def open(self, stream: StreamState) -> None:
        self.stream = stream
        self.choice = self.stream.choice(0)
        self.items: list[Item] = []
        self.by_key: dict[object, Item] = {}  # By output index and by id.
        self.marks: list[Mark] = []
        self.furthest = 0
        self.speaker: Item | None = None  # The message whose content has come since the last `message` extra.
        self.is_created = False
        self.tools: Any = None  # The request's, deferred,
        self.tool_names: set[str] | None = None  # and their names, once a custom call needs them.

    def claims(self, frame: Frame) -> bool:
        kind = frame.text(frame.get(frame.root, "type"))
        if kind is not None and kind.startswith("response."):
            return True
        return frame.equals(frame.get(frame.root, "object"), "response")

    def read(self, frame: Frame) -> bool:
        kind = frame.get(frame.root, "type")
        if self.read_fragments(frame, kind) or self.read_wholes(frame, kind) or self.read_items(frame, kind):
            return True
        response = frame.get(frame.root, "response")
        if frame.equals(kind, "response.created"):
            self.read_opening(frame, response, True)
        elif frame.equals(kind, "response.in_progress") or frame.equals(kind, "response.content_part.added"):
            self.read_opening(frame, response, False)
        elif frame.equals(kind, "response.completed") or frame.equals(kind, "response.done"):
            self.read_ending(frame, response, "completed")
        else:
            name = frame.text(kind) or ""
            if name in ("response.incomplete", "response.failed", "response.cancelled"):
                self.read_ending(frame, response, name.removeprefix("response."))
            elif name in _MEDIA:
                self.stream.extra(name, frame.deferred(frame.root), 0)
            elif frame.equals(frame.get(frame.root, "object"), "response"):
                if frame.text(frame.get(frame.root, "status")) not in ("queued", "in_progress"):
                    self.read_ending(frame, frame.root, "completed")
            elif name.startswith("response."):
                self.read_opening(frame, response, False)
            else:
                return False
        return True

    # These three say whether the event was of a kind that they read.

    def read_fragments(self, frame: Frame, kind: int) -> bool:
        if frame.equals(kind, "response.output_text.delta"):
            self.read_delta(frame, _TEXT)
        elif frame.equals(kind, "response.reasoning_summary_text.delta"):
            self.read_delta(frame, _SUMMARY)
        elif frame.equals(kind, "response.reasoning_text.delta") or frame.equals(kind, "response.reasoning.delta"):
            self.read_delta(frame, _REASONING)
        elif frame.equals(kind, "response.refusal.delta"):
            self.read_delta(frame, _REFUSAL)
        elif frame.equals(kind, "response.function_call_arguments.delta") or frame.equals(
            kind, "response.custom_tool_call_input.delta"
        ):
            self.read_delta(frame, _CALL)
        else:
            return False
        return True

    def read_wholes(self, frame: Frame, kind: int) -> bool:
        root = frame.root
        if frame.equals(kind, "response.output_text.done"):
            self.read_done(frame, _TEXT, frame.get(root, "text"), True)
        elif frame.equals(kind, "response.reasoning_summary_text.done"):
            self.read_done(frame, _SUMMARY, frame.get(root, "text"), True)
        elif frame.equals(kind, "response.reasoning_text.done") or frame.equals(kind, "response.reasoning.done"):
            self.read_done(frame, _REASONING, frame.get(root, "text"), True)
        elif frame.equals(kind, "response.refusal.done"):
            self.read_done(frame, _REFUSAL, frame.get(root, "refusal") or frame.get(root, "text"), True)
        elif frame.equals(kind, "response.function_call_arguments.done"):
            self.read_done(frame, _CALL, frame.get(root, "arguments"), True)
        elif frame.equals(kind, "response.custom_tool_call_input.done"):
            self.read_done(frame, _CALL, frame.get(root, "input"), True)
        elif frame.equals(kind, "response.content_part.done") or frame.equals(
            kind, "response.reasoning_summary_part.done"
        ):
            part = frame.get(root, "part")
            field = _PART_FIELDS.get(frame.text(frame.get(part, "type")) or "")
            if field is not None:
                self.read_done(frame, field, frame.get(part, "refusal") or frame.get(part, "text"), False)
        else:
            return False
        return True

    def read_items(self, frame: Frame, kind: int) -> bool:
        item: Item | None
        root = frame.root
        if frame.equals(kind, "response.output_item.added"):
            value = frame.get(root, "item")
            item = self.item_of(frame, frame.get(value, "id"))
            if item.is_announced:  # Some proxies give every item the same index.
                key = self.stream.key_at(frame, frame.get(root, "output_index")) or 0
                item = self.by_key[key] = self.new_item(None)
            self.announce(frame, item, value)
        elif frame.equals(kind, "response.output_item.done"):
            value = frame.get(root, "item")
            item = self.by_key.get(frame.text(frame.get(value, "call_id")))
            if item is None or item.kind != frame.text(frame.get(value, "type")):  # A call's output has its `call_id`.
                item = self.item_of(frame, frame.get(value, "id"))
            if not item.is_closed:
                self.close_item(frame, item, value)
        elif frame.equals(kind, "response.output_text.annotation.added"):
            item = self.item_of(frame, frame.get(root, "item_id"))
            item.annotations += 1
            self.turn_to(item, True)
            self.stream.pass_extra("annotation", frame, frame.get(root, "annotation"), 0)
        else:
            return False
        return True

    def read_opening(self, frame: Frame, response: int, is_first: bool) -> None:
        stream = self.stream
        if is_first and self.is_created and (stream.outputs or frame.text(frame.get(response, "id")) != stream.id):
            stream.refuse_restart()
        self.is_created |= is_first
        stream.identify(frame, response, "id", "model")
        if self.tools is None:
            tools = frame.get(response, "tools")
            if frame.is_array(tools) and frame.filled(tools):
                self.tools = frame.deferred(tools)

    # Items and their fragments.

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
        if field == _TEXT:
            if item.text is None:
                item.text = self.new_text(item, "message", stream.text_of(self.choice), None)
            return item.text
        if field == _REFUSAL:
            if item.refusal is None:
                item.refusal = self.new_text(item, "message", stream.refusal_of(self.choice), None)
            return item.refusal
        if field == _SUMMARY:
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

    def part_index(self, frame: Frame, field: int) -> int:
        root = frame.root
        return frame.small(frame.get(root, "summary_index") if field == _SUMMARY else frame.get(root, "content_index"))

    def streamed_item(self, frame: Frame) -> Item:
        """The item whose content the frame has. Copilot gives it a new id in every event, and so no heading."""
        id = frame.get(frame.root, "item_id")
        item = self.item_of(frame, id)
        if not item.is_streamed:
            item.is_streamed = True
            if item.id is not None and not item.is_closed and (not id or frame.text(id) == item.id):
                item.heading = new_heading(item.kind or "item", item.id, item.index, item.phase)
                if item.call is not None:
                    self.marks.append(new_mark("call", item.call.number, False, item.heading))
        return item

    def read_delta(self, frame: Frame, field: int) -> None:
        stream = self.stream
        item = self.streamed_item(frame)
        delta = frame.get(frame.root, "delta")
        if not frame.is_text(delta) or item.is_served:
            pass
        elif field == _CALL:
            stream.say(self.call_of(item), frame, delta)
        else:
            if field in (_TEXT, _REFUSAL):
                self.turn_to(item, True)
            text, index = self.text_of(item, field), self.part_index(frame, field)
            if text.part_is_done or (index != text.part and text.given.length):
                text.begin_part(stream, index)
            text.part = index
            stream.say(text, frame, delta)
        logprobs = frame.get(frame.root, "logprobs")
        if frame.filled(logprobs):
            item.has_logprobs = True
            if field == _TEXT:
                self.turn_to(item, True)
            stream.pass_extra("logprobs", frame, logprobs, 0)
        stream.repeatable = True

    def read_done(self, frame: Frame, field: int, whole: int, is_first_word: bool) -> None:
        item, final = self.streamed_item(frame), frame.text(whole)
        if final is None or item.is_served:
            return
        self.stream.outputs += 1
        if field == _CALL:
            self.call_of(item).settle(self.stream, final)
            return
        text, index = self.text_of(item, field), self.part_index(frame, field)
        if index >= 0 and text.part >= 0 and index != text.part:
            if index < text.part:
                return  # The finished item will have it.
            text.begin_part(self.stream, index)
        elif is_first_word and text.part_is_done and text.given.tail_of(text.mended(final), True) != "":
            text.begin_part(self.stream, index)
        if field in (_TEXT, _REFUSAL):
            self.turn_to(item, False)
            self.turn_to(item, text.settle(self.stream, final, True))
        else:
            text.settle(self.stream, final, True)
        text.part_is_done = True
        if index >= 0:
            text.part = index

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
            is_news = self.settle(item, _REASONING, self.joined(frame, frame.get(value, "content"), "text"))
        if item.summary is not None or item.reasoning is None:
            is_news |= self.settle(item, _SUMMARY, self.joined(frame, frame.get(value, "summary"), "text"))
        return is_news

    def close_message(self, frame: Frame, item: Item, parts: int) -> bool:
        stream = self.stream
        self.turn_to(item, False)
        is_news = self.settle(item, _TEXT, self.joined(frame, parts, "text"))
        is_news |= self.settle(item, _REFUSAL, self.joined(frame, parts, "refusal"))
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

    # The end.

    def read_ending(self, frame: Frame, response: int, status: str) -> None:
        stream = self.stream
        self.read_opening(frame, response, False)
        usage = frame.get(response, "usage")
        if frame.get(usage, "input_tokens") or frame.members(usage):
            stream.report_usage(frame, usage, True)
        self.read_output(frame, frame.get(response, "output"))
        stream.extra_once("moderation", frame, frame.get(response, "moderation"), 0)
        stated = frame.text(frame.get(response, "status")) or status
        if status == "completed" and stated in _UNFINISHED:
            status = stated
        error = frame.get(response, "error")
        if status == "failed" or stream.is_substantial(frame, error):
            stream.failure = provider_error({"error": frame.value(error)})
            return
        details = frame.get(response, "incomplete_details") or frame.get(response, "status_details")
        self.finish(self.choice, frame.text(frame.get(details, "reason")) or status, frame, 0)
        self.choice.is_cut |= status != "completed"
        stream.ended = True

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

    @staticmethod
    def count(report: dict[str, Any]) -> Usage:
        return usage_of(
            report,
            number(report, "input_tokens"),
            number(report, "output_tokens"),
            number(report, "total_tokens"),
            number(report, "input_tokens_details", "cached_tokens"),
            number(report, "input_tokens_details", "cache_write_tokens"),
            number(report, "output_tokens_details", "reasoning_tokens"),
        )
