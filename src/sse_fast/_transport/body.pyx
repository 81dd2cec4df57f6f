"""One response's body, read past httpcore's generators.

- Between `take` and `release` this holds the connection's unread bytes. `release` gives all of them back, so the stock
  client can go on from any point.
- h11 sees everything but whole, ordinary chunks. While those go by it stands between two chunks, as after them.
- The body's end and every error are left for the stock client to find.
"""

cimport cython

from sse_fast._transport.chunks cimport WholeChunks
from sse_fast._transport.readers cimport Reader, answer_once

from importlib import import_module

cdef object h11 = None  # It comes with httpx, which is optional.


@cython.final
cdef class Body:
    """`parser` is the connection's `h11.Connection`, which has just read this response's head."""

    cdef Reader reader
    cdef object parser
    cdef object framing  # h11's reader of this body. The next response on the connection gets another.
    cdef bint chunked  # Otherwise the body lasts until the connection closes.
    cdef bytes data  # The latest read. It is unread from `at` on.
    cdef Py_ssize_t at
    cdef WholeChunks chunks  # The whole chunks that come next in it.
    cdef bint held, finished
    cdef bint between_chunks  # Where h11 stands, once it has read its buffer.
    cdef bint for_h11  # What comes next in `data` is no whole, ordinary chunk.

    def __cinit__(self, parser, Reader reader not None, bint chunked):
        global h11
        if h11 is None:
            h11 = import_module("h11")
        self.parser, self.framing, self.reader = parser, parser._reader, reader
        self.chunked, self.chunks, self.data = chunked, WholeChunks(), b""

    def take(self):
        """Takes over from the stock client, which has just given a part."""
        if self.held or self.parser._reader is not self.framing or self.parser.their_state is not h11.SEND_BODY:
            return
        unread = self.parser._receive_buffer
        self.data = bytes(unread.maybe_extract_at_most(len(unread)) or b"")
        self.at = 0
        self.held = True
        self.for_h11 = False
        to_skip = self.framing._bytes_to_discard if self.chunked else None  # Before h11 0.16 it is a number.
        self.between_chunks = type(to_skip) is bytes and to_skip == self.data[:2] == b"\r\n"
        if self.between_chunks:  # h11 can pass this line end whenever it is next asked.
            self.parser.receive_data(b"\r\n")
            self.at = 2

    cpdef release(self):
        """Lets the stock client go on."""
        if not self.held:
            return
        self.held = False
        if self.at < len(self.data):
            self.parser.receive_data(self.data[self.at:])
        self.data = b""
        self.chunks.clear()
        self.reader.release()

    def fail(self, error):
        """Lets the stock client raise `error`, which ended a wait."""
        if not self.held or isinstance(error, GeneratorExit):
            raise error
        self.release()
        self.reader.fail(error)

    def finish(self):
        """Keeps the connection from being used again if the server sent more than this body."""
        if self.finished:  # By now the connection may be another response's.
            return
        self.finished = True
        if self.parser.their_state is h11.DONE and (self.parser._receive_buffer or self.reader.has_surplus()):
            self.parser.send_failed()

    def __iter__(self):
        return self

    def __next__(self):
        """The next part, or something to await before asking again. It stops when it is the stock client's turn."""
        if (step := self.advance()) is None:
            raise StopIteration
        return step

    cdef object advance(self):
        while self.held:
            if self.chunks.part is not None:
                self.at = self.chunks.end
                if self.at == len(self.data):  # It is cheaper to free now, while it is in the processor's cache.
                    self.data, self.at = b"", 0
                return self.chunks.take()
            if not self.between_chunks:
                part = self.ask_h11()
                if part is not h11.NEED_DATA:
                    return part
            if self.at == len(self.data):
                try:
                    data = self.reader.read()
                except BaseException as error:
                    return self.fail(error)
                if type(data) is not bytes:
                    return self.release() if data is None else data
                if not data:
                    self.parser.receive_data(data)
                    return self.release()
                self.data, self.at = data, 0
            if self.between_chunks and not self.for_h11:
                self.for_h11 = self.chunks.find(self.data, self.at) < len(self.data)
            else:
                self.feed_h11()

    cdef object ask_h11(self):
        try:
            event = self.parser.next_event()
        except Exception as error:
            event = error
        if type(event) is h11.Data:
            return bytes(event.data)
        if event is h11.NEED_DATA:
            self.between_chunks = self.chunked and not (
                self.framing._bytes_in_chunk
                or self.framing._bytes_to_discard
                or self.framing._reading_trailer
                or self.parser._receive_buffer
            )
            return event
        self.release()
        answer_once(self.parser, "next_event", event)
        return None

    cdef int feed_h11(self) except -1:
        """Gives h11 the rest of its chunk or else a line, and no more, so that llhttp can have the next chunk."""
        end = <object>len(self.data)  # A chunk's size need not fit a C integer.
        if not self.chunked or self.framing._reading_trailer:
            pass
        elif self.framing._bytes_in_chunk or self.framing._bytes_to_discard:
            end = min(end, self.at + self.framing._bytes_in_chunk + 2)
        else:
            end = self.data.find(b"\n", self.at) + 1 or end
        self.parser.receive_data(self.data[self.at:end])
        self.at = end
        self.between_chunks = self.for_h11 = False
        return 0


@cython.final
cdef class Counted:
    """The steps of a body, for a reader that goes around the httpx response too, and so must keep its count."""

    cdef readonly Body body
    cdef dict attributes  # The response's.

    def __cinit__(self, Body body not None, response):
        self.body, self.attributes = body, vars(response)

    def __iter__(self):
        return self

    def __next__(self):
        step = self.body.advance()
        if type(step) is bytes:
            self.attributes["_num_bytes_downloaded"] += len(<bytes>step)
        elif step is None:
            raise StopIteration
        return step
