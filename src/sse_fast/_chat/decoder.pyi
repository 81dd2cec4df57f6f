from collections.abc import Callable
from typing import Any, final

from typing_extensions import disjoint_base

from sse_fast._chat.events import Usage
from sse_fast._chat.names import DialectName
from sse_fast._chat.response import ChatEvent
from sse_fast._framing.frames import FrameDecoder

@disjoint_base
class ChatDecoder(FrameDecoder[ChatEvent]):
    """Turns the bytes of one chat stream into events that are the same for every provider. It does no I/O.

    `dialect` names the provider's format, which is otherwise detected. `lenient` skips broken frames and accepts an
    early end. `max_event_size` is in bytes. `loads` replaces the JSON parser. With `think_tags`, a leading
    `<think>...</think>` in the text is reasoning.
    """

    def __init__(
        self,
        dialect: DialectName | None = None,
        lenient: bool = False,
        max_event_size: int = 67108864,
        loads: Callable[[bytes], Any] | None = None,
        think_tags: bool = False,
    ) -> None: ...
    @property
    def usage(self) -> Usage:
        """The counts that the provider has reported so far."""
    @property
    def id(self) -> str | None:
        """The response's id, once the provider has sent it."""
    @property
    def model(self) -> str | None:
        """The model's name, once the provider has sent it."""
    @property
    def reasoning_field(self) -> str | None:
        """The member that reasoning comes in, once some has come."""
    @property
    def dialect(self) -> DialectName | None:
        """The dialect's name, once a frame has shown it."""

@final
class DecoderOutbox: ...
