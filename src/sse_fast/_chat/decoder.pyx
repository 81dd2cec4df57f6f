"""The compiled chat decoder: the line splitter, then the fast path, then the shared reader for all else."""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize

from sse_fast._chat.events cimport Fragment, ToolCallDelta, with_text
from sse_fast._chat.reader cimport ChatReader
from sse_fast._chat.scan cimport cursor
from sse_fast._chat.shapes cimport Rule, Shape
from sse_fast._framing.lines cimport Buffer, LineDecoder, starts

from sse_fast._chat import reader, roles
from sse_fast._chat.dialects import DIALECTS

cdef enum:
    MAX_SHAPES = 8
    LARGEST_SHAPE = 32 * 1024
    FREE_MISSES = 4  # After these, a stream that does not repeat is learned from less and less often.

cdef Py_ssize_t PEEK_SIZE = reader.PEEK_SIZE
cdef dict RULES = {
    dialect: Rule({**dialect.ROLES, **dict.fromkeys(reader.ERROR_ROLES, roles.FIXED)}) for dialect in DIALECTS.values()
}


cdef class ChatDecoder(LineDecoder):
    """Turns the bytes of one chat stream into provider-neutral events. It does no I/O."""

    def __init__(self, dialect=None, bint lenient=False, Py_ssize_t max_event_size=64 << 20, loads=None):
        cdef ChatReader rules = ChatReader(dialect, lenient, max_event_size, loads)
        cdef Buffer scratch = Buffer.__new__(Buffer)
        cdef list shapes = []
        with cython.critical_section(self):
            self.start(max_event_size)
            self.reader = rules
            self.shapes = shapes
            self.scratch = scratch

    cdef int on_line(self, const char* line, Py_ssize_t size) except -1:
        cdef const char* stop = line + size
        cdef bytes frame
        if size == 0:
            self.reader.blank()
            if not self.reader.events and self.held == 0:
                return 0
        elif not self.reader.idle:
            self.reader.line(PyBytes_FromStringAndSize(line, size))
        elif starts(line, size, b"data:", 5):
            line += 5 + (size > 5 and line[5] == b" ")
            if self.repeat(<cursor>line, <cursor>stop):
                return 0
            frame = PyBytes_FromStringAndSize(line, stop - line)
            self.reader.data(frame)
            if self.reader.epoch != self.epoch:
                self.epoch = self.reader.epoch
                if self.shapes:
                    self.shapes = []
            if self.reader.plain and not self.reader.ended:
                self.learn(frame)
        elif line[0] == b":" or (size > 7 and starts(line, size, b"event: ", 7) and b" " < line[7] != b"e"):
            return 0  # To an idle reader, a comment is nothing, and so is a name that cannot be `error`.
        else:
            self.reader.line(PyBytes_FromStringAndSize(line, size))
        return self.collect()

    @cython.boundscheck(False)
    @cython.wraparound(False)
    cdef bint repeat(self, cursor line, cursor stop) except -1:
        cdef Py_ssize_t i
        cdef Shape shape
        cdef str text
        if self.reader.epoch != self.epoch:
            return False
        for i in range(len(self.shapes)):
            shape = <Shape>self.shapes[i]
            text = shape.match(line, stop, self.scratch)
            if text is None:
                continue
            if i:
                self.shapes.insert(0, self.shapes.pop(i))
            if shape.call is not None:
                shape.lane.extend(shape.call, text)
            if shape.has_usage:
                self.reader.unread = PyBytes_FromStringAndSize(<const char*>line, stop - line)
            self.emit(with_text(shape.event, text))
            self.misses = 0
            self._matched += 1
            return True
        return False

    cdef int learn(self, bytes frame) except -1:
        cdef Shape shape = Shape.__new__(Shape)
        self.misses += 1
        if len(frame) > LARGEST_SHAPE:
            return 0
        if self.misses > FREE_MISSES and self.misses & (self.misses - 1) and self.misses % 128:
            if self.misses > 2 * MAX_SHAPES:
                del self.shapes[1:]
            return 0
        shape.event = self.reader.events[0]
        if isinstance(shape.event, Fragment):
            text = (<Fragment>shape.event).text
        elif type(shape.event) is ToolCallDelta:
            text = (<ToolCallDelta>shape.event).arguments
            shape.lane = self.reader.dialect.lane((<ToolCallDelta>shape.event).choice)
            shape.call = shape.lane.last
        else:
            return 0
        shape.has_usage = self.reader.had_usage
        # The shape must give, for its own frame, what the parser and the dialect gave.
        if shape.trace(frame, RULES[type(self.reader.dialect)]):
            if shape.match(shape.base, shape.base + shape.size, self.scratch) == text:
                del self.shapes[MAX_SHAPES - 1:]
                self.shapes.insert(0, shape)
        return 0

    cdef int collect(self) except -1:
        """Takes over what the reader has done."""
        if self.reader.events:
            for event in self.reader.events:
                self.emit(event)
            del self.reader.events[:]
        self.held = self.reader.held
        self.complete = self.reader.ended
        return 0

    cdef int on_tail(self) except -1:
        if self.tail.size >= PEEK_SIZE - 1 and (self.tail.data[5] == b"[" or self.tail.data[6] == b"["):
            self.reader.peek(PyBytes_FromStringAndSize(self.tail.data, min(self.tail.size, PEEK_SIZE)))
            self.collect()
        return 0

    cdef int on_end(self, const char* line, Py_ssize_t size) except -1:
        self.reader.finish(PyBytes_FromStringAndSize(line, size))
        return self.collect()

    cdef int fail(self, object error) except -1:
        LineDecoder.fail(self, error)
        self.collect()
        self.reader.blame(error)
        return 0
