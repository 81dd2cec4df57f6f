"""Tells which call a fragment belongs to. Servers leave out, repeat and reuse each of index, id and name."""

from __future__ import annotations

from sse_fast._chat.calls import Call
from sse_fast._chat.state import ChoiceState, StreamState
from sse_fast._json.frame import Frame
from sse_fast._json.parser import compact


class CallReader:
    """The methods that give a bool say whether what they read is repeatable."""

    def __init__(self, stream: StreamState) -> None:
        self.stream = stream

    def read(self, frame: Frame, choice: ChoiceState, delta: int, is_whole: bool) -> bool:
        repeatable = True
        position = 0
        fragment = frame.first(frame.get(delta, "tool_calls"))
        while fragment:
            if frame.is_object(fragment):
                slot = self.stream.key_at(frame, frame.get(fragment, "index"))
                repeatable &= self.read_fragment(frame, choice, fragment, position if is_whole else slot)
            position += 1
            fragment = frame.next(fragment)
        legacy = frame.get(delta, "function_call")
        if frame.is_object(legacy):
            self.add(frame, choice, None, None, frame.get(legacy, "name"), frame.get(legacy, "arguments"))
            repeatable = False
        if frame.get(delta, "tool_use_id") or self.is_typed_delta(frame, choice, delta):
            id = frame.text(frame.get(delta, "tool_use_id"))
            frame.get(delta, "type")
            self.add(frame, choice, None, id, frame.get(delta, "name"), frame.get(delta, "input"))
            repeatable = False
        return repeatable

    def is_typed_delta(self, frame: Frame, choice: ChoiceState, delta: int) -> bool:
        """Snowflake puts a call's members in the delta itself."""
        return frame.equals(frame.get(delta, "type"), "tool_use") and bool(choice.calls)

    def read_fragment(self, frame: Frame, choice: ChoiceState, fragment: int, slot: object) -> bool:
        custom, function = frame.get(fragment, "custom"), frame.get(fragment, "function")
        is_custom = frame.is_object(custom) and frame.filled(custom)
        name = frame.get(custom if is_custom else function, "name")
        arguments = frame.get(custom, "input") if is_custom else frame.get(function, "arguments")
        id = frame.text(frame.get(fragment, "id"))
        frame.get(fragment, "type")
        others = frame.others(fragment)  # Gemini's thought signature, under `extra_content`.
        if slot is not None and not frame.is_text(name) and others is None and frame.is_text(arguments):
            call = None if choice.by_slot is None else choice.by_slot.get(slot)
            if call is not None and (id is None or id == call.id):
                self.stream.say(call, frame, arguments)
                return True
        call = self.add(frame, choice, slot, id, name, arguments)
        if call is None and others is not None:
            call = self.find(choice, slot, None, None, "")
        if call is None:
            return True
        value = {} if others is None else {member: frame.value(node) for member, node in others.items()}
        if is_custom and call.is_json:
            call.is_json, value["type"] = False, "custom"
        if value:
            value = {"index": call.number, **value}
            if self.stream.is_news("tool_call", compact(value).encode("utf-8", "surrogatepass"), choice.index):
                self.stream.extra("tool_call", value, choice.index)
        return False

    def add(
        self, frame: Frame, choice: ChoiceState, slot: object, id: str | None, name_node: int, arguments: int
    ) -> Call | None:
        name, text = frame.text(name_node), frame.text(arguments) or ""
        if frame.is_object(arguments) or (frame.is_array(arguments) and frame.filled(arguments)):
            text = compact(frame.value(arguments))
        if id is None and name is None and not text:
            return None
        call = self.find(choice, slot, id, name, text)
        if id is not None and call.id is None:
            assert choice.by_id is not None
            choice.by_id[id] = call
        self.stream.describe_call(call, id, name, text)
        return call

    def find(self, choice: ChoiceState, slot: object, id: str | None, name: str | None, arguments: str) -> Call:
        if choice.by_slot is None or choice.by_id is None:
            choice.by_slot, choice.by_id = {}, {}
        call = self.stream.last_call_of(choice) if slot is None else choice.by_slot.get(slot)
        known = None if id is None else choice.by_id.get(id)
        if call is not None and known is not None and call.id != id and (slot is None or known.slot == slot):
            call = known
        if call is None or (name is not None and self.is_another(call, slot, id, known is None, name, arguments)):
            call = self.stream.open_call(choice, slot)
        if slot is not None:
            choice.by_slot[slot] = call
        return call

    def is_another(self, call: Call, slot: object, id: str | None, is_new_id: bool, name: str, arguments: str) -> bool:
        """Whether a fragment that has a name starts a call, and does not go on with this one."""
        if call.id is None and call.name is None:
            return False
        if id is not None and is_new_id:
            return True
        is_same_name = call.name is None or name == call.name
        if id is None and slot is None:
            return call.is_whole() or not (call.is_started() or is_same_name)
        if not call.is_whole():
            return False
        if not is_same_name:
            return call.id is None or arguments.lstrip().startswith("{")
        # With no id to go by, other arguments under the same name are another call.
        is_other = arguments.lstrip().startswith("{") and call.given.tail_of(call.mended(arguments), False) is None
        return call.id is None and is_other and not call.is_placeholder()
