"""Checks the private parts of an SDK that is generated like openai's, and puts the shortcut into its streams."""

import inspect
from functools import partial
from importlib import import_module
from typing import Any

from sse_fast._seam_checks import Patch, own_function, require, require_attributes, require_uses
from sse_fast._transport.responses import direct_steps
from sse_fast.compat._probe import PROBE
from sse_fast.compat._shortcut import BytesDecoder, Reading, async_chunks, twin_of
from sse_fast.compat._sync_shortcut import chunks

# Anthropic wraps a streamed body to translate its errors. With no other names in it, a wrapper does nothing to a part.
_WRAPPERS = {"ResponseBody": "__iter__", "AsyncResponseBody": "__aiter__"}
_NAMES_IN_A_PLAIN_WRAPPER = {"_reading", "_body", "cast", "httpx2", "SyncByteStream", "AsyncByteStream"}


class SDK:
    """Making it raises if the SDK's seams do not fit."""

    def __init__(self, package: str) -> None:
        client = import_module(f"{package}._base_client").BaseClient
        streaming = import_module(f"{package}._streaming")
        own_function(client, "_make_sse_decoder")
        self._process = process = own_function(client, "_process_response_data")
        parameters = list(inspect.signature(process).parameters)
        require(parameters == ["self", "data", "cast_to", "response"], "_process_response_data takes other arguments")
        require("_strict_response_validation" in inspect.signature(client).parameters, "strict validation has moved")
        require(not hasattr(process, "__wrapped__"), "something else has wrapped _process_response_data")
        self._decoder = streaming.SSEDecoder
        theirs, ours = (
            [(event.event, event.data, event.id, event.retry) for event in decoder.iter_bytes(iter([PROBE]))]
            for decoder in (self._decoder(), BytesDecoder())
        )
        require(ours == theirs, "its SSE decoder has other rules")
        self._plain_wrappers = {
            wrapper
            for name, method in _WRAPPERS.items()
            if (wrapper := getattr(streaming, name, None))
            and _NAMES_IN_A_PLAIN_WRAPPER.issuperset(own_function(wrapper, method).__code__.co_names)
        }
        self._loops = {
            streaming.Stream: self._loop(streaming.Stream, chunks),
            streaming.AsyncStream: self._loop(streaming.AsyncStream, async_chunks),
        }

    def _loop(self, stream_class: Any, shortcut: Any) -> Any:
        """What stands in for the class's `__stream__`."""
        stock = own_function(stream_class, "__stream__")
        stock = getattr(stock, "stock_loop", stock)
        iter_events = own_function(stream_class, "_iter_events")
        require("_iter_events" in stock.__code__.co_names, "its streams no longer read _iter_events")
        require_uses(stream_class, "__anext__" if shortcut is async_chunks else "__next__", "_iterator")
        require_attributes(stream_class, "_decoder", "_client", "_cast_to", "response")

        def begin(stream: Any) -> Reading | None:
            if (
                getattr(stream._iter_events, "__func__", None) is not iter_events
                or type(stream._decoder) is not self._decoder
                or getattr(stream._client._process_response_data, "__func__", None) is not self._process
                or stream._client._strict_response_validation
            ):
                return None
            body = getattr(stream.response, "stream", None)
            if type(body) in self._plain_wrappers:
                body = body._body  # type: ignore[union-attr]
            return Reading(stream, stock, direct_steps(stream.response, body))

        def __stream__(stream: Any) -> Any:
            loop = type(stream).__stream__
            return shortcut(stream, begin, stock) if getattr(loop, "stock_loop", loop) is stock else stock(stream)

        vars(__stream__)["stock_loop"] = stock
        return __stream__

    def patches(self) -> list[Patch]:
        return [(stream_class, "__stream__", loop) for stream_class, loop in self._loops.items()]

    def accelerate(self, client: Any) -> Any:
        """Changes this client alone, and the copies that it makes."""
        if "_process_response" not in vars(client):
            parameters = inspect.signature(client._process_response).parameters
            require({"options", "stream"}.issubset(parameters), "_process_response takes other arguments")
            client._process_response = partial(self._process_response, client._process_response)
            client.copy = client.with_options = partial(self._copy, client.copy)
        return client

    def _copy(self, copy: Any, /, **options: Any) -> Any:
        return self.accelerate(copy(**options))

    def _process_response(self, stock: Any, /, **arguments: Any) -> Any:
        if arguments["stream"]:  # A raw response makes its stream later, and applies the post-parser then.
            options = arguments["options"]
            options.post_parser = partial(self._adopt, options.post_parser)
        return stock(**arguments)

    def _adopt(self, post_parser: Any, parsed: Any) -> Any:
        if (loop := self._loops.get(type(parsed))) is not None:
            parsed._iterator = loop(twin_of(parsed))
        return post_parser(parsed) if post_parser else parsed
