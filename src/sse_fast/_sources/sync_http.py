"""The responses of the sync clients: their decoded bytes, a deadline on their reads, and their end.

A client may read its socket many times for one chunk, as it does for empty gzip blocks. So a deadline is applied where
the socket is read.
"""

from __future__ import annotations

import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any

from sse_fast._errors import MalformedStreamError, StreamError, TruncatedStreamError
from sse_fast._sources import http
from sse_fast._sources.deadlines import Deadline


class Response(http.Exchange):
    body: Iterator[bytes]
    _deadline: Deadline
    _hook: tuple[Any, str, Callable[..., Any]] | None = None  # An object, and the method of it that we stand in for.
    _worker: _Worker | None = None

    def open(self, events_only: bool, deadline: Deadline | None) -> Iterator[bytes]:
        self.body = self.open_body()
        if deadline is not None and not self._limit_reads(deadline):
            self.body = self._worker = _Worker(self.body, deadline)
        refusal = self.refusal(events_only)
        return self.body if refusal is None else self._refuse(refusal)

    def _refuse(self, refusal: StreamError) -> Iterator[bytes]:
        if self.status >= 400:
            for chunk in self.body:
                if not self.add_to_error_body(chunk):
                    break
        raise refusal
        yield

    def open_body(self) -> Iterator[bytes]:
        raise NotImplementedError

    def own_socket(self) -> Any:
        """The socket, as long as this response and no other has the use of it."""
        raise NotImplementedError

    def bounded_read(self) -> tuple[Any, str, Callable[..., Any]]:
        """The object and method that read the socket, and a stand-in for that method which keeps to the deadline."""
        raise NotImplementedError

    def is_reusable(self) -> bool:
        return True

    def release(self) -> None:
        self.response.close()

    def _limit_reads(self, deadline: Deadline) -> bool:
        if self.own_socket() is None:
            return False
        self._deadline = deadline
        if self._hook is None:
            self._hook = self.bounded_read()
            setattr(*self._hook)
        return True

    def interrupt(self) -> None:
        """Ends a read in another thread. Closing would not wake that thread, and may wait for a lock that it holds."""
        if self._worker is not None:
            self._worker.interrupt()
        elif (connection := self.own_socket()) is not None:
            # The duplicate leaves alone the state of TLS, which the reader is using.
            with suppress(OSError), socket.fromfd(connection.fileno(), socket.AF_INET, socket.SOCK_STREAM) as duplicate:
                duplicate.shutdown(socket.SHUT_RDWR)

    def _drain(self) -> None:
        if self.own_socket() is not None and self.is_reusable():
            deadline = Deadline(None, http.DRAIN_SECONDS)
            deadline.start()
            self._limit_reads(deadline)
            for _ in self.body:
                deadline.bound(None)

    def close(self, drain: bool) -> None:
        try:
            if drain:
                self._drain()
        except Exception:
            pass  # The answer is whole: a failure now costs only the connection.
        finally:
            if self._hook is not None:
                reader, name, stand_in = self._hook
                self._hook = None
                if getattr(reader, name) is stand_in:  # The connection's next response may have put its own there.
                    delattr(reader, name)
            if self._worker is None:
                self.release()
            else:
                self._worker.stop()
                with suppress(ValueError):  # A WSGI app's generator cannot be closed while the worker waits in it.
                    self.release()


class _Worker:
    """Reads on a thread, where a response has no socket to itself. On HTTP/2 a timeout would fail the other streams."""

    def __init__(self, body: Iterator[bytes], deadline: Deadline) -> None:
        self._deadline = deadline
        self._wanted: SimpleQueue[bool] = SimpleQueue()
        self._results: SimpleQueue[bytes | BaseException] = SimpleQueue()
        threading.Thread(target=self._serve, args=(body,), name="sse-fast reader", daemon=True).start()

    def _serve(self, body: Iterator[bytes]) -> None:
        try:
            while self._wanted.get():
                self._results.put(next(body))
        except BaseException as error:
            self._results.put(error)

    def __iter__(self) -> _Worker:
        return self

    def __next__(self) -> bytes:
        self._wanted.put(True)
        while True:
            with suppress(Empty):
                result = self._results.get(timeout=self._deadline.bound(None))
                if isinstance(result, BaseException):
                    raise result
                return result

    def interrupt(self) -> None:
        self._results.put(ConnectionAbortedError())

    def stop(self) -> None:
        self._wanted.put(False)


