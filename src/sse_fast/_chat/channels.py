"""Where fragments of text go.

A dialect picks the channel for a fragment without seeing its text, and the fast path adds to the same channel. So each
rule that depends on a fragment's text belongs in a channel.
"""

from __future__ import annotations

from typing import Any

from sse_fast._chat.events import ExtraDelta, fragment_event
from sse_fast._chat.outbox import Outbox
from sse_fast._errors import EventTooLargeError
from sse_fast._surrogates import has_surrogate, join_pairs

FEWEST_COPIED = 8 << 10
MOST_COPIED = 4 << 20


class Outlet:
    """The part of a stream's state that channels use: its events, and the account of what it keeps."""

    def open(self, events: Outbox, limit: int) -> None:
        self.events = events
        self.changed = False  # The frame in hand has done what a repetition of it would not do.
        self.limit = limit
        self.kept = 0
        self.copy_room = max(FEWEST_COPIED, min(limit, MOST_COPIED))
        self.holders: dict[Channel, None] | None = None  # The channels that have held something back.
        self.last_call: Any = None  # The one that was opened or added to last.

    def give(self, event: object) -> None:
        self.changed = True
        self.events.append(event)

    def await_flush(self, channel: Channel) -> None:
        if self.holders is None:
            self.holders = {}
        self.holders[channel] = None

    def correct(self, choice: int, correction: dict[str, Any]) -> None:
        self.give(ExtraDelta("correction", correction, choice))

    def keep(self, size: int) -> None:
        """Counts what must be remembered, or with a negative size what no longer is."""
        self.kept += size
        if self.kept > self.limit:
            raise self.too_much()

    def too_much(self) -> EventTooLargeError:
        return EventTooLargeError(f"the server sent more to remember than max_event_size={self.limit} bytes")

    def may_copy(self, size: int) -> bool:
        """Counts a copy that only serves to check a later value, if there is room for it."""
        if size > self.copy_room:
            return False
        self.copy_room -= size
        return True


class Channel:
    half: str | None  # The first half of a surrogate pair, which the next fragment may complete.

    def add(self, outlet: Outlet, text: str) -> Any:
        """Takes a fragment, and gives its event or None. A lone half of a surrogate pair becomes U+FFFD."""
        if self.half is not None or has_surrogate(text):
            text, self.half = (self.half or "") + text, None
            if 0xD800 <= ord(text[-1]) <= 0xDBFF:
                text, self.half = text[:-1], text[-1]
                outlet.await_flush(self)
            text = join_pairs(text)
            if not text:
                return None
        return self.take(outlet, text)

    def take(self, outlet: Outlet, text: str) -> Any:
        raise NotImplementedError

    def put(self, outlet: Outlet, text: str) -> None:
        event = self.take(outlet, text)
        if event is not None:
            outlet.give(event)

    def flush(self, outlet: Outlet) -> None:
        """Gives what is held back, as no more will come."""
        if self.half is not None:
            self.half = None
            self.put(outlet, "\ufffd")

    def mended(self, final: str) -> str:
        """A value that stands for all the fragments, and so for any half that is held."""
        self.half = None
        return join_pairs(final) if has_surrogate(final) else final


class TextChannel(Channel):
    """The text, the reasoning or the refusal of one choice."""

    def open(self, kind: Any, field: str, choice: int) -> None:
        self.half = None
        self.kind = kind
        self.field = field
        self.choice = choice
        self.length = 0

    def take(self, outlet: Outlet, text: str) -> Any:
        self.length += len(text)
        return fragment_event(self.kind, text, self.choice)

    def replace(self, outlet: Outlet, start: int, end: int, text: str) -> None:
        outlet.correct(self.choice, {"field": self.field, "start": start, "end": end, "text": text})


def new_text_channel(kind: Any, field: str, choice: int) -> TextChannel:
    channel = TextChannel.__new__(TextChannel)
    channel.open(kind, field, choice)
    return channel
