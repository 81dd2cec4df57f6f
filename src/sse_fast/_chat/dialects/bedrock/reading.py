"""Reads Bedrock's ConverseStream, where each frame has one member that is named after its event."""

from __future__ import annotations

from typing import Any

from sse_fast._chat.blocks import BlockReader, HeldBlock
from sse_fast._chat.counts import number, usage_of
from sse_fast._chat.dialects.bedrock.content import assembled
from sse_fast._chat.events import StopReason, Usage
from sse_fast._chat.state import StreamState
from sse_fast._json.frame import Frame
from sse_fast._json.parser import resolve

_EVENTS = ("messageStart", "contentBlockStart", "contentBlockDelta", "contentBlockStop", "messageStop")


class Reader(BlockReader):
    NAME = "bedrock"
    REASONS = {
        "end_turn": StopReason.stop,
        "stop_sequence": StopReason.stop,
        "max_tokens": StopReason.length,
        "model_context_window_exceeded": StopReason.length,
        "tool_use": StopReason.tool_calls,
        "guardrail_intervened": StopReason.content_filter,
        "content_filtered": StopReason.content_filter,
        "refusal": StopReason.content_filter,
    }
    KINDS = ("citation", "signature", "text", "delta")

    def open(self, stream: StreamState) -> None:
        BlockReader.open(self, stream)
        # A text block has no start event: it begins where the last block ended.
        self.text_start = 0
        self.is_cited = False

    def claims(self, frame: Frame) -> bool:
        for name in _EVENTS:
            if frame.is_object(frame.get(frame.root, name)):
                return True
        return self.is_body(frame)

    def is_body(self, frame: Frame) -> bool:
        root = frame.root
        return frame.is_text(frame.get(root, "stopReason")) and frame.is_object(frame.get(root, "output"))

    def read(self, frame: Frame) -> bool:
        root = frame.root
        if event := frame.get(root, "contentBlockDelta"):
            self.read_delta(frame, frame.get(event, "contentBlockIndex"), frame.get(event, "delta"))
        elif event := frame.get(root, "contentBlockStop"):
            self.end_text()
            self.end_block(self.index_at(frame, frame.get(event, "contentBlockIndex")))
        elif event := frame.get(root, "contentBlockStart"):
            index = self.index_at(frame, frame.get(event, "contentBlockIndex"))
            self.open_block(frame, index, frame.get(event, "start"))
        elif frame.get(root, "messageStart"):
            if self.stream.outputs or self.held:  # No id tells a retry from the first attempt.
                self.stream.refuse_restart()
        elif event := frame.get(root, "messageStop"):
            self.read_stop(frame, event)
        elif event := frame.get(root, "metadata"):
            self.read_metadata(frame, event)
        elif self.is_body(frame):
            self.read_body(frame)
        else:
            return False
        return True

    def read_body(self, frame: Frame) -> None:
        if self.stream.outputs:
            self.stream.refuse_restart()
        block = frame.first(frame.get(frame.get(frame.get(frame.root, "output"), "message"), "content"))
        while block:
            self.open_block(frame, None, block)
            self.end_text()
            self.end_block(None)
            block = frame.next(block)
        self.read_stop(frame, frame.root)
        self.read_metadata(frame, frame.root)
        self.stream.ended = True

    def read_stop(self, frame: Frame, event: int) -> None:
        self.end_text()
        self.give_signature()
        kind = "additionalModelResponseFields"
        self.stream.extra_once(kind, frame, frame.get(event, kind), 0)
        reason = frame.text(frame.get(event, "stopReason"))
        if reason is not None:
            self.finish(self.choice, reason, frame, 0)

    def read_metadata(self, frame: Frame, event: int) -> None:
        stream = self.stream
        trace = frame.get(event, "trace")
        if trace:
            stream.extra_once("trace", frame, trace, 0)
            stream.model = frame.text(frame.get(frame.get(trace, "promptRouter"), "invokedModelId")) or stream.model
        usage = frame.get(event, "usage")
        if frame.is_object(usage) and frame.filled(usage):
            stream.report_usage(frame, usage, frame.filled(frame.get(usage, "inputTokens")))
            stream.ended = self.choice.raw_reason is not None

    def open_block(self, frame: Frame, index: object, start: int) -> None:
        """Takes the start of a streamed block, or the whole of an unstreamed one."""
        stream = self.stream
        self.end_text()
        self.begin_block(index)
        for kind, body in frame.members(start).items():
            if kind == "text":
                stream.say(stream.text_of(self.choice), frame, body)
            elif kind == "citationsContent":
                self.read_cited(frame, body)
            elif kind == "reasoningContent" and not frame.get(body, "redactedContent"):
                self.read_reasoning(frame, frame.get(body, "reasoningText"))
            elif kind == "toolUse" and not frame.equals(frame.get(body, "type"), "server_tool_use"):
                id, name = frame.get(body, "toolUseId"), frame.get(body, "name")
                call = self.begin_call(frame, index, id, name, frame.get(body, "input"))
                stream.annotate_call(call, frame, frame.others(body))
            elif frame.is_object(body):
                self.end_block(index)
                self.begin_held(kind, frame, index, body)
                if kind == "toolResult":
                    self.note_result(frame.text(frame.get(body, "toolUseId")))

    def read_cited(self, frame: Frame, body: int) -> None:
        self.cite(frame, frame.get(body, "citations"))
        piece = frame.first(frame.get(body, "content"))
        while piece:
            self.stream.say(self.stream.text_of(self.choice), frame, frame.get(piece, "text"))
            piece = frame.next(piece)

    def read_reasoning(self, frame: Frame, reasoning: int) -> None:
        self.stream.say(self.stream.reasoning_of(self.choice), frame, frame.get(reasoning, "text"))
        signature = frame.text(frame.get(reasoning, "signature"))
        if signature is not None:
            self.signature, self.stream.changed = signature, True

    def cite(self, frame: Frame, citations: int) -> None:
        self.is_cited = True
        self.give_citations(frame, citations)

    def end_text(self) -> None:
        """Says how much text the citations of the block that ends here belong to."""
        length = 0 if self.choice.text is None else self.choice.text.length
        if self.is_cited:
            self.give_extra("text", {"length": length - self.text_start})
        self.text_start, self.is_cited = length, False

    def read_delta(self, frame: Frame, index: int, delta: int) -> None:
        stream = self.stream
        stream.repeatable = True
        if body := frame.get(delta, "reasoningContent"):
            self.read_reasoning(frame, body)
            if frame.is_text(frame.get(body, "redactedContent")):
                self.hold_delta("reasoningContent", frame, index, body)
        if body := frame.get(delta, "text"):
            self.give_signature()
            stream.say(stream.text_of(self.choice), frame, body)
        if body := frame.get(delta, "citation"):
            self.cite(frame, body)
        if body := frame.get(delta, "toolUse"):
            block = self.block_at(self.index_at(frame, index))
            if block is not None and (block.call is not None or block.kind == "toolUse"):
                self.add_input(block, frame, frame.get(body, "input"))
            else:
                self.hold_delta("toolUse", frame, index, body)
        others = frame.others(delta)
        if others is not None:
            for kind, body in others.items():
                self.hold_delta(kind, frame, index, body)

    def hold_delta(self, kind: str, frame: Frame, index: int, body: int) -> None:
        self.stream.changed = True
        key = self.index_at(frame, index)
        block = self.block_at(key)
        if block is None and kind == "reasoningContent":
            block = self.begin_held(kind, frame, key, 0)
        if block is not None and block.call is None and block.kind == kind:
            block.add_delta(self.stream, frame, body)
        elif frame.filled(body):
            self.give_extra("delta", {kind: frame.value(body)})

    def assemble(self, block: HeldBlock, start: Any) -> object:
        deltas = [resolve(delta) for delta in block.deltas or ()]
        return assembled(block.kind, resolve(start) or {}, deltas, "" if block.input is None else block.input.text())

    def flush(self) -> None:
        self.end_text()
        BlockReader.flush(self)

    @staticmethod
    def count(report: dict[str, Any]) -> Usage:
        # Nova, through InvokeModel, has the longer names.
        read = number(report, "cacheReadInputTokens") or number(report, "cacheReadInputTokenCount")
        written = number(report, "cacheWriteInputTokens") or number(report, "cacheWriteInputTokenCount")
        prompt, completion = number(report, "inputTokens"), number(report, "outputTokens")
        return usage_of(report, prompt + read + written, completion, 0, read, written)