class Httpx(Response):
    """httpx and httpx2."""

    def open_body(self) -> Iterator[bytes]:
        chunks: Iterator[bytes] = self.response.iter_bytes()
        return chunks

    def own_socket(self) -> Any:
        stream = self.response.extensions.get("network_stream")
        if stream is None or self.response.is_closed or not self.response.http_version.startswith("HTTP/1"):
            return None
        return stream.get_extra_info("socket")

    def bounded_read(self) -> tuple[Any, str, Callable[..., Any]]:
        response = self.response
        stream = response.extensions["network_stream"]
        read = stream.read

        def read_in_time(max_bytes: int, timeout: float | None = None) -> Any:
            # Another response may get the connection before the stand-in is removed.
            return read(max_bytes, timeout if response.is_closed else self._deadline.bound(timeout))

        return stream, "read", read_in_time


class _OverHttpClient(Response):
    """A client that is built on `http.client`."""

    def message(self) -> Any:
        """The `http.client` response."""
        raise NotImplementedError

    def _socket_file(self) -> Any:
        return getattr(getattr(self.message(), "fp", None), "raw", None)

    def own_socket(self) -> Any:
        connection = getattr(self._socket_file(), "_sock", None)
        return getattr(connection, "socket", connection)  # urllib3 wraps it for pyOpenSSL, and for TLS inside TLS.

    def is_reusable(self) -> bool:
        return not self.message().will_close

    def bounded_read(self) -> tuple[Any, str, Callable[..., Any]]:
        file, connection = self._socket_file(), self.own_socket()
        readinto, timeout = file.readinto, connection.gettimeout()

        def read_in_time(buffer: Any) -> Any:
            connection.settimeout(self._deadline.bound(timeout))
            try:
                return readinto(buffer)
            finally:
                connection.settimeout(timeout)

        return file, "readinto", read_in_time


class Urllib(_OverHttpClient):
    """`urllib.request` and `http.client`."""

    def message(self) -> Any:
        return self.response if hasattr(type(self.response), "read1") else self.response.fp  # An HTTPError wraps it.

    def refusal(self, events_only: bool) -> StreamError | None:
        encoding = self.response.headers.get("content-encoding", "identity")
        if self.status < 300 and encoding.lower() != "identity":
            return MalformedStreamError(f"the server sent the content encoding {encoding!r}, which urllib cannot undo")
        return super().refusal(events_only)

    def open_body(self) -> Iterator[bytes]:
        message = self.message()
        yield from iter(partial(message.read1, http.READ_SIZE), b"")
        if missing := getattr(message, "length", None):
            raise TruncatedStreamError(f"the body ended {missing} bytes short of its Content-Length")


class Urllib3(_OverHttpClient):
    def raw(self) -> Any:
        return self.response

    def loaded(self) -> bytes:
        return bytes(self.response.data or b"")

    def message(self) -> Any:
        return getattr(self.raw(), "_fp", None)

    def open_body(self) -> Iterator[bytes]:
        raw = self.raw()
        if raw is None or raw.isclosed():  # The client has read it all already.
            return iter((self.loaded(),))
        # The clients' own iterators wait for a full buffer, or for the end, unless the body is chunked.
        return iter(partial(raw.read1, http.READ_SIZE, decode_content=True), b"")

    def release(self) -> None:
        self.response.close()
        if self.raw() is not None:
            self.raw().release_conn()


class Requests(Urllib3):
    def raw(self) -> Any:
        return self.response.raw

    def loaded(self) -> bytes:
        return bytes(self.response.content or b"")
