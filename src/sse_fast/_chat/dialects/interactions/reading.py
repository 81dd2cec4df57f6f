"""Reads Gemini's Interactions API.

Its first version had `content.*` events and `outputs` in the place of `step.*` events and `steps`. There a piece of
content is a step of its own, and a call comes whole in one delta.
"""

from __future__ import annotations

from typing import Any

from sse_fast._chat.blocks import BlockReader, HeldBlock
from sse_fast._chat.counts import number, usage_of
from sse_fast._chat.dialects.interactions.steps import MEDIA, assembled
from sse_fast._chat.events import StopReason, Usage
from sse_fast._chat.state import StreamState
from sse_fast._errors import provider_error
from sse_fast._json.frame import Frame
from sse_fast._json.parser import resolve

_FAMILIES = ("interaction.", "step.", "content.")
_OPENINGS = ("interaction.created", "interaction.start")
_ENDINGS = ("interaction.completed", "interaction.complete")
_RUNNING = ("in_progress", "queued")
_FAILED = ("failed", "cancelled")


class Reader(BlockReader):
    NAME = "interactions"
    REASONS = {
        "completed": StopReason.stop,
        "idle": StopReason.stop,
        "requires_action": StopReason.tool_calls,
        "incomplete": StopReason.length,
        "budget_exceeded": StopReason.length,
        "requires_continuation": StopReason.length,
    }
    KINDS = ("citation", "signature", "text", "content", "thought_summary", "delta", "continuation_token")

    def open(self, stream: StreamState) -> None:
        BlockReader.open(self, stream)
        self.has_steps = False
        self.text_start = 0  # How much text there was when the last piece of content began.

    def claims(self, frame: Frame) -> bool:
        root = frame.root
        kind = frame.text(frame.get(root, "event_type"))
        if kind is None:
            return self.is_body(frame)
        return kind.startswith(_FAMILIES) and (
            kind.startswith("interaction.")
            or frame.is_object(frame.get(root, "step") or frame.get(root, "content") or frame.get(root, "delta"))
        )

    def is_body(self, frame: Frame) -> bool:
        root = frame.root
        return frame.equals(frame.get(root, "object"), "interaction") or (
            frame.is_array(frame.get(root, "steps") or frame.get(root, "outputs"))
            and frame.is_text(frame.get(root, "model") or frame.get(root, "agent"))
            and frame.is_text(frame.get(root, "status"))
        )

    def read(self, frame: Frame) -> bool:
        root = frame.root
        kind = frame.text(frame.get(root, "event_type"))
        if kind is None:
            if not self.is_body(frame):
                return False
            self.read_interaction(frame, root, "", True)
        elif kind == "step.delta" or kind == "content.delta":
            self.read_usage(frame, root)
            self.read_delta(frame, frame.get(root, "index"), frame.get(root, "delta"))
        elif kind == "step.start" or kind == "content.start":
            self.read_usage(frame, root)
            step = frame.get(root, "step") or frame.get(root, "content")
            self.open_step(frame, self.index_at(frame, frame.get(root, "index")), step)
        elif kind == "step.stop" or kind == "content.stop":
            self.read_usage(frame, root)
            self.end_block(self.index_at(frame, frame.get(root, "index")))
        elif kind.startswith("interaction."):
            self.read_usage(frame, root)
            self.read_interaction(frame, frame.get(root, "interaction") or root, kind, kind in _ENDINGS)
        elif kind == "error":
            self.stream.failure = provider_error(frame.value(root))
        else:
            return False
        return True

    def read_usage(self, frame: Frame, node: int) -> None:
        """Each report is of all that has been used so far."""
        metadata = frame.get(node, "metadata")
        usage = frame.get(node, "usage") or frame.get(metadata, "total_usage") or frame.get(metadata, "usage")
        if frame.is_object(usage) and frame.filled(usage):
            self.stream.report_usage(frame, usage, frame.filled(frame.get(usage, "total_input_tokens")))

    def read_interaction(self, frame: Frame, interaction: int, kind: str, is_last: bool) -> None:
        stream = self.stream
        id = frame.text(frame.get(interaction, "id") or frame.get(interaction, "interaction_id"))
        if kind in _OPENINGS:
            self.begin_response(id)
        else:
            self.check_id(id)
        stream.id = stream.id or id
        stream.model = stream.model or frame.text(frame.get(interaction, "model") or frame.get(interaction, "agent"))
        self.read_usage(frame, interaction)
        if is_last and not self.has_steps:
            self.read_steps(frame, frame.get(interaction, "steps") or frame.get(interaction, "outputs"))
        stream.extra_once("continuation_token", frame, frame.get(interaction, "continuation_token"), 0)
        status = frame.text(frame.get(interaction, "status"))
        if status is None and kind in _ENDINGS:
            status = "completed"
        elif status is None and kind.removeprefix("interaction.") in _FAILED:
            status = kind.removeprefix("interaction.")
        if status in _RUNNING:
            self.resume()
        elif status is not None and (
            is_last or status in _FAILED or (status in self.REASONS and kind not in _OPENINGS)
        ):
            self.give_signature()
            error = frame.first(frame.get(interaction, "errors")) or frame.get(interaction, "error")
            self.finish(self.choice, status, frame, frame.get(error, "message"))
            stream.ended = is_last

    def resume(self) -> None:
        """The status that was last reported was not the final one."""
        if self.choice.raw_reason is not None:
            self.stream.keep(-len(self.choice.raw_reason))
            self.choice.raw_reason = self.choice.reason = None
            self.stream.changed = True

    def read_steps(self, frame: Frame, steps: int) -> None:
        """A stored interaction begins with the conversation so far, which is no part of the answer."""
        step = first = frame.first(steps)
        while step:
            is_input = frame.equals(frame.get(step, "type"), "user_input")
            step = frame.next(step)
            if is_input:
                first = step
        while first:
            self.open_step(frame, None, first)
            self.end_block(None)
            first = frame.next(first)

    def open_step(self, frame: Frame, index: object, step: int) -> None:
        self.has_steps = True
        self.resume()
        self.begin_block(index)
        kind = frame.text(frame.get(step, "type"))
        if kind == "model_output":
            self.read_output(frame, step)
        elif kind == "thought":
            item = frame.first(frame.get(step, "summary"))
            while item:
                self.read_summary(frame, item)
                item = frame.next(item)
            self.signature = frame.text(frame.get(step, "signature"))
        elif kind == "function_call":
            if frame.is_text(frame.get(step, "name")):
                self.open_call(frame, index, step)
        elif kind == "text" or kind in MEDIA:
            self.begin_content()
            self.read_content(frame, step)
        elif kind is not None:
            self.begin_held(kind, frame, index, step)
            self.note_result(frame.text(frame.get(step, "call_id")))

    def read_output(self, frame: Frame, step: int) -> None:
        self.begin_content()
        item = frame.first(frame.get(step, "content"))
        while item:
            self.read_content(frame, item)
            item = frame.next(item)
            if frame.get(item, "text"):
                self.begin_content()
        error = frame.get(step, "error")
        if self.stream.is_substantial(frame, error):
            self.stream.failure = provider_error({"error": frame.value(error)})

    def begin_content(self) -> None:
        """Annotations count from the start of their own text, so say where one ends."""
        if self.choice.text is not None and self.choice.text.length > self.text_start:
            self.text_start = self.choice.text.length
            self.give_extra("text", {"type": "text"})

    def read_content(self, frame: Frame, item: int) -> None:
        kind, text = frame.get(item, "type"), frame.get(item, "text")
        if text or frame.equals(kind, "text"):
            self.stream.say(self.stream.text_of(self.choice), frame, text)
            self.give_citations(frame, frame.get(item, "annotations"))
        elif frame.others(item) is not None:
            self.stream.pass_extra("content", frame, item, 0)

    def read_summary(self, frame: Frame, item: int) -> None:
        text = frame.get(item, "text")
        if text or frame.equals(frame.get(item, "type"), "text"):
            self.stream.say(self.stream.reasoning_of(self.choice), frame, text)
        else:
            self.give_filled("thought_summary", frame, item)

    def open_call(self, frame: Frame, index: object, step: int) -> None:
        id, name = frame.get(step, "id"), frame.get(step, "name")
        call = self.begin_call(frame, index, id, name, frame.get(step, "arguments"))
        others = frame.others(step)
        if others is not None:
            self.stream.annotate_call(call, frame, {key: node for key, node in others.items() if frame.filled(node)})

    def read_delta(self, frame: Frame, index: int, delta: int) -> None:
        stream = self.stream
        self.has_steps = True
        self.resume()
        kind = frame.text(frame.get(delta, "type"))
        if kind is None or kind == "text" or kind in MEDIA:
            self.read_content(frame, delta)
            stream.repeatable = True
        elif kind == "thought_summary":
            self.read_summary(frame, frame.get(delta, "content") or delta)
            stream.repeatable = True
        elif kind == "thought_signature":
            self.signature = frame.text(frame.get(delta, "signature")) or self.signature
        elif kind.startswith("text_annotation"):
            self.give_citations(frame, frame.get(delta, "annotations"))
        else:
            self.read_tool_delta(frame, self.index_at(frame, index), kind, delta)

    def read_tool_delta(self, frame: Frame, index: object, kind: str, delta: int) -> None:
        block = self.block_at(index)
        if kind == "arguments_delta" and block is not None:
            self.add_input(block, frame, frame.get(delta, "arguments"))
            self.stream.repeatable = True
        elif kind == "function_call":
            self.read_whole_call(frame, index, block, delta)
        elif block is not None and block.call is None and block.kind == kind:
            block.add_delta(self.stream, frame, delta)
            self.note_result(frame.text(frame.get(delta, "call_id")))
        else:
            self.give_filled("delta", frame, delta)

    def read_whole_call(self, frame: Frame, index: object, block: HeldBlock | None, delta: int) -> None:
        id = frame.text(frame.get(delta, "id"))
        if block is not None and block.call is not None and (id is None or id == (block.call.id or id)):
            self.stream.describe_call(block.call, id, frame.text(frame.get(delta, "name")), None)
            self.add_input(block, frame, frame.get(delta, "arguments"))
        else:
            self.begin_block(index)
            self.open_call(frame, index, delta)
            self.end_block(index)

    def assemble(self, block: HeldBlock, start: Any) -> object:
        if block.deltas is None and block.input is None:
            return start
        deltas = [resolve(delta) for delta in block.deltas or ()]
        return assembled(resolve(start), deltas, "" if block.input is None else block.input.text())

    @staticmethod
    def count(report: dict[str, Any]) -> Usage:
        # The first version said `total_reasoning_tokens`.
        thoughts = number(report, "total_thought_tokens") or number(report, "total_reasoning_tokens")
        prompt = number(report, "total_input_tokens") + number(report, "total_tool_use_tokens")
        completion = number(report, "total_output_tokens") + thoughts
        return usage_of(report, prompt, completion, 0, number(report, "total_cached_tokens"), 0, thoughts)
