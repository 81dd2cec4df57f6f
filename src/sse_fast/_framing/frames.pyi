from typing import TypeVar

from typing_extensions import disjoint_base

from sse_fast._framing.lines import LineDecoder

_Event_co = TypeVar("_Event_co", covariant=True)

@disjoint_base
class FrameDecoder(LineDecoder[_Event_co]): ...
