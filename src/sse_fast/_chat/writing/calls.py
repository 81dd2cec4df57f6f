"""What a writer remembers of one tool call."""

from __future__ import annotations

from typing import Any


class Call:
    def __init__(self, choice: int, index: int) -> None:
        self.choice = choice
        self.index = index  # As the events have it.
        self.id: str | None = None
        self.name: str | None = None
        self.members: dict[str, Any] | None = None  # Its other members, from the target's own dialect.
        self.held: list[str] = []  # Arguments that have not been written.
        self.offered = False  # A writer that keeps calls in order has given it its turn.
        self.place = -1  # Its index in the output, once its opening has been written.
        self.flowing = False  # Some arguments have been written, so the rest follow as they come.
        self.settled = False  # No more of it is expected.
        self.incomplete = False
        self.custom = False  # Its input is free text, which may be empty.
        self.restart()

    def restart(self) -> None:
        """Forgets the shape of the arguments so far."""
        self.begun = self.is_object = self.in_string = self.escaped = self.overrun = False
        self.depth = 0

    def scan(self, text: str) -> int:
        """Follows the braces of the arguments, without keeping them."""
        for letter in text:
            if self.escaped:
                self.escaped = False
            elif self.in_string:
                self.in_string = letter != '"'
                self.escaped = letter == "\\"
            elif letter in " \t\r\n":
                continue
            elif not self.begun:
                self.begun = True
                self.is_object = letter == "{"
                self.depth = 1
            elif not self.depth:
                self.overrun = True
            elif letter == '"':
                self.in_string = True
            elif letter in "{[":
                self.depth += 1
            elif letter in "}]":
                self.depth -= 1
        return 0

    def is_open(self) -> bool:
        """Whether the arguments are an object that has not been closed."""
        return self.is_object and self.depth > 0

    def is_whole(self) -> bool:
        """Whether the arguments are one closed object."""
        return self.is_object and not self.depth and not self.overrun

    def take_held(self) -> str:
        text = "".join(self.held)
        self.held.clear()
        return text
