"""Tells a stream's framing from its first bytes, and gives its frames to a receiver.

Lines that are plainly one frame, or plainly nothing, are dealt with here in place. `LineFramer` has the rules for all.
"""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.stdint cimport uint64_t
from libc.string cimport memcpy

from sse_fast._framing.aws_framer cimport AWSFramer
from sse_fast._framing.json_framer cimport JSONFramer
from sse_fast._framing.line_framer cimport LineFramer
from sse_fast._framing.lines cimport LineDecoder, starts

from sse_fast._framing.line_framer import PEEK_SIZE as _PEEK_SIZE

cdef Py_ssize_t PEEK_SIZE = _PEEK_SIZE


cdef inline const char* data_in(const char* line, const char* stop) noexcept:
    """Where the value of a data line starts. Any other line is its own value."""
    if not starts(line, stop - line, b"data:", 5):
        return line
    return line + 5 + (stop - line > 5 and line[5] == c" ")


cdef inline bint names_no_error(const char* line, Py_ssize_t size) noexcept:
    return size > 7 and starts(line, size, b"event: ", 7) and c" " < line[7] != c"e"


cdef inline const char* name_end(const char* at, const char* stop) noexcept:
    """The line end after a name that has no control character, or NULL."""
    cdef uint64_t word, ones = 0x0101010101010101ULL
    while stop - at >= 8:
        memcpy(&word, at, 8)
        if (word - ones * 0x20) & ~word & ones << 7:
            break
        at += 8
    while at < stop and <unsigned char>at[0] >= 0x20:
        at += 1
    return at if at < stop and (at[0] == c"\n" or at[0] == c"\r") else NULL


cdef class FrameDecoder(LineDecoder):
    cdef int split(self, bint lazily) except -1:
        if not self.recognised and self.at < self.stop:
            self.recognise()
        if self.framer is None:
            return LineDecoder.split(self, lazily)
        if not self.complete:
            data = PyBytes_FromStringAndSize(self.at, self.stop - self.at)
            self.at = self.stop
            self.framer.feed(data)
            self.catch_up()
        return 0

    @cython.final
    cdef int recognise(self) except -1:
        """Two bytes tell. A first one that came alone is the unfinished line."""
        cdef Py_ssize_t had = self.tail.size
        cdef char first = self.tail.data[0] if had else self.at[0]
        if first == 0:  # The top byte of a message's size.
            self.framer = AWSFramer(self.receiver, self.limit)
        elif first == c"[":
            if had + (self.stop - self.at) < 2:
                return 0
            if self.at[1 - had] in b"{ \t\r\n":
                self.framer = JSONFramer(self.receiver, self.limit)
                self.framer.feed(b"[" * had)
                self.tail.clear()
        self.recognised = True
        return 0

    cdef int on_line(self, const char* line, Py_ssize_t size) except -1:
        cdef const char* stop = line + size
        cdef const char* value
        if not self.mid_frame:
            if size == 0 or line[0] == c":" or names_no_error(line, size):
                return 0
            value = data_in(line, stop)
            if value < stop and value[0] == c"{" and stop[-1] == c"}":
                if self.on_frame(value, stop - value, value == line):
                    return self.catch_up()
            elif value != line and starts(value, stop - value, b"[DONE]", 6):
                self.receiver.end_marker()
                return self.catch_up()
        self.line_framer().line(PyBytes_FromStringAndSize(line, size))
        return self.catch_up()

    cdef const char* shortcut(self, const char* line, const char* stop) except? NULL:
        if self.mid_frame:
            return NULL
        if names_no_error(line, stop - line):
            return name_end(line + 7, stop)
        line = data_in(line, stop)
        return self.on_repeat(line, stop) if line < stop and line[0] == c"{" else NULL

    cdef int on_tail(self) except -1:
        if self.tail.size >= PEEK_SIZE - 1 and (self.tail.data[5] == c"[" or self.tail.data[6] == c"["):
            self.line_framer().peek(PyBytes_FromStringAndSize(self.tail.data, min(self.tail.size, PEEK_SIZE)))
            self.catch_up()
        return 0

    cdef int on_end(self, const char* line, Py_ssize_t size) except -1:
        if self.framer is not None:
            self.framer.finish()
        elif size or self.mid_frame:
            self.line_framer().finish(PyBytes_FromStringAndSize(line, size))
        else:
            self.receiver.finish(False)
        return self.catch_up()

    cdef int fail(self, object error) except -1:
        self.framer = self.lines = None  # They may hold much.
        return LineDecoder.fail(self, error)

    @cython.final
    cdef LineFramer line_framer(self):
        if self.lines is None:
            self.lines = LineFramer(self.receiver, self.limit)
        return self.lines

    @cython.final
    cdef int catch_up(self) except -1:
        if self.lines is not None:
            self.held, self.mid_frame = self.lines.held(), not self.lines.is_idle()
        self.complete, self.hopeful = self.receiver.ended, not self.strip_bom
        self.skips_blank = not self.mid_frame
        return 0

    cdef bint on_frame(self, const char* start, Py_ssize_t size, bint bare) except -1:
        raise NotImplementedError

    cdef const char* on_repeat(self, const char* start, const char* stop) except? NULL:
        return NULL
