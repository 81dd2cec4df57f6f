from collections.abc import Callable
from typing import Any

from sse_fast._chat.response import ChatEvent
from sse_fast._framing.lines import LineDecoder

class ChatDecoder(LineDecoder[ChatEvent]):
    def __init__(
        self,
        dialect: str | None = None,
        lenient: bool = False,
        max_event_size: int = ...,
        loads: Callable[[bytes], Any] | None = None,
    ) -> None: ...
