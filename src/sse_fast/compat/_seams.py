"""All that touches the private parts of other libraries.

Each function checks its library's seams, raises if they do not fit, and otherwise gives the attributes to replace.
"""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import AsyncIterator, Callable, Iterator
from importlib import import_module
from typing import Any

from sse_fast._sources.iterators import aread, read
from sse_fast.compat._charsets import async_utf8_chunks, utf8_chunks
from sse_fast.compat._clone import Cloner
from sse_fast.compat._decoders import Httpx2Decoder
from sse_fast.compat._shortcut import BytesDecoder, async_chunks, chunks

Patch = tuple[type, str, object]

# A library's own decoder and ours must agree on this before ours replaces it.
_PROBE = (
    'data: {"a":"é"}\n\n: note\n\nevent: e\r\ndata:1\r\ndata\r\nother: x\r\n\r\nretry: 7\n\nevent: bare\n\n'
    "id: 3\ndata: [DONE]\n\n\nid\ndata: x\r\rdata: cut"
).encode()


def _require(condition: object, what: str) -> None:
    if not condition:
        raise LookupError(what)


def _own_function(owner: type, name: str) -> Any:
    function = vars(owner).get(name)
    _require(inspect.isfunction(function), f"{owner.__name__} has no method {name}")
    return function


def _twin(stream: Any) -> Any:
    twin = object.__new__(type(stream))
    vars(twin).update(vars(stream))
    return twin


def sdk(name: str) -> list[Patch]:
    client = import_module(f"{name}._base_client").BaseClient
    streaming = import_module(f"{name}._streaming")
    _own_function(client, "_make_sse_decoder")
    process = _own_function(client, "_process_response_data")
    parameters = list(inspect.signature(process).parameters)
    _require(parameters == ["self", "data", "cast_to", "response"], "_process_response_data takes other arguments")
    _require("_strict_response_validation" in inspect.signature(client).parameters, "strict validation has moved")
    _require(not hasattr(process, "__wrapped__"), "something else has wrapped _process_response_data")
    theirs, ours = (
        [(event.event, event.data, event.id, event.retry) for event in decoder.iter_bytes(iter([_PROBE]))]
        for decoder in (streaming.SSEDecoder(), BytesDecoder())
    )
    _require(ours == theirs, "its SSE decoder has other rules")

    def patch(stream_class: type, shortcut: Callable[..., Any]) -> Patch:
        stock = _own_function(stream_class, "__stream__")
        iter_events = _own_function(stream_class, "_iter_events")
        _require("_iter_events" in stock.__code__.co_names, "its streams no longer read _iter_events")
        kept = set(_own_function(stream_class, "__init__").__code__.co_names)
        _require({"_decoder", "_client", "_cast_to"} <= kept, "its streams keep other attributes")

        def __stream__(self: Any) -> Any:
            if (
                type(self).__stream__ is not __stream__
                or getattr(self._iter_events, "__func__", None) is not iter_events
                or type(self._decoder) is not streaming.SSEDecoder
                or getattr(self._client._process_response_data, "__func__", None) is not process
                or self._client._strict_response_validation
            ):
                return stock(self)
            # Two copies, so that the stream itself stays as it was and no generator is part of a cycle.
            reader, loop = _twin(self), _twin(self)
            reader._decoder = BytesDecoder()

            def sdk_loop(events: Any) -> Any:
                loop._iter_events = lambda: events
                return stock(loop)

            return shortcut(reader._iter_events(), sdk_loop, Cloner(self._cast_to))

        return stream_class, "__stream__", __stream__

    return [patch(streaming.Stream, chunks), patch(streaming.AsyncStream, async_chunks)]


def httpx2(name: str) -> list[Patch]:
    module = import_module(name)
    request_context = import_module(f"{name}._exceptions").request_context
    source, event = module.EventSource, module.ServerSentEvent
    _own_function(source, "__aiter__")
    fields = [field.name for field in dataclasses.fields(event)]
    _require(fields == ["event", "data", "id", "retry"], "ServerSentEvent has other fields")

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
    probe = source(module.Response(200, headers=headers, content=_PROBE, request=module.Request("GET", "/")))
    _require(list(iterate(probe)) == list(_own_function(source, "__iter__")(probe)), "its SSE decoder has other rules")
    return [(source, "__iter__", iterate), (source, "__aiter__", iterate_async)]


SEAMS: dict[str, Callable[[str], list[Patch]]] = {"openai": sdk, "anthropic": sdk, "httpx2": httpx2}
