"""The standard library's TLS object, on memory buffers that this fills from a socket and empties into it.

On a socket of its own, OpenSSL reads each record's header and then its body. This makes one system call for both. It
stands in an `SSLSocket` for that socket's own TLS object, with the same timeouts and errors, so that the socket serves
every use as before: also a read on one thread beside a write on another.
"""

cimport cython
from cpython.buffer cimport PyBUF_READ
from cpython.bytes cimport PyBytes_FromStringAndSize
from cpython.exc cimport PyErr_CheckSignals
from cpython.memoryview cimport PyMemoryView_FromMemory
from cpython.time cimport monotonic
from libc.errno cimport EAGAIN, EBADF, EINTR, errno
from libc.limits cimport INT_MAX
from libc.math cimport ceil

from sse_fast._transport.sockets cimport await_input, receive_now, send_now

import ssl
import weakref
from contextlib import suppress
from functools import cache
from os import strerror
from socket import SocketType, socketpair

cdef enum:
    BATCH_SIZE = 64 * 1024  # For one system call. By making fewer of them, large bodies make up for the copying.
    NO_DEADLINE_YET = -1
    HEADER_SIZE = 5  # A record's header ends with the size of the rest.

cdef object descriptor_of = SocketType.fileno
cdef str UNFINISHED = "The operation did not complete ({})"
cdef object NEEDS_INPUT = object()


@cache
def reads_hide_errors():
    """Whether a reset is the end of the input to this Python's `SSLSocket`, as it is in older ones."""
    near, far = socketpair()
    with far:
        near.send(b"unread")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with context.wrap_socket(near, server_side=True, do_handshake_on_connect=False) as secure, suppress(OSError):
        return secure.recv(1) == b""
    return False


cdef inline bint is_one_record(const unsigned char* data, Py_ssize_t size) noexcept:
    return size > HEADER_SIZE and size == HEADER_SIZE + (data[3] << 8 | data[4])


cdef Py_ssize_t receive_in_time(int descriptor, char* buffer, Patience* patience) noexcept nogil:
    """As `recv`, and EAGAIN means that the time is up. The wait and the read cost one turn of the GIL together."""
    cdef Py_ssize_t size
    cdef double left
    while (size := receive_now(descriptor, buffer, BATCH_SIZE)) < 0 and errno == EAGAIN:
        if patience.deadline == NO_DEADLINE_YET:
            patience.deadline, left = monotonic() + patience.timeout, patience.timeout
        else:
            left = patience.deadline - monotonic()
        if left <= 0 or await_input(descriptor, <int>min(ceil(left * 1000), INT_MAX)) < 0:
            break
    return size


cdef Py_ssize_t receive(object socket, char* buffer, Patience* patience, str operation) except -1:
    """Takes what comes next from the socket, and gives its size, which is 0 at the end."""
    cdef Py_ssize_t size
    cdef int descriptor, code
    while True:
        descriptor = descriptor_of(socket)
        with nogil:
            size = receive_in_time(descriptor, buffer, patience)
            code = errno
        if size >= 0:
            return size
        if code != EINTR:
            break
        PyErr_CheckSignals()
    if code == EAGAIN and patience.timeout == 0:
        raise ssl.SSLWantReadError(ssl.SSL_ERROR_WANT_READ, UNFINISHED.format("read"))
    if code == EAGAIN:
        raise TimeoutError(f"The {operation} operation timed out")
    if code != EBADF and operation == "read" and reads_hide_errors():
        return 0
    raise OSError(code, strerror(code))


cdef Py_ssize_t send_in_time(object socket, bytes data) except -1:
    """The plain socket's `send`, with the errors of an `SSLSocket`. It costs a `poll` even where it need not wait."""
    try:
        return SocketType.send(socket, data)
    except TimeoutError:
        raise TimeoutError("The write operation timed out") from None
    except BlockingIOError:
        raise ssl.SSLWantWriteError(ssl.SSL_ERROR_WANT_WRITE, UNFINISHED.format("write")) from None


