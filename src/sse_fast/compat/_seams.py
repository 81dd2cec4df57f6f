"""All that touches the private parts of other libraries.

Each function checks its library's seams, raises if they do not fit, and otherwise gives the attributes to replace.
"""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from importlib import import_module
from typing import Any

from sse_fast._sources.iterators import aread, read
from sse_fast.compat._charsets import async_utf8_chunks, utf8_chunks
from sse_fast.compat._clone import Cloner
from sse_fast.compat._decoders import Httpx2Decoder, SDKDecoder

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


class _SDKBytesDecoder:
    def __init__(self, keep_lines: bool) -> None:
        self._keep_lines = keep_lines

    def iter_bytes(self, iterator: Iterable[bytes]) -> Iterator[Any]:
        return read(SDKDecoder(self._keep_lines), iterator)

    def aiter_bytes(self, iterator: AsyncIterable[bytes]) -> AsyncIterator[Any]:
        return aread(SDKDecoder(self._keep_lines), iterator)


class _ClonerForEachLookup:
    """A stream looks `_process_response_data` up once, and so gets a `Cloner` of its own."""

    def __init__(self, stock: Any) -> None:
        self._stock = stock

    def __get__(self, client: Any, owner: type | None = None) -> Any:
        bound = self._stock.__get__(client, owner)
        return bound if client is None or client._strict_response_validation else Cloner(bound)


def sdk(name: str) -> list[Patch]:
    client = import_module(f"{name}._base_client").BaseClient
    stock_decoder = import_module(f"{name}._streaming").SSEDecoder
    make_decoder = _own_function(client, "_make_sse_decoder")
    process = _own_function(client, "_process_response_data")
    parameters = list(inspect.signature(process).parameters)
    _require(parameters == ["self", "data", "cast_to", "response"], "_process_response_data takes other arguments")
    _require("_strict_response_validation" in inspect.signature(client).parameters, "strict validation has moved")
    _require(not hasattr(process, "__wrapped__"), "something else has wrapped _process_response_data")

    theirs = list(stock_decoder().iter_bytes(iter([_PROBE])))
    names = [name for name in dir(theirs[0]) if not name.startswith("_") and name != "json"]
    ours = _SDKBytesDecoder("raw" in names)
    expected, got = ([[getattr(e, n) for n in names] for e in side] for side in (theirs, ours.iter_bytes([_PROBE])))
    _require(got == expected, "its SSE decoder has other rules")

    def make_fast_decoder(self: object, *args: object, **kwargs: object) -> object:
        decoder = make_decoder(self, *args, **kwargs)
        return ours if type(decoder) is stock_decoder else decoder

    return [
        (client, "_make_sse_decoder", make_fast_decoder),
        (client, "_process_response_data", _ClonerForEachLookup(process)),
    ]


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
