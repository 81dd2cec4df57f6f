from typing import Any, TypeVar

from sse_fast._framing.lines import LineDecoder

_Event = TypeVar("_Event")

class HttpxSSEDecoder(LineDecoder[_Event]):
    def __init__(self, kind: type[_Event]) -> None: ...

class Httpx2Decoder(LineDecoder[_Event]):
    def __init__(self, kind: type[_Event], error: type[Exception], most: int | None) -> None: ...

class SDKDecoder(LineDecoder[Any]): ...

class SSEClientDecoder(LineDecoder[_Event]):
    def __init__(self, kind: type[_Event]) -> None: ...
