"""A finished response as the events of a stream."""

import json
import sys
from base64 import b64encode
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import Any

from sse_fast._chat import saving
from sse_fast._chat.decoder import ChatDecoder
from sse_fast._chat.events import Done
from sse_fast._chat.response import ChatEvent, ChatResponse
from sse_fast._errors import MalformedStreamError
from sse_fast._json.parser import parse_or_text


def replay(
    response: ChatResponse | dict[str, Any] | str | bytes | Any, *, think_tags: bool = False
) -> Iterator[ChatEvent]:
    """The events of a `ChatResponse`, of a saved one, or of a provider's unstreamed body.

    The last two may be parsed, text or bytes, and a body may also be an SDK's model. `think_tags` applies to a body.
    What is none of these raises a `StreamError`.
    """
    if hasattr(response, "model_dump"):
        response = response.model_dump(mode="json", by_alias=True, exclude_unset=True, warnings=False)
    if isinstance(response, str):
        response = response.encode()
    saved: Any = response
    if isinstance(response, bytes) and b'"extras"' in response:
        saved = parse_or_text(response.removeprefix(BOM_UTF8))
    if saving.looks_saved(saved):
        try:
            response = saving.from_dict(saved)
        except ValueError as error:
            raise MalformedStreamError(str(error)) from None
    if isinstance(response, ChatResponse):
        yield from _events_of(response)
        return
    if isinstance(response, dict | list):
        response = json.dumps(response, default=_as_base64).encode()
    decoder = ChatDecoder(max_event_size=sys.maxsize, think_tags=think_tags)  # It is all in memory already.
    yield from decoder.feed(response)
    yield from decoder.finish()


def _as_base64(blob: bytes) -> str:
    """boto3 has decoded what the body had in base64."""
    return b64encode(blob).decode()


def _events_of(response: ChatResponse) -> Iterator[ChatEvent]:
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
