"""What the dialects share whose one choice comes as numbered blocks, each with a start, deltas and a stop."""

from __future__ import annotations

from typing import Any

from sse_fast._chat.calls import Call
from sse_fast._chat.channels import Channel, Outlet
from sse_fast._chat.dialect import Dialect
from sse_fast._chat.state import StreamState
from sse_fast._chat.transcript import Transcript
from sse_fast._json.frame import Frame
from sse_fast._json.parser import compact, resolve


class HeldBlock(Channel):
    """A call's block, or a server-side one that is given when it is whole. That one's input comes here."""

    def open(self, kind: str, call: Call | None) -> None:
        self.half = None
        self.kind = kind
        self.call = call
        self.start: Any = None  # Deferred, until it is given: the block, or the input that a call opened with.
        self.input: Transcript | None = None
        self.deltas: list[Any] | None = None  # Deferred too.
        self.size = 0

    def hold(self, outlet: Outlet, size: int) -> None:
        self.size += size
        outlet.keep(size)

    def take(self, outlet: Outlet, text: str) -> Any:
        self.hold(outlet, len(text))
        if self.input is None:
            self.input = Transcript()
        self.input.add(text, True)

    def add_delta(self, outlet: Outlet, frame: Frame, delta: int) -> None:
        self.hold(outlet, frame.size)
        if self.deltas is None:
            self.deltas = []
        self.deltas.append(frame.deferred(delta))


def new_block(kind: str, call: Call | None) -> HeldBlock:
    block = HeldBlock.__new__(HeldBlock)
    block.open(kind, call)
    return block


class BlockReader(Dialect):
    """The blocks of an unstreamed body have the index None."""

    def open(self, stream: StreamState) -> None:
        self.stream = stream
        self.choice = self.stream.choice(0)
        self.held: dict[object, HeldBlock] | None = None  # By index. A call's stays, for arguments that come late.
        self.has_restarted = False
        self.signature: str | None = None  # The last one counts, so it waits for the block's end.
        self.extras = 0  # How many have been given since the dialect last set this.
        self.listed = 0  # How many calls are in the choice's `by_id`.

    def check_id(self, id: str | None) -> None:
        if id is not None and self.stream.id is not None and id != self.stream.id:
            self.stream.refuse_restart()

    def begin_response(self, id: str | None) -> None:
        self.check_id(id)
        self.has_restarted = self.stream.outputs > 0

    def index_at(self, frame: Frame, node: int) -> object:
        index = self.stream.key_at(frame, node)
        return 0 if index is None else index

    def block_at(self, index: object) -> HeldBlock | None:
        return None if self.held is None else self.held.get(index)

    def begin_block(self, index: object) -> None:
        if self.has_restarted and index == 0:  # The same id, or none, has not told a retry from a repeated start.
            self.stream.refuse_restart()
        self.end_block(index)
        if self.held is not None and index in self.held:
            del self.held[index]
        if self.choice.calls:
            last: Call = self.choice.calls[-1]
            last.closed = True

    def begin_call(self, frame: Frame, index: object, id: int, name: int, arguments: int) -> Call:
        """The `arguments` count only if none come in deltas."""
        call, call_id, call_name = self.stream.last_call_of(self.choice), frame.text(id), frame.text(name)
        if call is not None and index is not None and index == call.slot and call.is_opened_again(call_id, call_name):
            call.closed = False
        else:
            call = self.stream.open_call(self.choice, index)
        self.stream.describe_call(call, call_id, call_name, None)
        self.hold(new_block("tool_use", call), frame, index, arguments if frame.filled(arguments) else 0)
        return call

    def begin_held(self, kind: str, frame: Frame, index: object, start: int) -> HeldBlock:
        self.stream.admit(index)
        block = new_block(kind, None)
        self.hold(block, frame, index, start)
        return block

    def hold(self, block: HeldBlock, frame: Frame, index: object, start: int) -> None:
        if self.held is None:
            self.held = {}
        self.held[index] = block
        if start:
            block.start = frame.deferred(start)
            block.hold(self.stream, 0 if index is None else frame.size)

    def add_input(self, block: HeldBlock, frame: Frame, fragment: int) -> None:
        self.stream.say(block if block.call is None else block.call, frame, fragment)
        if block.call is not None and frame.is_object(fragment) and frame.filled(fragment):
            self.stream.say_text(block.call, compact(frame.value(fragment)))

    def note_result(self, call_id: str | None) -> None:
        """A call whose result is in the same response has been run, and must not run again."""
        if self.choice.by_id is None:
            self.choice.by_id = {}
        for call in (self.choice.calls or [])[self.listed :]:
            self.listed += 1
            if call.id is not None:
                self.choice.by_id[call.id] = call
        if call_id is not None and call_id in self.choice.by_id:
            call = self.choice.by_id.pop(call_id)
            call.withdraw(self.stream)

    def give_extra(self, kind: str, deferred: object) -> None:
        self.extras += 1
        self.stream.extra(kind, deferred, 0)

    def give_filled(self, kind: str, frame: Frame, node: int) -> None:
        if self.stream.is_substantial(frame, node):
            self.give_extra(kind, frame.deferred(node))

    def give_citations(self, frame: Frame, citations: int) -> None:
        """Takes one, or an array of them."""
        if frame.is_object(citations):
            self.give_filled("citation", frame, citations)
        citation = frame.first(citations)
        while citation:
            self.give_filled("citation", frame, citation)
            citation = frame.next(citation)

    def give_signature(self) -> None:
        if self.signature is not None:
            self.give_extra("signature", self.signature)
            self.signature = None

    def end_block(self, index: object) -> HeldBlock | None:
        self.give_signature()
        block = self.block_at(index)
        if block is None:
            return None
        block.flush(self.stream)
        block.hold(self.stream, -block.size)
        start, block.start = block.start, None
        if block.call is None:
            self.give_extra(self.kind_for(block.kind), self.assemble(block, start))
            if self.held is not None:
                del self.held[index]
        elif start is not None and not block.call.is_started():
            start = resolve(start)
            self.stream.say_text(block.call, start if type(start) is str else compact(start))
        return block

    def assemble(self, block: HeldBlock, start: Any) -> object:
        """A server-side block as an unstreamed body would have it. It may be deferred."""
        raise NotImplementedError

    def flush(self) -> None:
        self.give_signature()
        if self.held is not None and self.holds_something(self.held):
            for index in list(self.held):
                self.end_block(index)

    def holds_something(self, held: dict[object, HeldBlock]) -> bool:
        for block in held.values():  # noqa: SIM110 (a generator would not be compiled to a loop)
            if block.call is None or block.start is not None:
                return True
        return False
