"""A network backend for httpcore's sync pools. It differs from the stock one only in that its TLS is `BufferedTLS`."""

import socket
import ssl
import sys
from contextvars import ContextVar
from functools import cache
from types import FunctionType
from typing import Any

from sse_fast._transport.buffered_tls import BufferedTLS

# True during a request of a client that has the short path. Other clients may share its pool, or use it later.
buffering = ContextVar("sse_fast.buffering", default=False)


def _is_unpatched(kind: type, name: str) -> bool:
    method = vars(kind).get(name)
    return type(method) is FunctionType and method.__globals__.get("__name__") == kind.__module__


def _is_standard(plain: Any, context: Any) -> bool:
    """Whatever has put its own code into the making of a TLS socket, as truststore and gevent do, keeps all of it."""
    return (
        type(plain).__module__ == "socket"
        and type(context).__module__ == "ssl"
        and context.sslsocket_class.__module__ == context.sslobject_class.__module__ == "ssl"
        and all(
            _is_unpatched(type(context), name) and name not in vars(context) for name in ("wrap_socket", "wrap_bio")
        )
    )


class _BufferingContext:
    """Stands for an `SSLContext` in httpcore's `start_tls`, which goes on dealing with timeouts and errors."""

    def __init__(self, context: ssl.SSLContext) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def wrap_socket(self, plain: socket.socket, *, server_hostname: str | None = None, **unknown: Any) -> Any:
        if unknown:
            return self._context.wrap_socket(plain, server_hostname=server_hostname, **unknown)
        secure: Any = self._context.wrap_socket(plain, server_hostname=server_hostname, do_handshake_on_connect=False)
        try:
            if secure._sslobj is not None:  # It is None if the server has already reset the connection.
                secure._sslobj = BufferedTLS(secure, self._context)
                secure.do_handshake()
        except BaseException:
            secure.close()
            raise
        return secure


@cache
def buffering_classes(stock_backend: Any, stock_stream: Any) -> tuple[type, type]:
    """Subclasses of one httpcore's `SyncBackend` and `SyncStream`."""

    def adopt(stream: Any) -> Any:
        if type(stream) is stock_stream:
            stream.__class__ = BufferingStream
        return stream

    class BufferingStream(stock_stream):  # type: ignore[misc]
        def start_tls(self, ssl_context: Any, *arguments: Any, **options: Any) -> Any:
            if _is_unpatched(stock_stream, "start_tls") and _is_standard(self._sock, ssl_context):
                ssl_context = _BufferingContext(ssl_context)
            return adopt(super().start_tls(ssl_context, *arguments, **options))

        def get_extra_info(self, info: str) -> Any:
            """The pool drops an idle connection on which the server has sent something."""
            if info == "is_readable" and type(tls := getattr(self._sock, "_sslobj", None)) is BufferedTLS:
                return tls.is_readable()
            return super().get_extra_info(info)

    class BufferingBackend(stock_backend):  # type: ignore[misc]
        def connect_tcp(self, *arguments: Any, **options: Any) -> Any:
            stream = super().connect_tcp(*arguments, **options)
            return adopt(stream) if buffering.get() and sys.platform == "linux" else stream

    return BufferingBackend, BufferingStream
