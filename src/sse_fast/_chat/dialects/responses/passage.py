"""A stretch of text, reasoning, refusal or arguments, kept because Responses repeats it when it is finished."""

from __future__ import annotations

from typing import Any


class Passage:
    def __init__(self, start: int) -> None:
        self.start = start  # Characters of its field that came before it.
        self.size = 0
        self.pieces: list[str] = []
        self.corrections: list[tuple[int, int, str]] = []  # In order, and apart from one another.

    def add(self, text: str) -> int:
        self.size += len(text)
        self.pieces.append(text)
        return 0

    def join(self, later: Passage) -> None:
        """A correction can reach the added text only if nothing came between the two."""
        if later.start == self.start + self.size and not later.corrections:
            self.size += later.size
        self.pieces.append(later.text())

    def correct(self, correction: dict[str, Any]) -> bool:
        """Takes a correction, and says whether it lies within the passage."""
        start, end = correction["start"] - self.start, correction["end"] - self.start
        while self.corrections and start <= self.corrections[-1][0] and self.corrections[-1][1] <= end:
            self.corrections.pop()
        if not (self.corrections[-1][1] if self.corrections else 0) <= start <= end <= self.size:
            return False
        self.corrections.append((start, end, correction["text"]))
        return True

    def given(self) -> str:
        return "".join(self.pieces)

    def text(self) -> str:
        """What was given, corrected."""
        given = self.given()
        if not self.corrections:
            return given
        pieces, done = [], 0
        for start, end, text in self.corrections:
            pieces += [given[done:start], text]
            done = end
        return "".join(pieces) + given[done:]
