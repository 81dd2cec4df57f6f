"""Gives an httpx response the short path. `seams` checks the private parts that this package uses."""

from __future__ import annotations

from functools import cached_property
from types import FunctionType
from typing import TYPE_CHECKING, Any, ClassVar

from sse_fast._transport.body import Body, Counted
from sse_fast._transport.detours import AsyncParts, Parts, async_detour, detour

if TYPE_CHECKING:
    from sse_fast._transport.seams import Side


class ShortStream:
    """Mixed into httpx's stream of a transport's response."""

    side: ClassVar[Side]
    _httpcore_stream: Any

    @cached_property
    def body(self) -> Body:
        """Made when reading begins, which is when httpcore looks the timeout up. Anthropic's SDK relies on that."""
        http11 = self._httpcore_stream._stream
        timeout = http11._request.extensions.get("timeout", {}).get("read")
        return self.side.open_body(http11._connection, timeout)


class ShortSyncStream(ShortStream):
    def __iter__(self) -> Parts:
        return detour(self.side.stock_stream.__iter__(self), self.body, self.body)


class ShortAsyncStream(ShortStream):
    def __aiter__(self) -> AsyncParts:
        return async_detour(self.side.stock_stream.__aiter__(self), self.body, self.body)


def direct_steps(response: Any, stream: Any) -> Counted | None:
    """The body's steps, if all that lies between them and the response's decoded bytes is httpx's own counting."""
    short = getattr(stream, "_stream", None)
    if not isinstance(short, ShortStream) or type(stream) is not short.side.bound_stream:
        return None
    for name in (f"{short.side.prefix}iter_bytes", f"{short.side.prefix}iter_raw"):
        method = getattr(short.side.response, name)
        if name in vars(response) or type(method) is not FunctionType or method.__globals__ is not short.side.models:
            return None
    if type(response) not in (short.side.response, short.side.unread_response):
        return None
    return None if "content-encoding" in response.headers else Counted(short.body, response)


def unread_response_class(plain: type, prefix: str, go_around: Any) -> type:
    """The class of a response until its body is asked for. Patching `plain` itself would reach other clients too."""

    def iterate(response: Any, chunk_size: int | None = None) -> Any:
        response.__class__ = plain
        stock = getattr(response, f"{prefix}iter_bytes")(chunk_size)
        if (
            chunk_size is None
            and not response.is_stream_consumed
            and (steps := direct_steps(response, response.stream))
        ):
            return go_around(stock, steps.body, steps)
        return stock

    def read_whole(response: Any) -> Any:
        """A body that is read at once is seldom a stream, and one of a few parts would only pay for the detours."""
        response.__class__ = plain
        if isinstance(short := getattr(response.stream, "_stream", None), ShortStream) and "body" not in vars(short):
            short.__class__ = short.side.stock_stream
        return getattr(response, f"{prefix}read")()

    def reduce(response: Any, protocol: int) -> Any:
        response.__class__ = plain
        return response.__reduce_ex__(protocol)

    members = {f"{prefix}iter_bytes": iterate, f"{prefix}read": read_whole, "__reduce_ex__": reduce}
    return type(plain.__name__, (plain,), {**members, "__module__": plain.__module__})
