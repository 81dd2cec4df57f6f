"""A finished response as the events of a stream."""

import json
import sys
from base64 import b64encode
from collections.abc import Iterator
from typing import Any

from sse_fast._chat.decoder import ChatDecoder
from sse_fast._chat.events import Done
from sse_fast._chat.response import ChatEvent, ChatResponse


def _as_base64(blob: bytes) -> str:
    """boto3 has decoded what the body had in base64."""
    return b64encode(blob).decode()


def replay(response: ChatResponse | dict[str, Any] | str | bytes | Any) -> Iterator[ChatEvent]:
    """Takes a `ChatResponse`, or a provider's unstreamed body: parsed, as text or bytes, or as an SDK's model."""
    if isinstance(response, ChatResponse):
        for choice in response.choices:
            yield from choice.parts()
        yield Done(
            response.finish_reason,
            response.usage,
            response.id,
            response.model,
            response.raw_finish_reason,
            {choice.index: choice.finish_reason for choice in response.choices},
            response.dialect,
            response.reasoning_field,
        )
        return
    if hasattr(response, "model_dump"):
        response = response.model_dump(mode="json", by_alias=True, exclude_unset=True, warnings=False)
    if isinstance(response, dict | list):
        response = json.dumps(response, default=_as_base64)
    decoder = ChatDecoder(max_event_size=sys.maxsize)  # It is all in memory already.
    yield from decoder.feed(response.encode() if isinstance(response, str) else response)
    yield from decoder.finish()
