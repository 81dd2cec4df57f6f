"""What every dialect shares: its state, tolerant access to JSON, and the ways to give an event.

A frame is *plain* when it gives a fragment, an `EXTRA` or both, and leaves `unsettled` false. The fast path then
answers for frames like it without calling the dialect, so `read` must set `unsettled` whenever:

- the same frame, read again or with another string as its fragment, could do anything else; or
- it changes state in a way that could change the reading of an earlier plain frame.

State that is set once and then stays (`id`, a new lane) does neither.
"""

from __future__ import annotations

import json
from typing import Any

from sse_fast._chat.events import Done, ExtraDelta, StopReason, ToolCallDelta, Usage
from sse_fast._chat.state import Call, Lane, Sink
from sse_fast._errors import MalformedStreamError
from sse_fast._surrogates import has_surrogate, join_pairs

MAX_CHOICES = 1024
MAX_CALLS = 16384  # Tool calls, content blocks and output items, over all choices.
_MAX_REPEATED = 256
_NO_MEMBERS: dict[str, Any] = {}
_NO_ELEMENTS: list[Any] = []
_STOP = StopReason.stop
_TOOL_CALLS = StopReason.tool_calls


class Dialect:
    """A subclass sets `NAME`, `ROLES` and `REASONS`, and writes `claims`, `read`, `count` and `to_messages`."""

    NAME = ""
    ROLES = _NO_MEMBERS
    REASONS = _NO_MEMBERS

    def __init__(self, events: list[Any], limit: int) -> None:
        self.events = events
        self.limit = limit
        self.raw = b""  # The frame being read,
        self.unframed = False  # and whether it came as a bare body.
        self.unsettled = False
        self.sink: Sink | None = None  # Where its fragment went, beside any event,
        self.poured = ""  # and that fragment.
        self.ended = False
        self.failure: Any = None
        self.id: str | None = None
        self.model: str | None = None
        self.usage: dict[str, Any] | None = None
        self.reasoning_field: str | None = None
        self.lanes: dict[int, Lane] = {}
        self.opened = 0
        self.halves: dict[tuple[Any, ...], str] = {}
        self.repeated: dict[tuple[int, str], Any] = {}

    def read(self, frame: dict[str, Any]) -> None:
        raise NotImplementedError

    def usage_in(self, frame: dict[str, Any]) -> dict[str, Any] | None:
        """The usage object that replaces all earlier ones. It changes no state."""
        return None

    def count(self, usage: dict[str, Any]) -> Any:
        """The provider's usage object as a `Usage`."""
        raise NotImplementedError

    # A member of an unexpected type is absent.

    def members(self, value: object) -> dict[str, Any]:
        return value if type(value) is dict else _NO_MEMBERS

    def elements(self, value: object) -> list[Any]:
        return value if type(value) is list else _NO_ELEMENTS

    def string(self, value: object) -> str | None:
        return value if type(value) is str and value else None

    def number(self, value: object) -> Any:
        if type(value) is float and value.is_integer():
            return int(value)
        return value if type(value) is int else 0

    def dollars(self, value: object) -> Any:
        return value if type(value) is float else self.number(value) or 0.0

    def counts(self, value: object) -> dict[str, Any] | None:
        for member in self.members(value).values():
            if member is not None:
                return self.members(value)
        return None

    def substantial(self, value: object) -> bool:
        """False for what is empty, and for an object that has only empty members."""
        return any(value.values()) if type(value) is dict else bool(value)

    def json_text(self, value: object) -> str:
        self.unsettled = True
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))

    def without(self, value: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
        return {key: member for key, member in value.items() if member is not None and key not in keys}

    # State.

    def identify(self, id: object, model: object) -> None:
        if self.id is None:
            self.id = self.string(id)
        if self.model is None:
            self.model = self.string(model)

    def lane(self, index: object) -> Lane:
        number: Any = index if type(index) is int else 0
        lane = self.lanes.get(number)
        if lane is None:
            if number < 0:
                return self.lane(0)
            if number >= MAX_CHOICES:
                raise MalformedStreamError(f"the server sent a choice index past the limit of {MAX_CHOICES} choices")
            lane = self.lanes[number] = Lane(number)
        return lane

    def admit(self) -> None:
        """Counts one more thing to remember."""
        self.unsettled = True
        self.opened += 1
        if self.opened > MAX_CALLS:
            raise MalformedStreamError(f"the server sent more than the limit of {MAX_CALLS} tool calls and blocks")

    def open_call(self, lane: Lane, slot: object) -> Call:
        self.admit()
        call = Call(len(lane.calls), slot, lane.latest)
        lane.latest.value = call.number
        lane.calls.append(call)
        return call

    def pour(self, sink: Sink, text: str) -> None:
        sink.add(text)
        self.sink, self.poured = sink, text

    # Events.

    def say(self, kind: Any, lane: Lane, value: object) -> None:
        """Gives `value`, if it is text, as an event of the class `kind`."""
        text = self.string(value)
        if text is None:
            return
        if self.halves or has_surrogate(text):
            text = self.mend((kind, lane.index), text)
        if text:
            self.events.append(kind(text, lane.index))

    def call(self, lane: Lane, call: Call, id: object, name: object, arguments: object) -> None:
        new_id = self.string(id) if call.id is None else None
        new_name = self.string(name) if call.name is None else None
        if new_id is not None:
            call.id = new_id
            lane.by_id[new_id] = call
            self.unsettled = True
        if new_name is not None:
            call.name = new_name
            self.unsettled = True
        if type(arguments) is dict or type(arguments) is list:
            # Anthropic and Gemini open a call with an empty object, as a placeholder for fragments to come.
            text = self.json_text(arguments) if arguments else ""
        else:
            text = self.string(arguments) or ""
        if text and (self.halves or has_surrogate(text)):
            text = self.mend((ToolCallDelta, lane.index, call.number), text)
        if text:
            self.pour(call, text)
        if text or new_id is not None or new_name is not None:
            self.events.append(ToolCallDelta(call.number, new_id, new_name, text, lane.index))

    def extra(self, lane: Lane, kind: str, value: object) -> None:
        if self.substantial(value):
            self.events.append(ExtraDelta(kind, value, lane.index))

    def extra_once(self, lane: Lane, kind: str, value: object) -> None:
        """For what providers repeat: gives `value` unless it equals the last of its kind."""
        if self.substantial(value) and self.repeated.get((lane.index, kind)) != value:
            if len(self.repeated) >= _MAX_REPEATED:
                self.repeated.clear()
            self.repeated[lane.index, kind] = value
            self.unsettled = True
            self.extra(lane, kind, value)

    def mend(self, channel: tuple[Any, ...], text: str) -> str:
        """Joins surrogate pairs, also across the fragments of one channel. A lone half becomes U+FFFD."""
        self.unsettled = True
        text = self.halves.pop(channel, "") + text
        if 0xD800 <= ord(text[-1]) <= 0xDBFF:
            self.halves[channel] = text[-1]
            text = text[:-1]
        return join_pairs(text)

    def flush(self) -> None:
        """Gives what is still held back, as the stream ends."""
        for channel in self.halves:
            if channel[0] is ToolCallDelta:
                self.events.append(ToolCallDelta(channel[2], None, None, "\ufffd", channel[1]))
            else:
                self.events.append(channel[0]("\ufffd", channel[1]))

    def all_finished(self) -> bool:
        for lane in self.lanes.values():
            if lane.finish is None:
                return False
        return bool(self.lanes)

    def done(self) -> Any:
        reasons: dict[int, Any] = {}
        first = raw = None
        for index in sorted(self.lanes):
            lane = self.lanes[index]
            reason = None if lane.finish is None else self.REASONS.get(lane.finish, lane.finish)
            if lane.blocked:
                reason = StopReason.content_filter
            elif reason is _STOP and lane.calls:
                reason = _TOOL_CALLS
            if not reasons:
                first, raw = reason, lane.finish
            reasons[index] = reason
        usage = Usage() if self.usage is None else self.count(self.usage)
        return Done(first, usage, self.id, self.model, raw, reasons, self.NAME, self.reasoning_field)
