"""What every dialect's writer does with an event before its own rules apply.

- A call's arguments are held until its opening has been written. A bare `{}` is held while real arguments may still
  replace it, and a call that ends without any gets `{}`, unless it is incomplete.
- What has not been written is corrected in place. For what has, a writer raises `UnwritableError` unless its dialect
  has a way to say so.
- All that is kept for later goes through `hold`, which bounds it.
"""

from __future__ import annotations

from typing import Any

from sse_fast._chat.events import Done, ExtraDelta, ReasoningDelta, RefusalDelta, TextDelta, ToolCallDelta
from sse_fast._chat.writing.calls import Call
from sse_fast._chat.writing.errors import UnwritableError
from sse_fast._chat.writing.extras import Citations, origin_of
from sse_fast._chat.writing.output import Output
from sse_fast._chat.writing.terms import unique_id

_OVERHEAD = 64  # What the interpreter needs to keep one more piece, in bytes.
_LONGEST_LABEL = 1024


def _label(text: object) -> str | None:
    """A provider's id or model. Every chunk may repeat it, so one of any length would make the output quadratic."""
    return text if isinstance(text, str) and len(text) <= _LONGEST_LABEL else None


class Writer:
    """A subclass names its dialect in `__init__`, and writes the methods from `start` on."""

    dialect: str
    call_prefix: str
    every_choice: bool  # Otherwise the dialect has room for choice 0 alone.

    def configure(self, source: Any, id: str | None, model: str | None, limit: int, include_usage: bool) -> None:
        self.out = Output()
        self.source = source
        self.id = id
        self.model = model
        self.limit = limit
        self.include_usage = include_usage
        self.started = False
        self.origin: str | None = None  # The dialect that the events were read from, if that is known,
        self.native = False  # and whether it is this one.
        self.held = 0
        self.said = 0  # Characters of choice 0's text.
        self.calls: dict[tuple[int, int], Call] = {}  # By choice and index.
        self.call_ids: dict[int, set[str]] = {}
        self.latest: Call | None = None  # The last call to have begun, until other content comes.
        self.citations: Citations | None = None

    def write(self, event: Any) -> bool:
        """Writes what can be written of one event to `out`, and says whether it was the last."""
        kind = type(event)
        if not self.started:
            self.begin(event if kind is Done else self.source)
        if kind is TextDelta or kind is ReasoningDelta or kind is RefusalDelta:
            fragment = event
            if fragment.text and (fragment.choice == 0 or self.every_choice):
                if self.latest is not None:
                    self.leave_call()
                self.say(fragment)
                if kind is TextDelta and fragment.choice == 0:
                    self.said += len(fragment.text)
        elif kind is ToolCallDelta:
            delta = event
            if delta.choice == 0 or self.every_choice:
                self.take_call(delta)
        elif kind is ExtraDelta:
            extra = event
            if extra.choice == 0 or self.every_choice:
                self.take_extra(extra)
        elif kind is Done:
            self.take_done(event)
            return True
        else:
            raise TypeError(f"expected a chat event, not {kind.__name__}")
        return False

    def begin(self, facts: Any) -> None:
        """`facts` is the source, or `Done`. By its first event a source has read its id, model and dialect."""
        self.started = True
        if facts is not None:
            self.learn_origin(getattr(facts, "dialect", None))
            self.id = self.id or _label(getattr(facts, "id", None))
            self.model = self.model or _label(getattr(facts, "model", None))
        self.model = self.model or "unknown"
        self.start(facts)

    def learn_origin(self, dialect: Any) -> None:
        self.origin = dialect
        self.native = dialect == self.dialect

    def may_be(self, dialect: str) -> bool:
        """Whether the events are, or could be, of that dialect."""
        return self.origin is None or self.origin == dialect

    def hold(self, size: int) -> int:
        self.held += size + _OVERHEAD
        if self.held > self.limit:
            raise UnwritableError(f"writing the answer needs more than max_held_size={self.limit} bytes held back")
        return 0

    def owns(self, extra: ExtraDelta) -> bool:
        """Whether the extra is of this dialect."""
        return self.native if self.origin is not None else origin_of(extra) == self.dialect

    # Calls.

    def take_call(self, delta: ToolCallDelta) -> None:
        key = (delta.choice, delta.index)
        call = self.calls.get(key)
        if call is None:
            if self.latest is not None:
                self.leave_call()
            self.hold(4 * _OVERHEAD)
            call = self.latest = self.calls[key] = Call(delta.choice, delta.index)
        if call.id is None and delta.id:
            self.hold(len(delta.id))
            call.id = delta.id
        if call.name is None and delta.name:
            self.hold(len(delta.name))
            call.name = delta.name
        self.take_arguments(call, delta.arguments)

    def take_arguments(self, call: Call, text: str) -> int:
        if text:
            if call.settled and text.strip():
                raise UnwritableError("a tool call went on after it had been written as finished")
            call.scan(text)
            if call.flowing:
                return self.write_arguments(call, text)
            self.hold(len(text))
            call.held.append(text)
        self.offer_call(call)
        return 0

    def has_arguments(self, call: Call) -> bool:
        """Whether it holds arguments that are no placeholder. Only OpenAI-style servers send one."""
        if call.settled:
            return bool(call.held)
        return call.begun and not (self.may_be("openai") and len(call.held) == 1 and call.held[0].strip() == "{}")

    def release(self, call: Call) -> int:
        """Writes what an opened call holds."""
        if not call.flowing and self.has_arguments(call):
            call.flowing = True
            self.write_arguments(call, call.take_held())
        return 0

    def id_of(self, call: Call) -> str:
        return unique_id(call.id, self.ids_in(call.choice), self.call_prefix)

    def ids_in(self, choice: int) -> set[str]:
        """The ids that a choice's calls have been written with."""
        return self.call_ids.setdefault(choice, set())

    def call_named(self, extra: ExtraDelta, member: str) -> Call | None:
        number = extra.value.get(member)
        return self.calls.get((extra.choice, number)) if type(number) is int else None

    def leave_call(self) -> None:
        """Other content follows the latest call. Where calls cannot interleave, it has no arguments if none came."""
        call, self.latest = self.latest, None
        if call is not None and not call.begun and not self.may_be("openai") and not self.may_be("responses"):
            self.settle(call)

    def settle(self, call: Call) -> None:
        call.settled = True
        if call.incomplete:
            if call.is_whole() and not call.flowing:
                call.held.clear()  # They would make it look finished.
                call.restart()
        elif not call.begun and not call.custom:
            call.held = ["{}"]
            call.scan("{}")
        self.offer_call(call)

    # Extras.

    def take_extra(self, extra: ExtraDelta) -> None:
        kind = extra.kind
        if kind == "correction" and isinstance(extra.value, dict):
            self.take_correction(extra)
        elif kind == "incomplete" and isinstance(extra.value, dict):
            call = self.call_named(extra, "tool_call")
            if call is not None:
                call.incomplete = True
            self.withdraw(extra.value)
        elif kind == "tool_call" and isinstance(extra.value, dict) and self.owns(extra):
            call = self.call_named(extra, "index")
            if call is not None:
                self.hold(self.out.measure(extra.value))
                if call.members is None:
                    call.members = {}
                call.members.update(extra.value)
                del call.members["index"]
                self.offer_call(call)
        elif kind != "think_tag":
            self.write_extra(extra)

    def take_correction(self, extra: ExtraDelta) -> None:
        correction = extra.value
        call = self.call_named(extra, "tool_call")
        if call is None:
            self.correct_text(correction)
            return
        if "name" in correction:
            self.hold(len(correction["name"]))
            if call.place >= 0 and correction["name"] != call.name:
                self.correct_name(call, correction["name"])
            call.name = correction["name"]
        if "arguments" in correction:
            if call.flowing:
                self.correct_arguments(call)
            call.held.clear()
            call.restart()
            self.take_arguments(call, correction["arguments"])

    def cite(self, extra: ExtraDelta) -> None:
        """Keeps the web citations in an extra of another dialect."""
        if extra.choice == 0:
            if self.citations is None:
                self.citations = Citations()
            kept = self.citations.see(extra, self.said)
            if kept:
                self.hold(self.out.measure(kept) + len(kept) * 4 * _OVERHEAD)

    def take_done(self, done: Done) -> None:
        if not self.every_choice and 0 not in done.finish_reasons:
            raise UnwritableError("the answer has no choice 0")
        if self.origin is None:
            self.learn_origin(done.dialect)
        self.finish(done)

    def settle_calls(self) -> None:
        for call in self.calls.values():
            if not call.settled:
                self.settle(call)

    # What a dialect writes.

    def start(self, facts: Any) -> None:
        """Writes the opening events."""
        raise NotImplementedError

    def say(self, fragment: Any) -> int:
        """Writes a piece of text, reasoning or refusal."""
        raise NotImplementedError

    def offer_call(self, call: Call) -> None:
        """More is known of a call. If its opening can be written, this does so, sets `place` and calls `release`."""
        raise NotImplementedError

    def write_arguments(self, call: Call, text: str) -> int:
        raise NotImplementedError

    def write_extra(self, extra: ExtraDelta) -> None:
        raise NotImplementedError

    def withdraw(self, marker: dict[str, Any]) -> None:
        """Takes the value of an `incomplete` marker. The call that it names has been marked already."""

    def correct_text(self, correction: dict[str, Any]) -> None:
        raise UnwritableError("the provider corrected text that had been sent already")

    def correct_name(self, call: Call, name: str) -> None:
        raise UnwritableError("the provider corrected the name of a tool call that had been sent already")

    def correct_arguments(self, call: Call) -> None:
        """The arguments that have been written are void, and others follow."""
        raise UnwritableError("the provider corrected the arguments of a tool call that had been sent already")

    def finish(self, done: Done) -> None:
        """Calls `settle_calls`, and writes the closing events."""
        raise NotImplementedError

    def write_error(self, message: str, status: int | None, code: str, retryable: bool) -> None:
        raise NotImplementedError
