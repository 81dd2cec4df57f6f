"""Reads plain text from a connection that httpcore opened, for as long as one body lasts.

A reader handles data and waiting. It decides nothing about a failure: it leaves that where the stock client's next
read finds it, so the error, its cause and the clean-up are the client's own.
"""

cimport cython

from sse_fast._transport.buffered_tls cimport BufferedTLS, seconds

from ssl import SSLEOFError

READ_SIZE = 64 * 1024  # As in httpcore. It is more than a TLS record, so none is ever left half read.


cdef int answer_once(object owner, str method, object outcome) except -1:
    """Makes the next call of one object's method return `outcome`, or raise it if it is an exception."""
    setattr(owner, method, Answer(owner, method, outcome))
    return 0


@cython.final
cdef class Answer:
    cdef object owner, outcome
    cdef str method

    def __cinit__(self, owner, str method, outcome):
        self.owner, self.method, self.outcome = owner, method, outcome

    def __call__(self, *arguments, **options):
        delattr(self.owner, self.method)
        outcome, self.outcome = self.outcome, None
        if not isinstance(outcome, BaseException):
            return outcome
        try:
            raise outcome
        finally:
            outcome = None  # Its traceback must not lead back to it.


cdef class Reader(Watcher):
    cdef int watch_overrides(self, object network_stream) except -1:
        self.attributes = vars(network_stream)
        self.usual_count = len(self.attributes) - ("read" in self.attributes)
        return 0

    cdef object read(self):
        """Bytes (empty at the end), something to await, or None if the stock client must make this read."""
        raise NotImplementedError

    cdef int fail(self, object error) except -1:
        """Has the stock client's next read raise what ended a read or a wait."""
        raise NotImplementedError

    cdef int release(self) except -1:
        """Leaves the connection as the stock client expects it, with all that has not been read."""
        return 0

    cdef bint has_surplus(self) except -1:
        """Whether something has left the socket, where the pool would have seen it, and has not been read."""
        return False


@cython.final
cdef class BlockingReader(Reader):
    """For httpcore's `SyncStream`. `translate` turns a socket's error into httpcore's."""

    cdef object stream, parser, timeout, translate, socket, recv, decrypt
    cdef BufferedTLS buffered
    cdef bint timeout_is_set  # Setting it is a system call.

    def __cinit__(self, stream, parser, timeout, translate):
        self.stream, self.parser, self.timeout, self.translate = stream, parser, timeout, translate
        self.watch_overrides(stream)
        socket = stream.get_extra_info("socket")
        self.socket, self.recv = socket, socket.recv
        # It is two calls less. gevent replaces `SSLSocket` with a class whose own methods do the waiting.
        if type(socket).__module__ == "ssl" and socket._sslobj is not None:
            self.decrypt = socket._sslobj.read
            self.buffered = socket._sslobj if type(socket._sslobj) is BufferedTLS else None

    cdef object read(self):
        if self.is_overridden():  # That is how a deadline shortens the timeout.
            self.timeout_is_set = False
            return self.stream.read(READ_SIZE, timeout=self.timeout)
        try:
            if not self.timeout_is_set:
                if self.socket.gettimeout() != self.timeout:
                    self.socket.settimeout(self.timeout)
                self.timeout_is_set = True
            if self.buffered is not None:
                return self.buffered.read_from(self.socket, READ_SIZE, seconds(self.timeout))
            return self.recv(READ_SIZE) if self.decrypt is None or self.socket._closed else self.decrypt(READ_SIZE)
        except OSError as error:
            if type(error) is SSLEOFError and self.socket.suppress_ragged_eofs:
                return b""
            raise self.translate(error) from error

    cdef int release(self) except -1:
        self.timeout_is_set = False
        return 0

    cdef int fail(self, object error) except -1:
        return answer_once(self.parser, "next_event", error)
