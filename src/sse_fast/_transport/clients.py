"""Passes the responses of httpx's transports through `Side.shorten`: those of all clients, or those of one."""

from functools import wraps
from importlib import import_module
from typing import Any

from sse_fast._seam_checks import Patch, own_function
from sse_fast._transport.seams import AsyncSide, Side, SyncSide


def transport_patches(name: str) -> list[Patch]:
    module = import_module(name)
    name = module.__name__  # httpx2 can stand in for httpx.
    send, shorten_async = SyncSide(name).send, AsyncSide(name).shorten
    stock = own_function(module.HTTPTransport, "handle_request")
    stock_async = own_function(module.AsyncHTTPTransport, "handle_async_request")

    @wraps(stock)
    def handle_request(self: Any, request: Any) -> Any:
        return send(self, stock, self, request)

    @wraps(stock_async)
    async def handle_async_request(self: Any, request: Any) -> Any:
        return shorten_async(await stock_async(self, request))

    return [
        (module.HTTPTransport, "handle_request", handle_request),
        (module.AsyncHTTPTransport, "handle_async_request", handle_async_request),
    ]


class ShortTransport:
    """Stands in one client for a transport, which other clients may share."""

    def __init__(self, transport: Any, side: Side) -> None:
        self._wrapped = transport
        self._side: Any = side

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_wrapped"), name)

    def handle_request(self, request: Any) -> Any:
        return self._side.send(self._wrapped, self._wrapped.handle_request, request)

    async def handle_async_request(self, request: Any) -> Any:
        return self._side.shorten(await self._wrapped.handle_async_request(request))


def shorten_client(client: Any, name: str) -> None:
    side = (SyncSide if isinstance(client, import_module(name).Client) else AsyncSide)(name)

    def wrap(transport: Any) -> Any:
        return transport if transport is None or type(transport) is ShortTransport else ShortTransport(transport, side)

    client._transport, client._mounts = wrap(client._transport), {url: wrap(t) for url, t in client._mounts.items()}
