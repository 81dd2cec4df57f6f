"""Writes Anthropic Messages events.

Blocks cannot interleave, so one is open at a time, and it is stopped only when the next begins. While it is a call
whose arguments may go on, all other content waits in `queue`.

A call that was cut stops with `"incomplete": true`. The beta SDK then gives its index to the next block and the other
SDK does not, so only Anthropic's own streams, whose client asked for the beta, go on after it.
"""

from __future__ import annotations

import json
from collections import deque
from typing import Any

from sse_fast._chat.events import Done, ExtraDelta, ReasoningDelta, RefusalDelta, TextDelta
from sse_fast._chat.writing.calls import Call
from sse_fast._chat.writing.errors import UnwritableError
from sse_fast._chat.writing.extras import is_signature, is_unit
from sse_fast._chat.writing.output import HOLE, Template
from sse_fast._chat.writing.terms import ending_of, merged, new_id
from sse_fast._chat.writing.writer import Writer

ENDING_KINDS = ("container", "context_management", "stop_details", "stop_sequence")
FREE_INPUT = "input"  # The member that holds a call's arguments if they are no JSON object.


def _event(kind: str, **members: Any) -> Template:
    return Template({"type": kind, **members}, kind)


def message_of(id: str, model: str, usage: Any) -> dict[str, Any]:
    head = {"id": id, "type": "message", "role": "assistant", "model": model}
    return {**head, "content": [], "stop_reason": None, "stop_sequence": None, "usage": usage}


_START = _event("message_start", message=message_of(HOLE, HOLE, HOLE))
_TEXT_START = _event("content_block_start", index=HOLE, content_block={"type": "text", "text": ""})
_THINKING_START = _event(
    "content_block_start", index=HOLE, content_block={"type": "thinking", "thinking": "", "signature": ""}
)
_CALL_START = _event(
    "content_block_start", index=HOLE, content_block={"type": "tool_use", "id": HOLE, "name": HOLE, "input": {}}
)
_BLOCK_START = _event("content_block_start", index=HOLE, content_block=HOLE)
_TEXT = _event("content_block_delta", index=HOLE, delta={"type": "text_delta", "text": HOLE})
_THINKING = _event("content_block_delta", index=HOLE, delta={"type": "thinking_delta", "thinking": HOLE})
_INPUT = _event("content_block_delta", index=HOLE, delta={"type": "input_json_delta", "partial_json": HOLE})
_DELTA = _event("content_block_delta", index=HOLE, delta=HOLE)
_STOP = _event("content_block_stop", index=HOLE)
_WITHDRAW = _event("content_block_stop", index=HOLE, incomplete=True)
_ENDING = _event("message_delta", delta=HOLE, usage=HOLE)
_MANAGED_ENDING = _event("message_delta", delta=HOLE, usage=HOLE, context_management=HOLE)
_END = _event("message_stop")
_ERROR = _event("error", error={"type": HOLE, "message": HOLE, "code": HOLE, "status": HOLE})

_NO_USAGE = {"input_tokens": 0, "output_tokens": 0}
_STOP_REASONS = {"stop": "end_turn", "length": "max_tokens", "tool_calls": "tool_use", "content_filter": "refusal"}
_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    409: "conflict_error",
    429: "rate_limit_error",
    500: "api_error",
    504: "timeout_error",
    529: "overloaded_error",
}


def usage_of(usage: Any, native: bool) -> dict[str, Any]:
    sent = usage.raw if native else None
    if isinstance(sent, dict) and sent.get("iterations"):
        return {**_NO_USAGE, **sent}  # Our counts include the iterations, which a reader would add again.
    read, written = usage.cache_read_tokens, usage.cache_creation_tokens
    counts = {
        "input_tokens": max(usage.prompt_tokens - read - written, 0),
        "cache_creation_input_tokens": written,
        "cache_read_input_tokens": read,
        "output_tokens": usage.completion_tokens,
    }
    if usage.reasoning_tokens:
        counts["output_tokens_details"] = {"thinking_tokens": usage.reasoning_tokens}
    return merged(sent, counts)


def stop_of(answer: Any, native: bool, has_calls: bool, spoiled: bool, refusal: str) -> dict[str, Any]:
    """The members that say why a `Done` or a response stopped. It is `spoiled` if a call in it must not run."""
    stop: dict[str, Any] = {"stop_reason": answer.raw_finish_reason, "stop_sequence": None}
    if native and answer.raw_finish_reason:
        return stop
    ending = ending_of(answer.finish_reason, has_calls)
    if refusal:
        stop["stop_details"] = {"type": "refusal", "category": None, "explanation": refusal}
        ending = ending if ending == "length" else "content_filter"
    healthy = ending == "stop" or ending == "tool_calls"
    stop["stop_reason"] = "schema_enforcement_failed" if spoiled and healthy else _STOP_REASONS[ending]
    return stop


