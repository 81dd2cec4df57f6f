"""Finds the whole, ordinary chunks at the start of a read with llhttp. All else is left for h11 to judge.

That is a chunk that the read cuts, the last chunk, a long extension and anything that llhttp refuses. So a body is
accepted or refused exactly as h11 would, although the two parsers differ at the edges.
"""

cimport cython
from libc.string cimport memchr, memcmp

from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser

cdef bytes HEAD = b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n"

cdef enum:
    SIZE_LINE = 22  # At the most. h11 allows 20 digits, and llhttp any number of leading zeros.

# Parsers that stand between two chunks are all alike, so streams share one. While it is in use, None is in its place.
cdef list spare = [None]


@cython.final
cdef class Parser:
    """llhttp's callbacks tell no positions, so this follows along in the bytes that llhttp has accepted."""

    cdef object feed
    cdef bytes data
    cdef WholeChunks chunks
    cdef Py_ssize_t whole  # Where the last whole chunk ends.
    cdef bint stopped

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
        else:
            self.whole = end
            self.chunks.add(part, end)

    def on_message_complete(self):
        self.stopped = True


cdef Parser idle_parser():
    cdef Parser parser
    with cython.critical_section(spare):
        parser = spare[0]
        spare[0] = None
    if parser is not None:
        return parser
    parser = Parser.__new__(Parser)
    parser.feed = HttpResponseParser(parser).feed_data
    parser.feed(HEAD)
    return parser


cdef bytes only_chunk(const char* data, Py_ssize_t size):
    """The content of a read that is exactly what a server would write for a chunk of that size, or None.

    That is the usual read of a live stream. It needs no parsing: its length says what its first line must be.
    """
    cdef const char* digits = b"0123456789abcdef"
    cdef Py_ssize_t width = 1 + (size > 0xF + 5) + (size > 0xFF + 6) + (size > 0xFFF + 7)
    cdef Py_ssize_t length = size - width - 4
    cdef Py_ssize_t place
    cdef char digit
    if not 0 < length <= 0xFFFF or memcmp(data + width, b"\r\n", 2) or memcmp(data + size - 2, b"\r\n", 2):
        return None
    for place in range(width):
        digit = data[width - 1 - place]
        if (digit | 0x20 if digit >= c"A" else digit) != digits[(length >> 4 * place) & 0xF]:
            return None
    return data[width + 2:size - 2]


@cython.final
@cython.no_gc
cdef class WholeChunks:
    cdef Py_ssize_t find(self, bytes data, Py_ssize_t start) except -1:
        """Adds each whole chunk from `start` on, and returns where the rest begins."""
        cdef Py_ssize_t whole
        if (part := only_chunk(<const char*>data + start, len(data) - start)) is not None:
            self.add(part, len(data))
            return len(data)
        cdef Parser parser = idle_parser()
        parser.data, parser.chunks, parser.whole = data, self, start
        try:
            parser.feed(data[start:] if start else data)
        except (HttpParserError, HttpParserUpgrade):
            parser.stopped = True
        parser.data = parser.chunks = None
        whole = parser.whole
        if whole == len(data) and not parser.stopped:
            spare[0] = parser
        else:
            parser.feed = None  # It leads back to the parser.
        return whole

    cdef int add(self, bytes part, Py_ssize_t end) except -1:
        if self.part is None:
            self.part, self.end = part, end
        elif self.later is None:
            self.later = [(part, end)]
        else:
            self.later.append((part, end))
        return 0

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
