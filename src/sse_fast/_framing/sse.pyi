from collections.abc import Callable
from typing import Any

from typing_extensions import disjoint_base

from sse_fast._framing.lines import LineDecoder

@disjoint_base
class ServerSentEvent:
    """One event of an event stream."""

    __match_args__ = ("event", "data", "id", "retry")
    def __init__(self, event: str = "message", data: str = "", id: str = "", retry: int | None = None) -> None: ...
    @property
    def event(self) -> str:
        """The event's name, which is `message` if the server gave none."""
    @property
    def data(self) -> str:
        """The event's text. Several `data` lines are joined by line feeds."""
    @property
    def id(self) -> str:
        """The last id that the stream has set, in this event or an earlier one."""
    @property
    def retry(self) -> int | None:
        """The milliseconds to wait before reconnecting, if this event set them, or else None."""
    def json(self) -> Any:
        """What `json.loads(self.data)` gives, from the decoder's parser."""

def event_with_parser(
    event: str, data: str, id: str, retry: int | None, loads: Callable[[bytes], Any]
) -> ServerSentEvent: ...

@disjoint_base
class SSEDecoder(LineDecoder[ServerSentEvent]):
    """Turns the bytes of one event stream into `ServerSentEvent`s. It does no I/O.

    `max_event_size` is in bytes. `last_event_id` is the id to start from, after a reconnect. `loads` replaces the
    parser behind each event's `json()`.
    """

    def __init__(
        self, max_event_size: int = 67108864, last_event_id: str = "", loads: Callable[[bytes], Any] | None = None
    ) -> None: ...
    @property
    def last_event_id(self) -> str:
        """The id to send as `Last-Event-ID`. An event that was cut off does not move it."""
    @property
    def retry(self) -> int | None:
        """The milliseconds that the server last asked for between connections, or None."""
