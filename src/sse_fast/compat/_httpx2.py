"""Checks the private parts of httpx2's `EventSource`, and gives what puts the compiled decoder into it."""

from __future__ import annotations

import dataclasses
from collections.abc import AsyncIterator, Iterator
from importlib import import_module
from typing import Any

from sse_fast._seam_checks import Patch, own_function, require
from sse_fast._sources.iterators import aread, read
from sse_fast.compat._charsets import async_utf8_chunks, utf8_chunks
from sse_fast.compat._decoders import Httpx2Decoder
from sse_fast.compat._probe import PROBE


def event_source_patches(name: str) -> list[Patch]:
    module = import_module(name)
    request_context = import_module(f"{name}._exceptions").request_context
    source, event = module.EventSource, module.ServerSentEvent
    own_function(source, "__aiter__")
    fields = [field.name for field in dataclasses.fields(event)]
    require(fields == ["event", "data", "id", "retry"], "ServerSentEvent has other fields")

    def decoder_for(self: Any) -> Httpx2Decoder[Any]:
        self._check_content_type()
        return Httpx2Decoder(event, module.SSEError, self._max_event_size)

    def iterate(self: Any) -> Iterator[Any]:
        with request_context(request=self.response.request):
            yield from read(decoder_for(self), utf8_chunks(self.response))

    async def iterate_async(self: Any) -> AsyncIterator[Any]:
        with request_context(request=self.response.request):
            async for item in aread(decoder_for(self), async_utf8_chunks(self.response)):
                yield item

    headers = {"content-type": "text/event-stream"}
    probe = source(module.Response(200, headers=headers, content=PROBE, request=module.Request("GET", "/")))
    require(list(iterate(probe)) == list(own_function(source, "__iter__")(probe)), "its SSE decoder has other rules")
    return [(source, "__iter__", iterate), (source, "__aiter__", iterate_async)]
