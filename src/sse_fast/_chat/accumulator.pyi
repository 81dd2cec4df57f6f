from collections.abc import AsyncIterable, Iterable
from typing import final

from typing_extensions import disjoint_base

from sse_fast._chat.response import ChatEvent, ChatResponse
from sse_fast._errors import StreamError

@disjoint_base
class ChatAccumulator:
    """Builds a `ChatResponse` from events. `response` can be read at any time."""

    def add(self, event: ChatEvent) -> None:
        """Adds the next event to the response."""
    @property
    def response(self) -> ChatResponse:
        """The response so far. Its id, model, usage and finish reasons come with `Done`."""
    def _result(self) -> ChatResponse: ...
    def _blame(self, error: StreamError) -> StreamError: ...

def collect(events: Iterable[ChatEvent]) -> ChatResponse:
    """Reads the events to their end, and returns the `ChatResponse`.

    If the stream fails, the `StreamError` has the response so far as its `partial`.
    """

async def acollect(events: AsyncIterable[ChatEvent]) -> ChatResponse:
    """`collect` for an async iterable of events."""

@final
class CallDraft: ...

@final
class ChoiceDraft: ...
