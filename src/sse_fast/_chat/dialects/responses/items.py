"""What has been given of each output item, to compare with what the API later says of it."""

from __future__ import annotations

from typing import Any

from sse_fast._chat.calls import Call
from sse_fast._chat.channels import Channel, Outlet, TextChannel
from sse_fast._chat.dialects.responses.outline import Heading, Mark, new_mark
from sse_fast._chat.transcript import Transcript

_SPAN_SIZE = 64  # What a span counts for among the copies.


class ItemText(Channel):
    """An item's text, refusal, reasoning or summary, over all its parts. It passes fragments on to `target`."""

    def open(self, target: TextChannel, marks: list[Mark], heading: Heading | None) -> None:
        self.half = None
        self.target = target
        self.marks = marks  # The stream's. Each span adds one, so the bound on spans bounds them too.
        self.heading = heading
        self.is_summary = False
        self.given = Transcript.__new__(Transcript)
        # Where its fragments stand in the target: the spans that are closed, and the one that is still growing.
        self.spans: list[tuple[int, int]] | None = None
        self.has_lost_spans = False
        self.start = self.end = -1
        self.part = -1  # The index of the last part, if it had one,
        self.part_spans = 0  # how many spans come before it,
        self.part_is_done = False  # and whether the API has said that it is whole.
        # Some servers send reasoning again as its summary. While this repeats `original`, it gives nothing.
        self.original: Transcript | None = None
        self.repeated = 0

    def take(self, outlet: Outlet, text: str) -> Any:
        if self.original is not None:
            repeated = self.original.repeats(text, self.repeated)
            if repeated >= 0:
                self.repeated = repeated
                return None
            text, self.original = self.original.text(self.repeated) + text, None
        if self.end != self.target.length:
            self.close_span(outlet)
            self.start = self.target.length
        if self.start == self.target.length and not self.has_lost_spans:
            self.marks.append(new_mark(self.target.field, self.start, self.is_summary, self.heading))
        self.given.add(text, outlet.may_copy(len(text)))
        self.end = self.target.length + len(text)
        return self.target.take(outlet, text)

    def close_span(self, outlet: Outlet) -> None:
        if self.start < self.end:
            if self.spans is None:
                self.spans = []
            if outlet.may_copy(_SPAN_SIZE):
                self.spans.append((self.start, self.end))
            else:
                self.has_lost_spans = True
        self.start = self.end

    def begin_part(self, outlet: Outlet, index: int) -> None:
        outlet.changed = True
        self.close_span(outlet)
        self.given.begin_part()
        self.part, self.part_is_done = index, False
        self.part_spans = 0 if self.spans is None else len(self.spans)

    def settle(self, outlet: Outlet, final: str, last_part: bool) -> bool:
        """Takes the API's word on the last part, or on all of them. It says whether that was news."""
        final = self.mended(final)
        if self.original is not None:
            if self.original.repeats(final, 0) >= 0:
                return False
            self.original = None
        tail = self.given.tail_of(final, last_part)
        if tail is not None and not tail:
            return False
        if last_part and self.part_spans and self.given.tail_of(final, False) == "" and len(final) == self.given.length:
            return False  # The server has repeated all the parts as the last one.
        first = self.part_spans if last_part else 0
        is_empty = self.start == self.end and (self.spans is None or len(self.spans) <= first)
        is_reasoning = self.target.field == "reasoning"
        if tail is not None and (self.end == self.target.length or is_empty or is_reasoning):
            self.put(outlet, tail)
        elif is_reasoning:
            return False  # OpenAI rewrites summaries in healthy streams. The item, which goes back, has the new one.
        else:
            self.replace(outlet, final, last_part, first)
        return True

    def replace(self, outlet: Outlet, final: str, last_part: bool, first: int) -> None:
        self.close_span(outlet)
        if self.has_lost_spans or self.spans is None:
            raise outlet.too_much()
        text = final
        for start, end in self.spans[first:]:
            self.target.replace(outlet, start, end, text)
            text = ""
        del self.spans[first + 1 :]
        self.given.erase(last_part)
        self.given.add(final, outlet.may_copy(len(final)))
        if not last_part:
            self.part_spans = 0


class Item:
    def open(self, index: int, number: int) -> None:
        self.index = index
        self.number = number  # Among the stream's items. Unlike the index, no other has it.
        self.kind: str | None = None
        self.is_announced = False  # An event has carried the item itself, and not only its deltas.
        self.is_closed = False
        self.is_given = False  # It has come as an extra,
        self.is_stale = False  # which stood in for the server's own, or has had content after it.
        self.is_in_ending = False
        self.id: str | None = None  # The one that it was announced with, and then the one that it was given under.
        self.phase: str | None = None
        self.is_streamed = False  # Some of its content has come in an event of its own,
        self.heading: Heading | None = None  # and under the id that was announced.
        self.seal = 0  # Tells the encrypted content that it was given with.
        self.call: Call | None = None
        self.has_namespace = False
        self.is_served = False  # It looks like a call, but the server runs it.
        self.text: ItemText | None = None
        self.refusal: ItemText | None = None
        self.reasoning: ItemText | None = None
        self.summary: ItemText | None = None
        self.annotations = 0
        self.has_logprobs = False

    def give_as(self, id: str | None) -> dict[str, Any]:
        """Notes that it comes as an extra with this id, and gives the members that tie that to an earlier one."""
        # Copilot gives an item a new id each time.
        place = {"replaces": self.id} if self.is_given and (id != self.id or id is None) else {}
        if self.heading is not None and not self.is_given:
            self.heading.finished_id = id
        if id is not None or not self.is_given:
            self.id = id
        self.is_given, self.is_stale = True, False
        return place

    def stand_in(self) -> dict[str, Any]:
        """What is known of a message that the server has left for another, as an extra with no `content`."""
        message: dict[str, Any] = {"type": "message", "role": "assistant", "status": "completed"}
        if self.phase is not None:
            message["phase"] = self.phase
        if self.id is None or self.id == f"#{self.number}":  # The number serves only to find it again.
            self.id = message["replaces"] = f"#{self.number}"
        else:
            message["id"] = self.id
        self.give_as(self.id)
        self.is_stale = True
        return message
