from typing import final

HOLE: str
SEQUENCE: str

@final
class Json:
    """A value that has been encoded already."""

@final
class Template:
    """One SSE event whose JSON is `value`, with gaps where that has `HOLE` or `SEQUENCE`."""

    def __init__(self, value: object, event: str | None = None) -> None: ...

@final
class Output:
    """The bytes that have been written and not yet taken. Only compiled code can call its methods."""

    sequence: int

    def frame(self, template: Template, *values: object) -> int: ...
    def encoded(self, value: object) -> Json: ...
    def measure(self, value: object) -> int: ...
    def append(self, raw: bytes) -> int: ...
    def take(self) -> bytes: ...