class AnthropicWriter(Writer):
    def __init__(self) -> None:
        self.dialect, self.call_prefix, self.every_choice = "anthropic", "toolu_", False
        self.index = -1  # Of the last block.
        self.block: str | None = None  # Its type while it is open,
        self.channel: type | None = None  # the class of the fragments that can be written to it at once,
        self.size = 0  # the characters in it,
        self.signed = False  # whether it has its signature,
        self.call: Call | None = None  # and its call.
        self.thought = 0  # Characters of reasoning.
        self.erased = False  # A correction has withdrawn a block, whose marker is still to come.
        self.halted = False  # A call was cut, and no block can follow it.
        self.dropped = False  # One would have.
        self.queue: deque[Any] | None = None  # Events, and calls that are not open yet.
        self.refusal: list[str] = []
        self.closing: dict[str, Any] = {}  # Extras for `message_delta`.

    def start(self, facts: Any) -> None:
        # Other providers report the prompt's tokens at the end, and `message_delta` has a place for them too.
        usage = getattr(facts, "usage", None) if self.native else None
        counts = _NO_USAGE if usage is None else usage_of(usage, True)
        self.out.frame(_START, self.id or new_id("msg_"), self.model, counts)

    def say(self, fragment: Any) -> int:
        if type(fragment) is RefusalDelta:
            self.hold(len(fragment.text))
            self.refusal.append(fragment.text)
        elif type(fragment) is not self.channel and self.must_wait():
            self.hold(len(fragment.text))
            self.enqueue(fragment)
            self.advance()
        else:
            self.write_fragment(fragment)
        return 0

    def write_fragment(self, fragment: Any) -> int:
        is_text = type(fragment) is TextDelta
        if type(fragment) is not self.channel:
            if self.signed:
                self.end_block()
            if not self.continue_block("text" if is_text else "thinking"):
                return 0
            self.channel = None if self.queue else TextDelta if is_text else ReasoningDelta
        self.size += len(fragment.text)
        if not is_text:
            self.thought += len(fragment.text)
        return self.out.frame(_TEXT if is_text else _THINKING, self.index, fragment.text)

    # The order of blocks.

    def must_wait(self) -> bool:
        """Whether new content has to go to the queue."""
        return bool(self.queue) or (self.call is not None and not (self.call.settled or self.call.is_whole()))

    def enqueue(self, waiting: object) -> None:
        if self.queue is None:
            self.queue = deque()
        self.queue.append(waiting)
        self.channel = None

    def advance(self) -> None:
        """Writes as much of the queue as the open block allows."""
        while self.queue and (self.call is None or self.call.settled or self.call.is_whole()):
            head = self.queue[0]
            if type(head) is Call:
                call = head
                # A name can come in pieces, and other members right after it, but none after the opening.
                named = call.name is not None and (call.members is not None or self.has_arguments(call))
                if not (named or call.settled or call.incomplete):
                    return
                self.queue.popleft()
                self.open_call(call)
            elif type(head) is ExtraDelta:
                self.write_content(self.queue.popleft())
            else:
                self.write_fragment(self.queue.popleft())

    def begin_block(self, kind: str) -> bool:
        """Makes way for a block, and says whether it can be written."""
        self.end_block()
        if self.halted:
            self.dropped = True
            return False
        self.index += 1
        self.block = kind
        return True

    def continue_block(self, kind: str) -> bool:
        """Opens a `text` or `thinking` block, unless one is open."""
        if self.block != kind:
            if not self.begin_block(kind):
                return False
            self.out.frame(_TEXT_START if kind == "text" else _THINKING_START, self.index)
        return True

    def end_block(self, withdrawn: bool = False) -> None:
        call = self.call
        if call is not None and not withdrawn:
            if call.begun and not call.is_object and not call.incomplete:
                self.out.frame(_INPUT, self.index, '"}')
            elif not self.native and (call.incomplete or not call.is_whole()):
                call.incomplete = withdrawn = self.halted = True
        if self.block is not None:
            self.out.frame(_WITHDRAW if withdrawn else _STOP, self.index)
            self.index -= withdrawn
        if call is not None and withdrawn:
            call.place = -1
        self.block = self.channel = self.call = None
        self.size, self.signed = 0, False

    # Calls.

    def offer_call(self, call: Call) -> None:
        if not call.offered:
            call.offered = True
            self.enqueue(call)
            if self.native and call.members is None:
                return  # In a replay its other members come next, after all of its arguments.
        elif call is self.call:
            self.release(call)
        self.advance()

    def open_call(self, call: Call) -> None:
        if call.incomplete or not self.begin_block("tool_use"):
            return
        self.call = call
        call.place = self.index
        if call.members:
            block = {"type": "tool_use", "id": self.id_of(call), "name": call.name or "", "input": {}}
            self.out.frame(_BLOCK_START, self.index, {**block, **call.members, **block})
        else:
            self.out.frame(_CALL_START, self.index, self.id_of(call), call.name or "")
        self.release(call)

    def write_arguments(self, call: Call, text: str) -> int:
        if call is not self.call:
            if text.strip() and not call.incomplete:
                raise UnwritableError("a tool call went on after it had been written as finished")
            return 0
        if call.begun and not call.is_object:
            text = ("" if self.size else f'{{"{FREE_INPUT}":"') + json.dumps(text, ensure_ascii=False)[1:-1]
        self.size += len(text)
        self.out.frame(_INPUT, self.index, text)
        if self.queue and call.is_whole():
            self.advance()
        return 0

    # Extras.

    def write_extra(self, extra: ExtraDelta) -> None:
        if not (self.owns(extra) or is_signature(extra)):
            return
        if extra.kind in ENDING_KINDS:
            self.closing[extra.kind] = extra.value
            return
        if extra.kind != "delta":
            self.leave_call()
        if extra.kind != "delta" and self.must_wait():
            self.hold(self.out.measure(extra.value))
            self.enqueue(extra)
            self.advance()
        else:
            self.write_content(extra)

    def write_content(self, extra: ExtraDelta) -> None:
        kind, value = extra.kind, extra.value
        if kind == "signature":
            if self.signed:
                self.end_block()
            if self.continue_block("thinking"):
                self.out.frame(_DELTA, self.index, {"type": "signature_delta", "signature": value})
                self.signed, self.channel = True, None
        elif kind == "citation":
            if self.continue_block("text"):
                self.out.frame(_DELTA, self.index, {"type": "citations_delta", "citation": value})
        elif kind == "text":
            self.end_block()
            self.continue_block("text")
        elif kind == "delta":
            # Input for a block that the provider never opened must not become that of the open one.
            if self.block is not None and isinstance(value, dict) and value.get("type") != "input_json_delta":
                self.out.frame(_DELTA, self.index, value)
        elif is_unit(extra):
            self.write_block(value)

    def write_block(self, block: dict[str, Any]) -> None:
        """Writes a server-side block. Clients look for its input and its summary in deltas."""
        if not self.begin_block(str(block.get("type"))):
            return
        if "input" in block:
            self.out.frame(_BLOCK_START, self.index, {**block, "input": {}})
            if isinstance(block["input"], dict):  # Otherwise it was cut, and is no JSON.
                self.out.frame(_INPUT, self.index, json.dumps(block["input"], ensure_ascii=False))
        elif self.block == "compaction":
            summary: dict[str, Any] = {name: block[name] for name in ("content", "encrypted_content") if name in block}
            self.out.frame(_BLOCK_START, self.index, {**block, **dict.fromkeys(summary)})
            self.out.frame(_DELTA, self.index, {"type": "compaction_delta", **summary})
        else:
            self.out.frame(_BLOCK_START, self.index, block)

    def correct_text(self, correction: dict[str, Any]) -> None:
        """The dialect can withdraw all of the open block, and correct nothing else."""
        is_text = self.block == "text"
        end = self.said if is_text else self.thought
        all_of_it = {"field": "text" if is_text else "reasoning", "start": end - self.size, "end": end, "text": ""}
        if correction != all_of_it or self.block not in ("text", "thinking") or not self.may_be("anthropic"):
            Writer.correct_text(self, correction)
        self.end_block(True)
        self.erased = True

    def withdraw(self, marker: dict[str, Any]) -> None:
        if "block" in marker and self.may_be("anthropic"):
            if self.erased:
                self.erased = False
            elif "tool_call" in marker:
                if self.call is not None and self.call.incomplete:
                    self.end_block(True)
            elif marker["block"] == self.block and not self.size and marker.get("extras", True):
                self.end_block(True)
        self.advance()

    # The end.

    def finish(self, done: Done) -> None:
        self.settle_calls()
        if self.call is not None and self.call.incomplete:
            self.halted = True
        self.end_block(self.halted)
        has_calls = stands = False
        for call in self.calls.values():
            has_calls |= call.place >= 0 and not call.incomplete
            stands |= call.place >= 0 and call.incomplete
        stop = stop_of(done, self.native and not self.dropped, has_calls, stands or self.halted, "".join(self.refusal))
        if stands and not self.native and stop["stop_reason"] == "max_tokens":
            raise UnwritableError("the provider withdrew a tool call that had been sent already")
        managed = self.closing.pop("context_management", None)
        stop.update(self.closing)
        self.out.frame(
            _ENDING if managed is None else _MANAGED_ENDING, stop, usage_of(done.usage, self.native), managed
        )
        self.out.frame(_END)

    def write_error(self, message: str, status: int | None, code: str, retryable: bool) -> None:
        kind = code if code in _ERROR_TYPES.values() else _ERROR_TYPES.get(status or 0)
        self.out.frame(_ERROR, kind or _ERROR_TYPES[500 if retryable else 400], message, code, status)
