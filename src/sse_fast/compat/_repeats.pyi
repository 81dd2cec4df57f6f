from collections.abc import Iterator
from typing import Any, Self

from sse_fast.compat._clone import Cloner
from sse_fast.compat._decoders import SDKDecoder

class Repeats:
    def __init__(self, decoder: SDKDecoder, steps: Iterator[Any], cloner: Cloner) -> None: ...
    def __iter__(self) -> Self: ...
    def __next__(self) -> Any: ...
