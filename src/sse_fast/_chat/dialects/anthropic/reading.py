"""Anthropic Messages."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from sse_fast._chat.dialect import Dialect
from sse_fast._chat.events import ExtraDelta, ReasoningDelta, StopReason, TextDelta, ToolCallDelta, Usage
from sse_fast._chat.roles import FIXED, FRAGMENT, IGNORED, OTHERS
from sse_fast._chat.state import Call, Counter, Lane, Sink
from sse_fast._errors import too_large
from sse_fast._json import parse_or_text
from sse_fast._surrogates import join_pairs

if TYPE_CHECKING:
    from sse_fast._chat.response import Choice

_TYPES = (
    "message_start",
    "content_block_start",
    "content_block_delta",
    "content_block_stop",
    "message_delta",
    "message_stop",
)


class Block(Sink):
    """An open `tool_use` block, or a server-side block that is held until it is whole."""

    def __init__(self, start: dict[str, Any], call: Call | None, held: Counter, limit: int) -> None:
        self.start = start
        self.call = call
        self.fragments: list[str] = []
        self.size = 0
        self.held = held  # By all the open blocks.
        self.limit = limit

    def hold(self, size: int) -> None:
        self.size += size
        self.held.value += size
        if self.held.value > self.limit:
            raise too_large(self.limit)

    def add(self, text: str) -> int:
        self.hold(len(text))
        self.fragments.append(text)
        return 0


class Anthropic(Dialect):
    NAME = "anthropic"
    REASONS = {
        "end_turn": StopReason.stop,
        "stop_sequence": StopReason.stop,
        "max_tokens": StopReason.length,
        "model_context_window_exceeded": StopReason.length,
        "tool_use": StopReason.tool_calls,
        "refusal": StopReason.content_filter,
    }
    ROLES = {
        OTHERS: IGNORED,
        "index": FIXED,
        "delta": {"text": FRAGMENT, "thinking": FRAGMENT, "partial_json": FRAGMENT},
    }

    def __init__(self, events: list[Any], limit: int) -> None:
        Dialect.__init__(self, events, limit)
        self.blocks: dict[object, Block] = {}
        self.held = Counter()
        self.last_type: object = None

    @staticmethod
    def claims(frame: dict[str, Any]) -> bool:
        kind = frame.get("type")
        return kind in _TYPES or (kind == "message" and type(frame.get("content")) is list and "stop_reason" in frame)

    def read(self, frame: dict[str, Any]) -> None:
        kind = frame.get("type")
        lane = self.lane(0)
        if kind == "content_block_delta":
            self.read_delta(lane, self.number(frame.get("index")), self.members(frame.get("delta")))
            return
        if kind == "content_block_start":
            self.open_block(lane, self.number(frame.get("index")), self.members(frame.get("content_block")))
        elif kind == "content_block_stop":
            self.close_block(lane, self.number(frame.get("index")), frame.get("incomplete") is True)
        elif kind == "message_start":
            self.read_message(lane, self.members(frame.get("message")))
        elif kind == "message_delta":
            self.read_ending(lane, self.members(frame.get("delta")), frame.get("usage"))
        elif kind == "message_stop":
            self.ended = True
        elif kind == "message" and not lane.streamed and self.claims(frame):
            self.read_message(lane, frame)
            self.ended = True
        else:
            return
        lane.streamed = self.unsettled = True

    def read_message(self, lane: Lane, message: dict[str, Any]) -> None:
        self.identify(message.get("id"), message.get("model"))
        for block in self.elements(message.get("content")):
            self.open_block(lane, None, self.members(block))
            self.close_block(lane, None, False)
        self.read_ending(lane, message, message.get("usage"))

    def read_ending(self, lane: Lane, ending: dict[str, Any], usage: object) -> None:
        lane.finish = self.string(ending.get("stop_reason")) or lane.finish
        for kind in ("container", "stop_details"):
            self.extra_once(lane, kind, ending.get(kind))
        counts = self.without(self.members(usage), ())
        if counts:
            if self.usage is None:
                self.usage = {}
            for name in counts:
                if name not in self.usage:
                    self.admit()
            self.usage.update(counts)

    def open_block(self, lane: Lane, index: object, start: dict[str, Any]) -> None:
        self.close_block(lane, index, False)
        kind = self.string(start.get("type"))
        if kind == "text":
            if self.last_type == "text":
                self.extra(lane, "text", {"type": "text"})  # Citations belong to one block, so say where one begins.
            for citation in self.elements(start.get("citations")):
                self.extra(lane, "citation", citation)
            self.say(TextDelta, lane, start.get("text"))
        elif kind == "thinking":
            self.say(ReasoningDelta, lane, start.get("thinking"))
            self.extra(lane, "signature", self.string(start.get("signature")))
        elif kind == "tool_use":
            block = self.blocks[index] = Block(start, self.open_call(lane, index), self.held, self.limit)
            assert block.call is not None
            block.hold(0 if index is None else len(self.raw))
            self.call(lane, block.call, start.get("id"), start.get("name"), None)
            others = self.without(start, ("type", "id", "name", "input"))
            if others:
                self.extra(lane, "tool_call", {**others, "index": block.call.number})
        elif kind is not None:
            self.admit()
            block = self.blocks[index] = Block(start, None, self.held, self.limit)
            block.hold(0 if index is None else len(self.raw))
            if kind == "fallback":
                self.model = self.string(self.members(start.get("to")).get("model")) or self.model
        self.last_type = kind

    def read_delta(self, lane: Lane, index: object, delta: dict[str, Any]) -> None:
        kind = delta.get("type")
        block = self.blocks.get(index)
        if kind == "text_delta":
            self.say(TextDelta, lane, delta.get("text"))
        elif kind == "thinking_delta":
            self.say(ReasoningDelta, lane, delta.get("thinking"))
        elif kind == "signature_delta":
            self.extra(lane, "signature", self.string(delta.get("signature")))
        elif kind == "citations_delta":
            self.extra(lane, "citation", delta.get("citation"))
        elif block is None:
            self.extra(lane, "delta", delta)
        elif kind == "input_json_delta" and block.call is not None:
            self.call(lane, block.call, None, None, delta.get("partial_json"))
        elif kind == "input_json_delta":
            fragment = self.string(delta.get("partial_json"))
            if fragment is not None:
                self.pour(block, fragment)
        elif kind == "compaction_delta":
            block.hold(len(self.raw))
            block.start.update(self.without(delta, ("type",)))
        else:
            self.extra(lane, "delta", delta)

    def close_block(self, lane: Lane, index: object, incomplete: bool) -> None:
        block = self.blocks.pop(index, None)
        if block is not None:
            self.held.value -= block.size
            if block.call is not None:
                if not block.call.started:
                    self.call(lane, block.call, None, None, block.start.get("input"))
            else:
                if block.fragments:
                    block.start["input"] = parse_or_text(join_pairs("".join(block.fragments)).encode())
                self.extra(lane, block.start["type"], block.start)
        if incomplete:
            withdrawn = {"block": self.last_type if block is None else block.start["type"]}
            if block is not None and block.call is not None:
                withdrawn["tool_call"] = block.call.number
            self.extra(lane, "incomplete", withdrawn)

    def flush(self) -> None:
        for index in list(self.blocks):
            self.close_block(self.lane(0), index, False)
        Dialect.flush(self)

    def count(self, usage: dict[str, Any]) -> Any:
        read = self.number(usage.get("cache_read_input_tokens"))
        written = self.number(usage.get("cache_creation_input_tokens"))
        prompt = self.number(usage.get("input_tokens")) + read + written
        completion = self.number(usage.get("output_tokens"))
        thinking = self.number(self.members(usage.get("output_tokens_details")).get("thinking_tokens"))
        return Usage(prompt, completion, prompt + completion, read, written, thinking, 0.0, usage)

    @staticmethod
    def to_messages(choice: Choice, reasoning_field: str | None) -> list[dict[str, Any]]:
        blocks: list[dict[str, Any]] = []

        def current(kind: str) -> dict[str, Any]:
            if not blocks or blocks[-1]["type"] != kind or blocks[-1].get("signature"):
                blocks.append({"type": kind, "signature": ""} if kind == "thinking" else {"type": kind})
            blocks[-1].setdefault(kind, "")
            return blocks[-1]

        for part in choice.parts():
            if type(part) is TextDelta:
                current("text")["text"] += part.text
            elif type(part) is ReasoningDelta:
                current("thinking")["thinking"] += part.text
            elif type(part) is ToolCallDelta:
                call = choice.tool_calls[part.index]
                arguments = {} if call.incomplete else call.json()
                blocks.append({"type": "tool_use", "id": call.id, "name": call.name, "input": arguments})
            elif type(part) is not ExtraDelta:
                continue
            elif part.kind == "signature":
                current("thinking")["signature"] = part.value
            elif part.kind == "citation":
                current("text").setdefault("citations", []).append(part.value)
            elif type(part.value) is not dict:
                continue
            elif part.value.get("type") == part.kind:
                blocks.append(dict(part.value))
            elif part.kind == "tool_call" and blocks:
                blocks[-1].update({key: value for key, value in part.value.items() if key != "index"})
            elif part.kind == "incomplete" and blocks and blocks[-1]["type"] == part.value.get("block"):
                blocks.pop()
        # The API refuses an empty text block, and a turn without content.
        blocks = [block for block in blocks if block["type"] != "text" or block.get("text")]
        return [{"role": "assistant", "content": blocks}] if blocks else []
