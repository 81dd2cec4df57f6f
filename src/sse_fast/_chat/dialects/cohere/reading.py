"""Reads Cohere's Chat v2. Content, calls and citations are each numbered from 0, so only calls are blocks here."""

from __future__ import annotations

from typing import Any

from sse_fast._chat.blocks import BlockReader
from sse_fast._chat.counts import number, usage_of
from sse_fast._chat.events import StopReason, Usage
from sse_fast._chat.state import StreamState
from sse_fast._errors import ProviderError
from sse_fast._json.frame import Frame


class Reader(BlockReader):
    NAME = "cohere"
    REASONS = {
        "COMPLETE": StopReason.stop,
        "STOP_SEQUENCE": StopReason.stop,
        "MAX_TOKENS": StopReason.length,
        "TOOL_CALL": StopReason.tool_calls,
    }

    def open(self, stream: StreamState) -> None:
        BlockReader.open(self, stream)
        self.field: str | None = None  # Where the latest reasoning came.

    def is_carrier(self, frame: Frame, kind: int) -> bool:
        """Whether such an event has a piece of the message other than a call."""
        return (
            frame.equals(kind, "content-delta")
            or frame.equals(kind, "tool-plan-delta")
            or frame.equals(kind, "content-start")
            or frame.equals(kind, "citation-start")
        )

    def is_stop(self, frame: Frame, kind: int) -> bool:
        return (
            frame.equals(kind, "content-end")
            or frame.equals(kind, "tool-call-end")
            or frame.equals(kind, "citation-end")
        )

    def claims(self, frame: Frame) -> bool:
        kind = frame.get(frame.root, "type")
        return (
            frame.equals(kind, "message-start")
            or frame.equals(kind, "message-end")
            or frame.equals(kind, "tool-call-start")
            or self.is_carrier(frame, kind)
            or self.is_body(frame)
        )

    def is_body(self, frame: Frame) -> bool:
        root = frame.root
        return frame.is_text(frame.get(root, "finish_reason")) and frame.is_object(frame.get(root, "message"))

    def read(self, frame: Frame) -> bool:
        stream, root = self.stream, frame.root
        kind = frame.get(root, "type")
        if self.is_carrier(frame, kind):
            self.read_message(frame, self.message_in(frame))
            if logprobs := frame.get(root, "logprobs"):
                stream.pass_extra("logprobs", frame, logprobs, 0)
            stream.repeatable = True
        elif frame.equals(kind, "tool-call-delta"):
            self.read_arguments(frame, frame.get(self.message_in(frame), "tool_calls"))
        elif frame.equals(kind, "tool-call-start"):
            index = self.index_at(frame, frame.get(root, "index"))
            self.open_call(frame, index, frame.get(self.message_in(frame), "tool_calls"))
        elif frame.equals(kind, "message-start"):
            self.read_start(frame, self.message_in(frame))
        elif frame.equals(kind, "message-end"):
            self.check_id(frame.text(frame.get(root, "id")))
            self.read_ending(frame, frame.get(root, "delta"))
        elif self.is_stop(frame, kind) or frame.equals(kind, "debug"):
            pass
        elif self.is_body(frame):
            self.read_start(frame, frame.get(root, "message"))
            item = frame.first(frame.get(root, "logprobs"))
            while item:
                self.give_filled("logprobs", frame, item)
                item = frame.next(item)
            self.read_ending(frame, root)
        else:
            return False
        return True

    def message_in(self, frame: Frame) -> int:
        return frame.get(frame.get(frame.root, "delta"), "message")

    def read_start(self, frame: Frame, message: int) -> None:
        id = frame.text(frame.get(frame.root, "id"))
        self.check_id(id)
        if self.stream.outputs:
            self.stream.refuse_restart()
        self.stream.id = self.stream.id or id
        self.read_message(frame, message)

    def read_message(self, frame: Frame, message: int) -> None:
        """In a delta `content` is one item, and in a whole message an array of them."""
        if plan := frame.get(message, "tool_plan"):
            self.reason("tool_plan", frame, plan)
        content = frame.get(message, "content")
        if frame.is_object(content):
            self.read_content(frame, content)
        elif frame.is_text(content):
            self.stream.say(self.stream.text_of(self.choice), frame, content)
        item = frame.first(content)
        while item:
            self.read_content(frame, item)
            item = frame.next(item)
        item = frame.first(frame.get(message, "tool_calls"))
        while item:
            self.open_call(frame, None, item)
            self.end_block(None)
            item = frame.next(item)
        if citations := frame.get(message, "citations"):
            self.give_citations(frame, citations)

    def read_content(self, frame: Frame, item: int) -> None:
        thinking, text = frame.get(item, "thinking"), frame.get(item, "text")
        self.reason("thinking", frame, thinking)
        if frame.is_text(text):
            self.stream.say(self.stream.text_of(self.choice), frame, text)
        elif not thinking and not text:
            frame.get(item, "type")
            if frame.others(item) is not None:
                self.give_extra("content", frame.deferred(item))

    def reason(self, field: str, frame: Frame, text: int) -> None:
        """A plan and thinking go back apart, so an extra says where one follows the other."""
        stream = self.stream
        if not frame.is_text(text):
            return
        if stream.reasoning_field is None:
            stream.reasoning_field = self.field = field
        elif field != self.field:
            self.field = field
            self.give_extra("reasoning_field", field)
        stream.say(stream.reasoning_of(self.choice), frame, text)

    def open_call(self, frame: Frame, index: object, entry: int) -> None:
        if frame.is_object(entry):
            function = frame.get(entry, "function")
            self.begin_block(index)
            call = self.begin_call(frame, index, frame.get(entry, "id"), frame.get(function, "name"), 0)
            block = self.block_at(index)
            assert block is not None
            self.add_input(block, frame, frame.get(function, "arguments"))
            frame.get(entry, "type")
            self.stream.annotate_call(call, frame, frame.others(entry))

    def read_arguments(self, frame: Frame, entry: int) -> None:
        block = self.block_at(self.index_at(frame, frame.get(frame.root, "index")))
        if block is None:
            self.give_filled("delta", frame, entry)
        else:
            self.add_input(block, frame, frame.get(frame.get(entry, "function"), "arguments"))
            self.stream.repeatable = True

    def read_ending(self, frame: Frame, ending: int) -> None:
        stream = self.stream
        usage = frame.get(ending, "usage")
        if frame.is_object(usage) and frame.filled(usage):
            stream.report_usage(frame, usage, True)
        reason, error = frame.text(frame.get(ending, "finish_reason")), frame.get(ending, "error")
        if reason is not None:
            self.finish(self.choice, reason, frame, error)
        if stream.failure is None and frame.is_text(error):
            self.choice.is_cut = True
            stream.failure = ProviderError(frame.text(error) or "", None, None, frame.value(frame.root))
        stream.ended = True

    @staticmethod
    def count(report: dict[str, Any]) -> Usage:
        name = "tokens" if report.get("tokens") else "billed_units"  # The latter leave out Cohere's own prompt.
        prompt, completion = number(report, name, "input_tokens"), number(report, name, "output_tokens")
        cached, reasoning = number(report, "cached_tokens"), number(report, "tokens", "reasoning_tokens")
        return usage_of(report, prompt, completion, 0, cached, 0, reasoning)
