from collections.abc import Callable
from typing import Any

from sse_fast._chat.events import Usage
from sse_fast._chat.response import ChatEvent
from sse_fast._framing.frames import FrameDecoder

class ChatDecoder(FrameDecoder[ChatEvent]):
    def __init__(
        self,
        dialect: str | None = None,
        lenient: bool = False,
        max_event_size: int = ...,
        loads: Callable[[bytes], Any] | None = None,
        think_tags: bool = False,
    ) -> None: ...
    @property
    def usage(self) -> Usage: ...
    @property
    def id(self) -> str | None: ...
    @property
    def model(self) -> str | None: ...
    @property
    def reasoning_field(self) -> str | None:
        """The member that reasoning comes in, once some has come."""
    @property
    def dialect(self) -> str | None: ...
