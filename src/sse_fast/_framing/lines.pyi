from collections.abc import Iterator
from typing import Generic, TypeVar

_Event_co = TypeVar("_Event_co", covariant=True)

class LineDecoder(Generic[_Event_co]):
    def feed(self, chunk: bytes | bytearray | memoryview) -> Iterator[_Event_co]: ...
    def finish(self) -> Iterator[_Event_co]: ...