@cython.final
cdef class BufferedTLS:
    def __cinit__(self, socket, context):
        self.incoming, self.outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        self.tls = context.wrap_bio(self.incoming, self.outgoing, server_hostname=socket.server_hostname)._sslobj
        self.tls.owner = socket
        self.decrypt, self.store = self.tls.read, self.incoming.write
        self.socket, self.unsent = weakref.ref(socket), b""

    def __getattr__(self, name):
        return getattr(self.tls, name)

    def __setattr__(self, name, value):
        setattr(self.tls, name, value)

    def do_handshake(self):
        self.perform("handshake", self.tls.do_handshake, ())

    def shutdown(self):
        self.perform("read", self.tls.shutdown, ())
        return self.socket()

    def pending(self):
        """It counts what is still encrypted too, since the socket no longer shows that."""
        with self.lock:
            return self.tls.pending() + self.incoming.pending

    def is_readable(self):
        """Whether anything has come that has not been read, or the socket is closed. It does not wait."""
        cdef int descriptor = descriptor_of(self.socket())
        return descriptor < 0 or await_input(descriptor, 0) != 0 or self.pending() > 0

    def read(self, size, buffer=None):
        if buffer is None and size > 0:
            return self.read_from(self.socket(), size, seconds(self.socket().timeout))
        return self.perform("read", self.decrypt, (size,) if buffer is None else (size, buffer))

    def write(self, data):
        """As with OpenSSL, a write that did not finish must be repeated with the same data."""
        if self.accepted:
            self.send(self.socket())
        else:
            self.perform("write", self._encrypt, (data,))
        accepted, self.accepted = self.accepted, 0
        return accepted

    def _encrypt(self, data):
        self.accepted = self.tls.write(data if len(data) <= BATCH_SIZE else memoryview(data).cast("B")[:BATCH_SIZE])

    cdef bytes read_from(self, object socket, object size, double timeout):
        """Spares the usual read of a live stream, which is one whole record, an exception and several calls."""
        cdef Patience patience = Patience(timeout, NO_DEADLINE_YET)
        cdef Py_ssize_t received
        cdef bytes text
        if self.is_drained:
            room = PyBytes_FromStringAndSize(NULL, BATCH_SIZE)
            received = receive(socket, room, &patience, "read")
            with self.lock:
                self.add_input(room, received)
                try:
                    if is_one_record(room, received):
                        text = self.decrypt(size)
                        self.is_drained = 0 < len(text) < <Py_ssize_t>size
                        return text
                except ssl.SSLWantReadError:  # It was one of TLS's own.
                    pass
        text = self.persist(socket, &patience, "read", self.decrypt, (size,))
        with self.lock:
            self.is_drained = 0 < len(text) < <Py_ssize_t>size and not self.incoming.pending
        return text

    cdef object perform(self, str name, object operation, tuple arguments):
        socket = self.socket()
        cdef Patience patience = Patience(seconds(socket.timeout), NO_DEADLINE_YET)
        return self.persist(socket, &patience, name, operation, arguments)

    cdef object persist(self, object socket, Patience* patience, str name, object operation, tuple arguments):
        """Calls a method of the TLS object until it has the input that it needs, and sends what it writes."""
        cdef Py_ssize_t received
        while True:
            with self.lock:
                try:
                    result = operation(*arguments)
                except ssl.SSLWantReadError:
                    result = NEEDS_INPUT
                except ssl.SSLError:
                    if alert := self.outgoing.read():  # It tells the server why.
                        send_now(descriptor_of(socket), alert, len(alert))
                    raise
                if output := self.outgoing.read():
                    self.unsent += output
            if output:
                self.send(socket)
            if result is not NEEDS_INPUT:
                return result
            room = PyBytes_FromStringAndSize(NULL, BATCH_SIZE)
            received = receive(socket, room, patience, name)
            with self.lock:
                self.add_input(room, received)

    cdef inline int add_input(self, char* data, Py_ssize_t size) except -1:
        self.is_drained = False
        if size:
            self.store(PyMemoryView_FromMemory(data, size, PyBUF_READ))
        else:
            self.incoming.write_eof()
        return 0

    cdef int send(self, object socket) except -1:
        cdef const char* start
        cdef Py_ssize_t size, sent
        cdef int descriptor
        with self.sending:
            while unsent := self.unsent:
                descriptor, start, size = descriptor_of(socket), unsent, len(unsent)
                with nogil:
                    sent = send_now(descriptor, start, size)
                if sent < 0:
                    sent = send_in_time(socket, unsent)
                with self.lock:
                    self.unsent = self.unsent[sent:]
        return 0
