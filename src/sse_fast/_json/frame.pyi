from typing import Any

class Words:
    """Lower-case words, in the form that `Frame.mentions` takes."""

    def __init__(self, words: tuple[str, ...]) -> None: ...

class Frame:
    """One JSON object, as a dialect reads it.

    A value is named by a node, which is a number that holds for this frame only. Node 0 is absent, and any method
    takes it. The frame notes what each call has told the reader, and a pattern lets only the rest vary.
    """

    root: int
    size: int
    def raw(self) -> bytes: ...

    # These find values.
    def get(self, node: int, name: str) -> int:
        """The member of that ASCII name. One that is null is absent."""
    def first(self, node: int) -> int:
        """An array's first element."""
    def next(self, node: int) -> int:
        """The element after this one."""
    def members(self, node: int) -> dict[str, int]:
        """An object's members that are not null."""
    def others(self, node: int) -> dict[str, int] | None:
        """Those of them that nothing has asked for, if there are any."""
    def has_unasked(self) -> bool:
        """False only if each member of the frame itself has been asked for."""
    def mentions(self, node: int, words: Words) -> bool:
        """False only if no name among the `others` or their members starts or ends with a word, in any case."""

    # These tell only a value's type, and whether it is empty.
    def is_object(self, node: int) -> bool: ...
    def is_array(self, node: int) -> bool: ...
    def is_string(self, node: int) -> bool: ...
    def is_text(self, node: int) -> bool:
        """Whether it is a string that is not empty."""
    def is_number(self, node: int) -> bool: ...
    def is_true(self, node: int) -> bool: ...
    def filled(self, node: int) -> bool:
        """Whether it is true in Python."""
    def has_filled_member(self, node: int) -> bool: ...
    def same(self, node: int, other: int) -> bool:
        """Whether `text` gives the same for both."""

    # These tell the value itself.
    def equals(self, node: int, text: str) -> bool:
        """Whether it is that ASCII string."""
    def text(self, node: int) -> str | None:
        """A string that is not empty."""
    def integer(self, node: int) -> int | None: ...
    def small(self, node: int) -> int:
        """An integer from 0 to 9999, or else -1. It costs less."""
    def spelling(self, node: int) -> str:
        """A number as the frame writes it."""
    def value(self, node: int) -> Any: ...
    def deferred(self, node: int) -> Any:
        """The value, or its JSON as bytes, for `resolve` to parse if anyone asks."""
    def source(self, node: int) -> bytes:
        """The value as JSON."""
    def source_with_blank(self, node: int, member: int) -> bytes:
        """An object as JSON, with an empty string for that member. It tells nothing of the member."""

    # These are `text` and `deferred` for a value that is handed on unseen. Only the stream's state calls them.
    def pass_text(self, node: int) -> str | None: ...
    def pass_value(self, node: int) -> Any: ...
