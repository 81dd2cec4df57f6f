"""Finds and checks the private parts of httpx, httpcore, h11 and anyio that the short path uses."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

import h11

from sse_fast._seam_checks import require, require_attributes, require_uses
from sse_fast._transport.backend import buffering, buffering_classes
from sse_fast._transport.body import Body
from sse_fast._transport.detours import async_detour, detour
from sse_fast._transport.loop_reader import AsyncioReader
from sse_fast._transport.readers import BlockingReader, Reader
from sse_fast._transport.responses import ShortAsyncStream, ShortSyncStream, unread_response_class

CORES = {"httpx": "httpcore", "httpx2": "httpcore2"}


def _after_head(header: bytes) -> Any:
    parser = h11.Connection(h11.CLIENT)
    parser.send(h11.Request(method="GET", target="/", headers=[("host", "probe")]))
    parser.receive_data(b"HTTP/1.1 200 OK\r\n%s\r\n\r\n" % header)
    parser.next_event()
    return parser


def _framings() -> dict[type, bool]:
    """h11's classes for a body that streams, and whether it is chunked. One with a length stays on the stock path."""
    parser, seen = _after_head(b"transfer-encoding: chunked"), []
    chunked = parser._reader
    for data in (b"2\r\na", b"b\r", b"\n", b"0\r\nx"):
        parser.receive_data(data)
        while parser.next_event() is not h11.NEED_DATA:
            pass
        seen.append((chunked._bytes_in_chunk, bool(chunked._bytes_to_discard), chunked._reading_trailer))
    expected = [(1, False, False), (0, True, False), (0, False, False), (0, False, True)]
    require(seen == expected and parser._receive_buffer.maybe_extract_at_most(9) == b"x", "h11 keeps other state")
    return {type(chunked): True, type(_after_head(b"connection: close")._reader): False}


class Side:
    """The sync or the async half of one httpx. Making it raises if a seam does not fit."""

    half: str  # httpcore's package for it,
    infix: str  # and what the names of its classes have in them.
    prefix: str  # That of a response's methods.
    backend: tuple[str, str]  # httpcore's module and class for a connection.
    mixin: type
    go_around: Any

    def __init__(self, name: str) -> None:
        self.core = import_module(CORES[name])
        http11 = import_module(f"{CORES[name]}.{self.half}.http11")
        self.connection = getattr(http11, f"{self.infix}HTTP11Connection")
        self.http11_stream = http11.HTTP11ConnectionByteStream
        self.pool_stream = import_module(f"{CORES[name]}.{self.half}.connection_pool").PoolByteStream
        self.stock_stream = getattr(import_module(f"{name}._transports.default"), f"{self.infix}ResponseStream")
        self.bound_stream = getattr(import_module(f"{name}._client"), f"Bound{self.infix or 'Sync'}Stream")
        self.models = vars(import_module(f"{name}._models"))
        self.response = self.models["Response"]
        require_attributes(self.connection, "_h11_state", "_network_stream")
        require_uses(self.connection, "_receive_event", "next_event", "read", "receive_data")
        require_attributes(self.http11_stream, "_connection", "_request")
        require_attributes(self.pool_stream, "_stream")
        require_attributes(self.stock_stream, "_httpcore_stream")
        require_attributes(self.bound_stream, "_stream")
        require_attributes(self.response, "_num_bytes_downloaded")
        self.network = getattr(import_module(f"{CORES[name]}._backends.{self.backend[0]}"), self.backend[1])
        self.network_read, self.networks = self.network.read, {self.network}
        self.framings = _framings()
        self.short_stream = type(self.mixin.__name__, (self.mixin, self.stock_stream), {"side": self})
        self.unread_response = unread_response_class(self.response, self.prefix, type(self).go_around)

    def covers(self, network: Any) -> bool:
        return True

    def open_reader(self, network: Any, parser: Any, timeout: float | None) -> Reader:
        raise NotImplementedError

    def open_body(self, connection: Any, timeout: float | None) -> Body:
        parser = connection._h11_state
        reader = self.open_reader(connection._network_stream, parser, timeout)
        return Body(parser, reader, self.framings.get(type(parser._reader), False))

    def shorten(self, response: Any) -> Any:
        """Returns a transport's response, on the short path if its body streams over a connection that is covered."""
        if type(response) is not self.response or type(response.stream) is not self.stock_stream:
            return response
        pooled = response.stream._httpcore_stream
        if type(pooled) is self.pool_stream and type(pooled._stream) is self.http11_stream:
            connection = pooled._stream._connection
            if (
                type(connection) is self.connection
                and type(connection._h11_state._reader) in self.framings
                and type(connection._network_stream) in self.networks
                and self.network.read is self.network_read
                and self.covers(connection._network_stream)
            ):
                response.stream, response.__class__ = self.short_stream(pooled), self.unread_response
        return response


class SyncSide(Side):
    half, infix, backend = "_sync", "", ("sync", "SyncStream")
    prefix, mixin, go_around = "", ShortSyncStream, detour

    def __init__(self, name: str) -> None:
        super().__init__(name)
        require_uses(self.network, "read", "settimeout", "recv")
        require_attributes(self.network, "_sock")
        self.buffering_backend, stream = buffering_classes(self.core.SyncBackend, self.network)
        self.networks.add(stream)

    def send(self, transport: Any, handle: Callable[..., Any], *arguments: Any) -> Any:
        """Has a transport handle a request, on `BufferedTLS` if that takes a new connection."""
        pool: Any = getattr(transport, "_pool", None)
        backend = getattr(pool, "_network_backend", None)
        if type(backend) is self.core.SyncBackend and not vars(backend) and not getattr(pool, "_http2", True):
            pool._network_backend = self.buffering_backend()
        token = buffering.set(True)
        try:
            return self.shorten(handle(*arguments))
        finally:
            buffering.reset(token)

    def open_reader(self, network: Any, parser: Any, timeout: float | None) -> Reader:
        return BlockingReader(network, parser, timeout, self._translate)

    def _translate(self, error: OSError) -> Any:
        return (self.core.ReadTimeout if isinstance(error, TimeoutError) else self.core.ReadError)(error)


class AsyncSide(Side):
    half, infix, backend = "_async", "Async", ("anyio", "AnyIOStream")
    prefix, mixin, go_around = "a", ShortAsyncStream, async_detour

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.tcp = import_module("anyio._backends._asyncio").SocketStream
        self.tls = import_module("anyio.streams.tls").TLSStream
        require_uses(self.network, "read", "_stream", "receive")
        require_uses(self.tcp, "receive", "_transport", "pause_reading", "_protocol", "read_queue", "read_event")
        require_uses(self.tcp, "receive", "is_at_eof")
        require_attributes(self.tls, "transport_stream", "_ssl_object", "_read_bio", "_write_bio")

    def _under_tls(self, network: Any) -> Any:
        return network._stream.transport_stream if type(network._stream) is self.tls else network._stream

    def covers(self, network: Any) -> bool:
        return type(self._under_tls(network)) is self.tcp

    def open_reader(self, network: Any, parser: Any, timeout: float | None) -> Reader:
        return AsyncioReader(network, network._stream, self._under_tls(network), timeout)
