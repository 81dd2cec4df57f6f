"""Which item and part each fragment belongs to, which a writer needs and the events do not say.

The reader appends a mark before it gives the fragment that the mark is for. It may be far ahead of the writer, so a
mark says where it applies: at which character of the text, the refusal or the reasoning, or to which call.
"""

from __future__ import annotations

_LONGEST_ID = 1024  # Every event repeats it, so one of any length would make the output quadratic.


class Heading:
    """What `output_item.added` said of an item."""

    kind: str
    id: str
    index: int
    phase: str | None
    finished_id: str | None  # Set when the item is first finished.


class Mark:
    """The beginning of a part, or of a call's arguments."""

    field: str  # `text`, `refusal`, `reasoning` or `call`.
    position: int
    is_summary: bool
    heading: Heading | None  # None if the item's id is not known, or will not last.


def new_heading(kind: str, id: str, index: int, phase: str | None) -> Heading | None:
    if len(id) > _LONGEST_ID:
        return None
    heading = Heading.__new__(Heading)
    heading.kind, heading.id, heading.index, heading.phase, heading.finished_id = kind, id, index, phase, None
    return heading


def new_mark(field: str, position: int, is_summary: bool, heading: Heading | None) -> Mark:
    mark = Mark.__new__(Mark)
    mark.field, mark.position, mark.is_summary, mark.heading = field, position, is_summary, heading
    return mark


class Cursor:
    """Follows the marks of one field in a list that is still growing."""

    def __init__(self, marks: list[Mark], field: str) -> None:
        self.marks = marks
        self.field = field
        self.passed = 0

    def advance(self, position: int) -> Mark | None:
        """The next mark, unless it lies beyond that position."""
        while self.passed < len(self.marks):
            mark = self.marks[self.passed]
            if mark.field == self.field and mark.position > position:
                break
            self.passed += 1
            if mark.field == self.field:
                return mark
        return None
