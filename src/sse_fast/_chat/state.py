"""All that a decoder knows of one stream, and the ways in which a dialect adds to it.

A frame is *repeatable* if reading a frame like it would only hand on another fragment, another extra and another usage
report. The fast path then does that without the dialect. It takes all of these:

- The dialect says so, by setting `repeatable`. If it does not, that costs only speed.
- The frame has used `say`, `pass_extra` and `report_usage` at most once each, and the first two in that order.
- Nothing has set `changed`, which every other way to give an event or to remember something does.
- No attribute of the dialect has changed.

After any other frame, the fast path forgets what it has learned.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from sse_fast._chat.calls import Call
from sse_fast._chat.channels import Channel, Outlet, TextChannel, new_text_channel
from sse_fast._chat.events import ReasoningDelta, RefusalDelta, StopReason, TextDelta, call_event, extra_event
from sse_fast._chat.outbox import Outbox
from sse_fast._errors import MalformedStreamError, ProviderError
from sse_fast._json.frame import Frame
from sse_fast._json.parser import resolve
from sse_fast._surrogates import has_surrogate, join_pairs

MAX_CHOICES = 1024
MAX_CALLS = 16384  # Tool calls, content blocks and output items, over all choices.
_MOST_REMEMBERED = 256
_REMEMBERED_SIZE = 8 << 20
_IS_SOURCE = __file__.endswith(".py")
_STOP = StopReason.stop
_TOOL_CALLS = StopReason.tool_calls


def _resolve_members(members: dict[str, object]) -> dict[str, Any]:
    return {name: resolve(deferred) for name, deferred in members.items()}


class ChoiceState:
    def __init__(self) -> None:
        self.index = 0
        self.text: TextChannel | None = None  # Each channel is made when it is first used.
        self.reasoning: TextChannel | None = None
        self.refusal: TextChannel | None = None
        self.calls: list[Call] | None = None
        self.by_slot: dict[object, Call] | None = None  # Where the dialect needs to find calls again.
        self.by_id: dict[str, Call] | None = None
        self.streamed = False  # It has come in deltas, and not as one message.
        self.raw_reason: str | None = None
        self.reason: StopReason | str | None = None
        self.is_cut = False  # It ended before the model did.
        self.is_void = False  # None of its calls may run.

    def finish_reason(self) -> StopReason | str | None:
        """A normal stop is `tool_calls` if a call is left for the client. One that was only cut short counts."""
        if self.reason is _STOP and self.calls is not None:
            for call in self.calls:
                if not call.is_withdrawn:
                    return _TOOL_CALLS
        return self.reason


class StreamState(Outlet):
    def __init__(self) -> None:
        self.lenient = False
        self.id: str | None = None
        self.model: str | None = None
        self.reasoning_field: str | None = None
        self.first: ChoiceState | None = None  # The choice with the lowest index,
        self.by_index: dict[int, ChoiceState] | None = None  # and all of them, once there are two.
        self.admitted = 0  # Calls, blocks and items.
        self.outputs = 0  # Fragments, calls and extras. The fast path does not count its own.
        self.usage: Any = None  # The last report, which may be deferred,
        self.earlier_usage: Any = None  # and an earlier one that has what it lacks.
        self.usage_has_prompt = False
        self.remembered: dict[tuple[int, str], bytes] | None = None  # The last extra of each kind that may repeat.
        self.remembered_size = 0
        self.has_finish_reason = False
        self.ended = False
        self.failure: ProviderError | None = None
        # The frame in hand, and what it has handed on.
        self.is_bare = False
        self.repeatable = False
        self.fragment_node = self.extra_node = self.usage_node = 0
        self.fragment_channel: Channel | None = None
        self.extra_kind: str | None = None
        self.extra_choice = 0

    def begin_frame(self, is_bare: bool) -> None:
        self.is_bare = is_bare
        self.repeatable = self.changed = False
        self.fragment_node = self.extra_node = self.usage_node = 0

    # What is remembered.

    def identify(self, frame: Frame, node: int, id_name: str, model_name: str) -> None:
        """The first id and the first model count, so these members are read only until then."""
        if self.id is None:
            self.id = frame.text(frame.get(node, id_name))
        if self.model is None:
            self.model = frame.text(frame.get(node, model_name))

    def refuse_restart(self) -> None:
        if not self.lenient:
            raise MalformedStreamError("the server began a second response before the first had ended")

    def choice(self, index: int) -> ChoiceState:
        if self.first is None:
            self.first = new_choice(index)
        if self.first.index == index:
            return self.first
        if self.by_index is None:
            self.by_index = {self.first.index: self.first}
        choice = self.by_index.get(index)
        if choice is None:
            choice = self.by_index[index] = new_choice(index)
            if index < self.first.index:
                self.first = choice
        return choice

    def choices(self) -> list[ChoiceState]:
        if self.by_index is not None:
            return [self.by_index[index] for index in sorted(self.by_index)]
        return [] if self.first is None else [self.first]

    def choice_at(self, frame: Frame, node: int) -> ChoiceState:
        index = frame.small(node)
        if index >= MAX_CHOICES or (index < 0 and node and (frame.integer(node) or 0) > 0):
            raise MalformedStreamError(f"the server sent a choice index past the limit of {MAX_CHOICES} choices")
        return self.choice(max(index, 0))

    def key_at(self, frame: Frame, node: int) -> int | str | None:
        """An index as a dict key. A server could pick large integers that collide, which it cannot do with strings."""
        small = frame.small(node)
        if small >= 0:
            return small
        index = frame.integer(node)
        return index if index is None or 0 <= index < MAX_CALLS else f"#{index}"

    def admit(self, key: object) -> None:
        """Counts one more thing to remember, under that key."""
        self.changed = True
        self.admitted += 1
        if self.admitted > MAX_CALLS:
            raise MalformedStreamError(f"the server sent more than the limit of {MAX_CALLS} tool calls and blocks")
        if type(key) is str:
            self.keep(len(key))

    def report_usage(self, frame: Frame, node: int, has_prompt: bool) -> None:
        if self.usage_node:
            self.changed = True
        self.usage_node = node
        self.store_usage(frame.pass_value(node), has_prompt)

    def store_usage(self, report: object, has_prompt: bool) -> None:
        if has_prompt:
            self.earlier_usage = None
        elif self.usage_has_prompt:
            self.earlier_usage = self.usage
        self.usage, self.usage_has_prompt = report, has_prompt

    # Text.

    def text_of(self, choice: ChoiceState) -> TextChannel:
        if choice.text is None:
            choice.text = new_text_channel(TextDelta, "text", choice.index)
        return choice.text

    def reasoning_of(self, choice: ChoiceState) -> TextChannel:
        if choice.reasoning is None:
            choice.reasoning = new_text_channel(ReasoningDelta, "reasoning", choice.index)
        return choice.reasoning

    def refusal_of(self, choice: ChoiceState) -> TextChannel:
        if choice.refusal is None:
            choice.refusal = new_text_channel(RefusalDelta, "refusal", choice.index)
        return choice.refusal

    def say(self, channel: Channel, frame: Frame, node: int) -> None:
        """Hands a string of the frame to a channel. Anything else, and an empty one, is nothing."""
        text = frame.pass_text(node)
        if text is not None:
            if self.fragment_node or self.extra_node:
                self.changed = True
            self.fragment_node, self.fragment_channel = node, channel
            self.outputs += 1
            event = channel.add(self, text)
            if event is not None:
                self.events.append(event)

    def say_text(self, channel: Channel, text: str) -> None:
        """Hands on text that the dialect has made."""
        if text:
            self.changed = True
            self.outputs += 1
            event = channel.add(self, text)
            if event is not None:
                self.events.append(event)

    # Calls.

    def open_call(self, choice: ChoiceState, slot: object) -> Call:
        self.admit(slot)
        if choice.calls is None:
            choice.calls = []
        call = self.last_call = Call.__new__(Call)
        call.open(len(choice.calls), choice.index)
        call.slot = slot
        choice.calls.append(call)
        return call

    def last_call_of(self, choice: ChoiceState) -> Call | None:
        if not choice.calls:
            return None
        call: Call = self.last_call
        return call if call.choice == choice.index else choice.calls[-1]

    def describe_call(self, call: Call, id: str | None, name: str | None, arguments: str | None) -> None:
        """Gives what is new of a call, in one event."""
        self.changed = True
        if id is not None and call.id is None:
            self.keep(len(id))
            id = call.id = join_pairs(id) if has_surrogate(id) else id
        else:
            id = None
        if name is not None and has_surrogate(name):
            name = join_pairs(name)
        if name is not None and call.name is None:
            self.keep(len(name))
            call.name = name
        elif name is not None:
            call.rename(self, name)
            name = None
        event = call.add(self, arguments) if arguments else None
        if id is not None or name is not None:
            event = call_event(call.number, id, name, "" if event is None else event.arguments, call.choice)
        if event is not None:
            self.outputs += 1
            self.give(event)

    def annotate_call(self, call: Call, frame: Frame, members: dict[str, Any] | None) -> None:
        """Gives a call's other members, such as a thought signature. It uses up the dict of their nodes."""
        if members:
            for name, node in members.items():
                members[name] = frame.deferred(node)
            members["index"] = call.number
            self.reshaped_extra("tool_call", members, call.choice, _resolve_members)

    # Extras.

    def is_substantial(self, frame: Frame, node: int) -> bool:
        """False for what is empty, and for an object that has only empty members."""
        return frame.has_filled_member(node) if frame.is_object(node) else frame.filled(node)

    def extra(self, kind: str, deferred: object, choice: int) -> None:
        self.reshaped_extra(kind, deferred, choice, None)

    def reshaped_extra(self, kind: str, deferred: object, choice: int, reshape: Callable[[Any], Any] | None) -> None:
        self.outputs += 1
        self.give(extra_event(kind, deferred, choice, reshape))

    def pass_extra(self, kind: str, frame: Frame, node: int, choice: int) -> None:
        """Hands on a value of the frame, unless it is empty."""
        if node and self.is_substantial(frame, node):
            if self.extra_node:
                self.changed = True
            self.extra_node, self.extra_kind, self.extra_choice = node, kind, choice
            self.outputs += 1
            self.events.append(extra_event(kind, frame.pass_value(node), choice, None))

    def extra_once(self, kind: str, frame: Frame, node: int, choice: int) -> None:
        """For what providers repeat: gives a value unless it is empty or equals the last of its kind."""
        if node and self.is_substantial(frame, node) and self.is_news(kind, frame.source(node), choice):
            self.extra(kind, frame.deferred(node), choice)

    def is_news(self, kind: str, source: bytes, choice: int) -> bool:
        if self.remembered is None:
            self.remembered = {}
        last = self.remembered.get((choice, kind))
        if last is not None and (last == source or resolve(last) == resolve(source)):
            return False
        self.changed = True
        self.remembered_size += len(source) + len(kind) if last is None else len(source) - len(last)
        if len(self.remembered) >= _MOST_REMEMBERED or self.remembered_size > _REMEMBERED_SIZE:
            self.remembered, self.remembered_size = {}, len(source) + len(kind)  # Forgetting costs only a repetition.
        self.remembered[choice, kind] = source
        return True

    # The end.

    def all_finished(self) -> bool:
        for choice in self.choices():
            if choice.raw_reason is None:
                return False
        return self.first is not None

    def close(self, is_interrupted: bool) -> None:
        if self.holders is not None:
            for channel in list(self.holders):
                channel.flush(self)
        self.judge(is_interrupted)

    def judge(self, is_interrupted: bool) -> None:
        """Marks the calls that must not run."""
        if self.last_call is None:
            return
        for choice in self.choices():
            if choice.calls:
                self.judge_calls(choice, choice.is_cut or (is_interrupted and choice.raw_reason is None))

    def judge_calls(self, choice: ChoiceState, is_cut: bool) -> None:
        assert choice.calls is not None
        is_void = choice.is_void or (choice.refusal is not None and choice.refusal.length > 0)
        is_normal = not is_cut and choice.finish_reason() is _TOOL_CALLS
        last_started = -1
        for call in choice.calls:
            if call.is_started():
                last_started = call.number
        for call in choice.calls:
            if call.is_json and call.is_started():
                was_cut = not is_normal and not call.is_whole()
            else:  # Nothing in the arguments shows whether more were to come.
                was_cut = is_cut and not call.closed and call.number >= last_started
            if is_void:
                call.withdraw(self)
            elif was_cut:
                call.cut(self)


# A compiled object starts with each attribute None or zero. That is all that these two `__init__` methods may do, so
# they run only where the source does. It counts in a short stream.


def new_choice(index: int) -> ChoiceState:
    choice = ChoiceState() if _IS_SOURCE else ChoiceState.__new__(ChoiceState)
    choice.index = index
    return choice


def new_stream(events: Outbox, limit: int, lenient: bool) -> StreamState:
    stream = StreamState() if _IS_SOURCE else StreamState.__new__(StreamState)
    stream.open(events, limit)
    stream.lenient = lenient
    return stream
