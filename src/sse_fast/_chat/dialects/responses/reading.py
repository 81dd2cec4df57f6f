"""Reads OpenAI Responses.

The API says everything up to five times: in deltas, in a `.done` event, in the finished part, in the finished item and
in the finished response. Servers leave out any of these, so each is read for what the earlier ones did not give.
"""

from __future__ import annotations

from typing import Any

from sse_fast._chat.counts import number, usage_of
from sse_fast._chat.dialects.responses import kinds
from sse_fast._chat.dialects.responses.items import Item
from sse_fast._chat.dialects.responses.kinds import CALL, REASONING, REFUSAL, SUMMARY, TEXT
from sse_fast._chat.dialects.responses.outline import new_heading, new_mark
from sse_fast._chat.dialects.responses.output import OutputReader
from sse_fast._chat.events import StopReason, Usage
from sse_fast._chat.state import StreamState
from sse_fast._errors import provider_error
from sse_fast._json.frame import Frame

_PART_FIELDS = {"output_text": TEXT, "refusal": REFUSAL, "reasoning_text": REASONING, "summary_text": SUMMARY}
_UNFINISHED = frozenset(("incomplete", "failed", "cancelled"))
_MEDIA = frozenset(kinds.MEDIA)


class Reader(OutputReader):
    NAME = "responses"
    REASONS = {
        "completed": StopReason.stop,
        "max_output_tokens": StopReason.length,
        "content_filter": StopReason.content_filter,
    }
    KINDS = frozenset(("annotation", "logprobs", "moderation", *kinds.MEDIA))

    def open(self, stream: StreamState) -> None:
        OutputReader.open(self, stream)
        self.is_created = False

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
            self.read_delta(frame, TEXT)
        elif frame.equals(kind, "response.reasoning_summary_text.delta"):
            self.read_delta(frame, SUMMARY)
        elif frame.equals(kind, "response.reasoning_text.delta") or frame.equals(kind, "response.reasoning.delta"):
            self.read_delta(frame, REASONING)
        elif frame.equals(kind, "response.refusal.delta"):
            self.read_delta(frame, REFUSAL)
        elif frame.equals(kind, "response.function_call_arguments.delta") or frame.equals(
            kind, "response.custom_tool_call_input.delta"
        ):
            self.read_delta(frame, CALL)
        else:
            return False
        return True

    def read_wholes(self, frame: Frame, kind: int) -> bool:
        root = frame.root
        if frame.equals(kind, "response.output_text.done"):
            self.read_done(frame, TEXT, frame.get(root, "text"), True)
        elif frame.equals(kind, "response.reasoning_summary_text.done"):
            self.read_done(frame, SUMMARY, frame.get(root, "text"), True)
        elif frame.equals(kind, "response.reasoning_text.done") or frame.equals(kind, "response.reasoning.done"):
            self.read_done(frame, REASONING, frame.get(root, "text"), True)
        elif frame.equals(kind, "response.refusal.done"):
            self.read_done(frame, REFUSAL, frame.get(root, "refusal") or frame.get(root, "text"), True)
        elif frame.equals(kind, "response.function_call_arguments.done"):
            self.read_done(frame, CALL, frame.get(root, "arguments"), True)
        elif frame.equals(kind, "response.custom_tool_call_input.done"):
            self.read_done(frame, CALL, frame.get(root, "input"), True)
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
            # Some proxies give every item the same index.
            if item.is_announced and not self.is_announced_again(frame, item, value):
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

    # Fragments.

    def part_index(self, frame: Frame, field: int) -> int:
        root = frame.root
        return frame.small(frame.get(root, "summary_index") if field == SUMMARY else frame.get(root, "content_index"))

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
        elif field == CALL:
            stream.say(self.call_of(item), frame, delta)
        else:
            if field in (TEXT, REFUSAL):
                self.turn_to(item, True)
            text, index = self.text_of(item, field), self.part_index(frame, field)
            if text.part_is_done or (index != text.part and text.given.length):
                text.begin_part(stream, index)
            text.part = index
            stream.say(text, frame, delta)
        logprobs = frame.get(frame.root, "logprobs")
        if frame.filled(logprobs):
            item.has_logprobs = True
            if field == TEXT:
                self.turn_to(item, True)
            stream.pass_extra("logprobs", frame, logprobs, 0)
        stream.repeatable = True

    def read_done(self, frame: Frame, field: int, whole: int, is_first_word: bool) -> None:
        item, final = self.streamed_item(frame), frame.text(whole)
        if final is None or item.is_served:
            return
        self.stream.outputs += 1
        if field == CALL:
            self.call_of(item).settle(self.stream, final)
            return
        text, index = self.text_of(item, field), self.part_index(frame, field)
        if index >= 0 and text.part >= 0 and index != text.part:
            if index < text.part:
                return  # The finished item will have it.
            text.begin_part(self.stream, index)
        elif is_first_word and text.part_is_done and text.given.tail_of(text.mended(final), True) != "":
            text.begin_part(self.stream, index)
        if field in (TEXT, REFUSAL):
            self.turn_to(item, False)
            self.turn_to(item, text.settle(self.stream, final, True))
        else:
            text.settle(self.stream, final, True)
        text.part_is_done = True
        if index >= 0:
            text.part = index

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
