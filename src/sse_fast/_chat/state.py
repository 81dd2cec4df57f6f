"""The little that a dialect remembers of each choice and tool call. None of it grows with their text."""

from __future__ import annotations


class Call:
    def __init__(self, number: int, slot: object) -> None:
        self.number = number
        self.slot = slot  # Its index on the wire.
        self.id: str | None = None
        self.name: str | None = None
        self.started = False
        self.depth = 0
        self.in_string = False
        self.escaped = False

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
        self.calls = 0
        self.last: Call | None = None
        self.by_slot: dict[object, Call] = {}
        self.by_id: dict[str, Call] = {}

    def extend(self, call: Call, text: str) -> None:
        """Takes note of a fragment of arguments. This is all that the fast path must do for one."""
        self.last = call
        call.started = True
        for letter in text:
            if call.escaped:
                call.escaped = False
            elif letter == '"':
                call.in_string = not call.in_string
            elif call.in_string:
                call.escaped = letter == "\\"
            elif letter in "{[":
                call.depth += 1
            elif letter in "}]":
                call.depth -= 1
