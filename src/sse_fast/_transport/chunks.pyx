"""Finds the whole, ordinary chunks at the start of a read with llhttp. All else is left for h11 to judge.

That is a chunk that the read cuts, the last chunk, a long extension and anything that llhttp refuses. So a body is
accepted or refused exactly as h11 would, although the two parsers differ at the edges.
"""

cimport cython
from libc.string cimport memchr

from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser

cdef bytes HEAD = b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n"

cdef enum:
    SIZE_LINE = 22  # At the most. h11 allows 20 digits, and llhttp any number of leading zeros.


@cython.final
cdef class Found:
    """llhttp's callbacks. They tell no positions, so this follows along in the bytes that llhttp has accepted."""

    def on_body(self, bytes part not None):
        cdef const char* data = self.data
        cdef Py_ssize_t size = len(self.data)
        cdef Py_ssize_t end
        if self.stopped:
            return
        cdef const char* line_end = <const char*>memchr(data + self.whole, b"\n", min(size - self.whole, SIZE_LINE))
        end = size + 1 if line_end == NULL else line_end + 1 - data + len(part) + 2
        # A part that is not its whole chunk reaches the end of the read.
        if end > size or data[end - 2] != b"\r" or data[end - 1] != b"\n":
            self.stopped = True
            return
        self.whole = end
        if self.part is None:
            self.part, self.end = part, end
        elif self.later is None:
            self.later = [(part, end)]
        else:
            self.later.append((part, end))

    def on_message_complete(self):
        self.stopped = True

    cdef bytes take(self):
        part = self.part
        if self.later is not None and self.taken < len(self.later):
            self.part, self.end = self.later[self.taken]
            self.taken += 1
        else:
            self.clear()
        return part

    cdef void clear(self) noexcept:
        self.part = self.later = None
        self.taken = 0


@cython.final
cdef class WholeChunks:
    def __cinit__(self):
        self.found = Found.__new__(Found)

    cdef Py_ssize_t split(self, bytes data, Py_ssize_t start) except -1:
        """Puts each whole chunk from `start` on in `found`, and returns where the rest begins."""
        cdef Found found = self.found
        if self.feed is None:
            self.feed = HttpResponseParser(found).feed_data
            self.feed(HEAD)
        found.data = data
        found.whole = start
        found.stopped = False
        try:
            self.feed(data[start:] if start else data)
        except (HttpParserError, HttpParserUpgrade):
            self.feed = None
        found.data = None
        if found.whole != len(data):
            self.feed = None
        return found.whole
