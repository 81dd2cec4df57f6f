"""The reader for anyio's streams on asyncio and uvloop.

From its first wait until `release` it is the protocol of their transport, in place of anyio's own. anyio stops and
starts reading for each read. This stops only when `READ_SIZE` bytes are unread, which holds a fast server back.
"""

cimport cython
from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_FromStringAndSize
from cpython.bytes cimport PyBytes_FromStringAndSize

from sse_fast._transport.poller cimport Poller, poller_of
from sse_fast._transport.readers cimport READ_SIZE, Reader, answer_once
from sse_fast._transport.waiter cimport Waiter

from asyncio import BaseEventLoop, BufferedProtocol, get_running_loop
from ssl import MemoryBIO, SSLObject, SSLWantReadError
from time import monotonic


cdef class LoopReader(Reader):
    cdef object stream  # anyio's, with TLS if the connection has it.
    cdef object transport, protocol  # `protocol` is anyio's own.
    cdef object incoming, outgoing, store, decrypt  # Without TLS, `incoming` is only a queue.
    cdef object loop, now, timer, timeout
    cdef Waiter waiter
    cdef Poller poller  # If there is one it reads `descriptor`, and otherwise the transport reads into `buffer`.
    cdef object descriptor, buffer
    cdef double deadline, armed_for
    cdef bint borrowed, reading, ended
    cdef bint fresh  # Something was stored since the last read, so there is no need to ask `incoming`.
    cdef bint timing  # A read has begun to wait, and `deadline` is that read's.

    def __init__(self, network_stream, stream, socket_stream, timeout):
        self.watch_overrides(network_stream)
        self.stream, self.timeout = stream, timeout
        self.transport, self.protocol = socket_stream._transport, socket_stream._protocol
        if stream is socket_stream:
            self.incoming = MemoryBIO()
        else:
            self.incoming, self.outgoing = stream._read_bio, stream._write_bio
            tls = stream._ssl_object
            self.decrypt = tls._sslobj.read if type(tls) is SSLObject else tls.read  # The first is one call less.
        self.store = self.incoming.write

    cdef object read(self):
        if self.is_overridden():
            return None
        if not self.borrowed and self.protocol.read_queue:
            while self.protocol.read_queue:
                self.store(self.protocol.read_queue.popleft())
            self.protocol.read_event.clear()
        while self.fresh or self.incoming.pending:
            self.fresh = False
            data = self.incoming.read(READ_SIZE) if self.decrypt is None else self.next_record()
            if data is not None:
                self.timing = False
                return data
        if not self.borrowed:
            self.borrow()
        return None if self.ended else self.wait()

    @cython.final
    cdef object next_record(self):
        try:
            return self.decrypt(READ_SIZE)
        except SSLWantReadError:
            if self.outgoing.pending:  # The server is waiting for TLS's own answer, as in a renegotiation.
                self.transport.write(self.outgoing.read())

    @cython.final
    cdef int borrow(self) except -1:
        self.ended = self.ended or self.protocol.is_at_eof or self.transport.is_closing()
        if self.ended:
            return 0
        if self.waiter is None:
            self.loop = get_running_loop()
            self.waiter, self.poller = Waiter(self.loop), poller_of(self.loop)
            self.now = self.loop.time
            if getattr(self.now, "__func__", None) is BaseEventLoop.time:
                self.now = monotonic
            if self.poller is None:
                self.buffer = PyByteArray_FromStringAndSize(NULL, READ_SIZE)
            else:
                self.descriptor = self.transport.get_extra_info("socket").fileno()
        self.transport.set_protocol(self)
        self.borrowed = True
        return 0

    @cython.final
    cdef int start_reading(self) except -1:
        if self.poller is None:
            self.transport.resume_reading()
        else:
            self.poller.watch(self.descriptor, self)
        self.reading = True
        return 0

    @cython.final
    cdef int stop_reading(self) except -1:
        if self.reading:
            self.reading = False
            if self.poller is None:
                self.transport.pause_reading()
            else:
                self.poller.unwatch(self.descriptor)
        return 0

    @cython.final
    cdef object wait(self):
        if not self.reading:
            try:
                self.start_reading()
            except OSError:  # There is no file descriptor left for the poller.
                self.ended = True
                return None
        if self.timeout is not None:
            if not self.timing:
                self.timing = True
                self.deadline = <double>self.now() + <double>self.timeout
            if self.timer is None:
                self.arm()
        return self.waiter.begin()

    @cython.final
    cdef int arm(self) except -1:
        self.armed_for = self.deadline
        self.timer = self.loop.call_at(self.deadline, self.check_deadline)
        return 0

    def check_deadline(self):
        """Reads only move the deadline. The one timer follows it when it goes off."""
        self.timer = None
        if self.waiter.pending and self.deadline > self.armed_for:
            self.arm()
        else:
            self.waiter.end_soon(TimeoutError())

    cdef int deliver(self) except -1:
        if self.waiter.pending:
            return self.waiter.end_now()
        return self.stop_reading() if self.incoming.pending >= READ_SIZE else 0

    @cython.final
    cdef int end(self) except -1:
        self.ended = True
        self.stop_reading()
        return self.waiter.end_soon(None)

    cdef int receive(self, bytes data) except -1:
        if not data:  # anyio will find the end too, when it reads.
            return self.end()
        self.store(data)
        self.fresh = True
        return 0

    cdef int lose(self, object error) except -1:
        self.protocol.connection_lost(error)
        return self.end()

    cdef int fail(self, object error) except -1:
        return answer_once(self.stream, "receive", error)

    cdef int release(self) except -1:
        self.timing = self.fresh = False
        if self.borrowed:
            self.borrowed = False
            if self.timer is not None:
                self.timer.cancel()
                self.timer = None
            self.stop_reading()
            self.transport.set_protocol(self.protocol)
            self.waiter.end_soon(None)
        if self.decrypt is None and self.incoming.pending:
            self.protocol.data_received(self.incoming.read())
        return 0

    cdef bint has_surplus(self) except -1:
        return self.ended or self.incoming.pending or self.protocol.read_queue

    def get_buffer(self, size_hint):
        return self.buffer

    def buffer_updated(self, Py_ssize_t size):
        self.receive(PyBytes_FromStringAndSize(PyByteArray_AS_STRING(self.buffer), min(size, len(self.buffer))))
        self.deliver()

    def eof_received(self):
        self.end()
        return self.protocol.eof_received()

    def connection_lost(self, error):
        self.lose(error)

    def pause_writing(self):
        self.protocol.pause_writing()

    def resume_writing(self):
        self.protocol.resume_writing()


class AsyncioReader(LoopReader, BufferedProtocol):
    """asyncio reads into a protocol's own buffer only if it has this base."""

    __slots__ = ()
