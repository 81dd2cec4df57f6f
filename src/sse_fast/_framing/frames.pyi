from typing import TypeVar

from sse_fast._framing.lines import LineDecoder

_Event_co = TypeVar("_Event_co", covariant=True)

class FrameDecoder(LineDecoder[_Event_co]): ...
