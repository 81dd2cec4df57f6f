"""Reads Anthropic Messages."""

from __future__ import annotations

from typing import Any

from sse_fast._chat.blocks import BlockReader, HeldBlock
from sse_fast._chat.channels import TextChannel
from sse_fast._chat.dialect import Dialect
from sse_fast._chat.dialects.anthropic.usage import UsageHistory, count_all
from sse_fast._chat.events import StopReason, Usage
from sse_fast._chat.state import StreamState
from sse_fast._json.frame import Frame
from sse_fast._json.parser import parse_or_text, resolve

_TYPES = (
    "message_start",
    "content_block_start",
    "content_block_delta",
    "content_block_stop",
    "message_delta",
    "message_stop",
)


class Reader(BlockReader):
    NAME = "anthropic"
    REASONS = {
        "end_turn": StopReason.stop,
        "stop_sequence": StopReason.stop,
        "max_tokens": StopReason.length,
        "model_context_window_exceeded": StopReason.length,
        "tool_use": StopReason.tool_calls,
        "refusal": StopReason.content_filter,
    }
    KINDS = ("citation", "signature", "delta")

    def open(self, stream: StreamState) -> None:
        BlockReader.open(self, stream)
        self.history: UsageHistory | None = None
        self.withdrawn_calls = 0
        # The block that was opened last.
        self.index: object = None
        self.kind: str | None = None
        self.channel: TextChannel | None = None  # Where its text goes,
        self.start = 0  # from this character on.

    def claims(self, frame: Frame) -> bool:
        kind = frame.get(frame.root, "type")
        for name in _TYPES:
            if frame.equals(kind, name):
                return True
        return (
            frame.equals(kind, "message")
            and frame.is_array(frame.get(frame.root, "content"))
            and "stop_reason" in frame.value(frame.root)
        )

    def read(self, frame: Frame) -> bool:
        root = frame.root
        kind = frame.get(root, "type")
        if frame.equals(kind, "content_block_delta"):
            self.read_delta(frame, frame.get(root, "index"), frame.get(root, "delta"))
        elif frame.equals(kind, "content_block_start"):
            self.open_block(frame, self.index_in(frame), frame.get(root, "content_block"))
        elif frame.equals(kind, "content_block_stop"):
            self.close_block(self.index_in(frame), frame.is_true(frame.get(root, "incomplete")))
        elif frame.equals(kind, "message_start"):
            self.read_message(frame, frame.get(root, "message"))
        elif frame.equals(kind, "message_delta"):
            self.read_ending(frame, frame.get(root, "delta"), root)
        elif frame.equals(kind, "message_stop"):
            self.stream.ended = True
        elif not self.choice.streamed and self.claims(frame):
            self.read_message(frame, root)
            self.stream.ended = True
        else:
            return False
        self.choice.streamed = True
        return True

    def index_in(self, frame: Frame) -> object:
        return self.index_at(frame, frame.get(frame.root, "index"))

    def read_message(self, frame: Frame, message: int) -> None:
        stream = self.stream
        if self.choice.streamed:
            self.begin_response(frame.text(frame.get(message, "id")))
        stream.identify(frame, message, "id", "model")
        block = frame.first(frame.get(message, "content"))
        while block:
            self.open_block(frame, None, block)
            self.close_block(None, False)
            block = frame.next(block)
        self.read_ending(frame, message, message)

    def read_ending(self, frame: Frame, ending: int, outer: int) -> None:
        stream = self.stream
        reason = frame.text(frame.get(ending, "stop_reason"))
        if reason is not None:
            self.give_signature()
            self.finish(self.choice, reason, frame, 0)
        stream.extra_once("container", frame, frame.get(ending, "container"), 0)
        stream.extra_once("stop_details", frame, frame.get(ending, "stop_details"), 0)
        stream.extra_once("stop_sequence", frame, frame.get(ending, "stop_sequence"), 0)
        stream.extra_once("context_management", frame, frame.get(outer, "context_management"), 0)
        usage = frame.get(outer, "usage")
        if frame.is_object(usage) and (frame.get(usage, "output_tokens") or frame.members(usage)):
            # Each report replaces some members of those before. There are mostly two, which need not be parsed yet.
            if stream.earlier_usage is not None:
                if self.history is None:
                    self.history = UsageHistory()
                stream.keep(self.history.add(resolve(stream.earlier_usage)))
            stream.earlier_usage, stream.usage = stream.usage, frame.deferred(usage)

    def usage(self) -> Usage:
        if self.history is None:
            return Dialect.usage(self)
        return count_all([*self.history.reports(), resolve(self.stream.earlier_usage), resolve(self.stream.usage)])

    def open_block(self, frame: Frame, index: object, start: int) -> None:
        stream = self.stream
        self.begin_block(index)
        follows_text = self.kind == "text"
        kind = frame.get(start, "type")
        self.index, self.channel, self.extras = index, None, 0
        if frame.equals(kind, "text"):
            self.kind = "text"
            if follows_text:  # Citations belong to one block, so say where one begins.
                self.give_extra("text", {"type": "text"})
            self.give_citations(frame, frame.get(start, "citations"))
            self.begin_text(stream.text_of(self.choice), frame, frame.get(start, "text"))
        elif frame.equals(kind, "thinking"):
            self.kind = "thinking"
            self.begin_text(stream.reasoning_of(self.choice), frame, frame.get(start, "thinking"))
            self.signature = frame.text(frame.get(start, "signature"))
        elif frame.equals(kind, "tool_use"):
            self.kind = "tool_use"
            self.open_call(frame, index, start)
        else:
            self.kind = frame.text(kind)
            self.open_server_block(frame, index, start)

    def open_server_block(self, frame: Frame, index: object, start: int) -> None:
        if self.kind is not None:
            self.begin_held(self.kind, frame, index, start)
        if self.kind == "fallback":
            self.stream.model = frame.text(frame.get(frame.get(start, "to"), "model")) or self.stream.model
            self.withdraw_calls()

    def begin_text(self, channel: TextChannel, frame: Frame, text: int) -> None:
        self.channel, self.start = channel, channel.length
        self.stream.say(channel, frame, text)

    def open_call(self, frame: Frame, index: object, start: int) -> None:
        call = self.begin_call(
            frame, index, frame.get(start, "id"), frame.get(start, "name"), frame.get(start, "input")
        )
        self.stream.annotate_call(call, frame, frame.others(start))

    def withdraw_calls(self) -> None:
        """Another model has taken the place of the one that made them."""
        if self.choice.calls is not None:
            for call in self.choice.calls[self.withdrawn_calls :]:
                call.withdraw(self.stream)
            self.withdrawn_calls = len(self.choice.calls)

    def read_delta(self, frame: Frame, index: int, delta: int) -> None:
        stream = self.stream
        kind = frame.get(delta, "type")
        if frame.equals(kind, "text_delta"):
            stream.say(stream.text_of(self.choice), frame, frame.get(delta, "text"))
            stream.repeatable = True
        elif frame.equals(kind, "thinking_delta"):
            stream.say(stream.reasoning_of(self.choice), frame, frame.get(delta, "thinking"))
            stream.repeatable = True
        elif frame.equals(kind, "signature_delta"):
            self.signature = frame.text(frame.get(delta, "signature")) or self.signature
        elif frame.equals(kind, "citations_delta"):
            self.give_filled("citation", frame, frame.get(delta, "citation"))
        else:
            block = self.block_at(self.index_at(frame, index))
            if block is not None and frame.equals(kind, "input_json_delta"):
                self.add_input(block, frame, frame.get(delta, "partial_json"))
                stream.repeatable = True
            elif block is not None and block.call is None and frame.equals(kind, "compaction_delta"):
                block.hold(stream, frame.size)
                block.start = resolve(block.start)
                block.start.update({name: frame.value(node) for name, node in (frame.others(delta) or {}).items()})
            else:
                self.give_filled("delta", frame, delta)

    def close_block(self, index: object, is_withdrawn: bool) -> None:
        block = self.end_block(index)
        if not is_withdrawn:
            return
        is_last = index == self.index
        # A turn leaves out the `extras` that come right before this marker.
        marker = {"block": self.kind if block is None else block.kind, "extras": self.extras if is_last else 0}
        if block is not None and block.call is not None:
            block.call.incomplete = block.call.is_withdrawn = True
            marker["tool_call"] = block.call.number
        elif is_last and self.channel is not None:
            self.channel.flush(self.stream)
            if self.channel.length > self.start:
                self.channel.replace(self.stream, self.start, self.channel.length, "")
        self.channel, self.extras = None, 0
        self.stream.extra("incomplete", marker, 0)

    def assemble(self, block: HeldBlock, start: Any) -> object:
        if block.input is None:
            return start
        return {**resolve(start), "input": parse_or_text(block.input.text().encode())}

    @classmethod
    def tally(cls, reports: list[dict[str, Any]]) -> Usage:
        return count_all(reports)
