from collections.abc import Iterator
from typing import Generic, TypeVar, final

from typing_extensions import disjoint_base

_Event_co = TypeVar("_Event_co", covariant=True)

@disjoint_base
class LineDecoder(Generic[_Event_co]):
    def feed(self, chunk: bytes | bytearray | memoryview) -> Iterator[_Event_co]:
        """Decodes `chunk` at once, and returns an iterator over the events that it completed."""
    def finish(self) -> Iterator[_Event_co]:
        """Says that the input has ended, and returns an iterator over the last events."""

@final
class Buffer: ...

def events_then_fault(events: list[_Event_co], fault: BaseException) -> Iterator[_Event_co]: ...
