"""What can be a source, for type checkers. As in `adapters`, a client is known by what it offers."""

from collections.abc import AsyncIterable, Awaitable, Iterable, Mapping
from typing import Any, Protocol, TypeAlias

Bytes: TypeAlias = bytes | bytearray | memoryview


class Readable(Protocol):
    """A binary file, or a response of urllib3 or urllib."""

    def read(self, size: int, /) -> Bytes | None: ...


class AsyncReadable(Protocol):
    def read(self, size: int, /) -> Awaitable[Bytes]: ...


class HttpxResponse(Protocol):
    def aiter_bytes(self) -> AsyncIterable[bytes]: ...


class AiohttpResponse(Protocol):
    def wait_for_close(self) -> Awaitable[None]: ...


class SDKStream(Protocol):
    @property
    def response(self) -> HttpxResponse: ...


class SDKResponse(Protocol):
    @property
    def http_response(self) -> HttpxResponse: ...


class BotoStream(Protocol):
    def get_initial_response(self) -> Any: ...


_Either: TypeAlias = Bytes | Iterable[Bytes] | Readable | HttpxResponse | SDKStream | SDKResponse
SyncSource: TypeAlias = _Either | BotoStream | Mapping[str, object]
AsyncSource: TypeAlias = _Either | AsyncIterable[Bytes] | AsyncReadable | AiohttpResponse
