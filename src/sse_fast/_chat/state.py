"""The little that a dialect remembers of each choice and tool call. None of it grows with their text."""

from __future__ import annotations


class Sink:
    """State that must see every fragment, including those that the fast path finds."""

    def add(self, text: str) -> int:
        raise NotImplementedError


class Counter:
    """A number that several objects share without referring to one another."""

    def __init__(self) -> None:
        self.value = 0


class Call(Sink):
    def __init__(self, number: int, slot: object, latest: Counter) -> None:
        self.number = number
        self.slot = slot  # Its index on the wire.
        self.latest = latest
        self.id: str | None = None
        self.name: str | None = None
        self.started = False
        self.depth = 0
        self.in_string = False
        self.escaped = False

    def add(self, text: str) -> int:
        self.latest.value = self.number
        self.started = True
        for letter in text:
            if self.escaped:
                self.escaped = False
            elif letter == '"':
                self.in_string = not self.in_string
            elif self.in_string:
                self.escaped = letter == "\\"
            elif letter in "{[":
                self.depth += 1
            elif letter in "}]":
                self.depth -= 1
        return 0

    def whole(self) -> bool:
        """Whether the arguments so far close all that they open."""
        return self.started and self.depth <= 0 and not self.in_string


class Lane:
    """One choice."""

    def __init__(self, index: int) -> None:
        self.index = index
        self.finish: str | None = None
        self.blocked = False  # The prompt was refused, whatever the reason is called.
        self.streamed = False
        self.calls: list[Call] = []
        self.latest = Counter()  # The number of the call that was opened or added to last.
        self.by_slot: dict[object, Call] = {}
        self.by_id: dict[str, Call] = {}

    def last(self) -> Call | None:
        return self.calls[self.latest.value] if self.calls else None
