"""The compiled chat decoder: the line splitter, then the fast path, then the shared reader for all else."""

cimport cython
from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_Resize
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.string cimport memcpy

from sse_fast._chat.events cimport ExtraDelta, Fragment, ToolCallDelta, with_json, with_text
from sse_fast._chat.reader cimport ChatReader
from sse_fast._chat.shapes cimport Rule, Shape
from sse_fast._framing.lines cimport Buffer, LineDecoder, starts
from sse_fast._json cimport parse
from sse_fast._patterns.pattern cimport Found
from sse_fast._patterns.scan cimport copy, cursor, string_value

from sse_fast._chat import reader, roles
from sse_fast._chat.dialects import DIALECTS

cdef enum:
    MAX_SHAPES = 8
    FREE_MISSES = 4  # After these, a stream that does not repeat is learned from less and less often.

cdef Py_ssize_t PEEK_SIZE = reader.PEEK_SIZE
cdef dict RULES = {
    dialect: Rule({**dialect.ROLES, **dict.fromkeys(reader.ERROR_ROLES, roles.FIXED)}) for dialect in DIALECTS.values()
}


cdef inline bytes extra_in(Shape shape, Found* found):
    return copy(found.starts[shape.extra_start], found.ends[shape.extra_end])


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
            if self.reader.idle and self.reader.skipped is None:
                return 0
            self.reader.blank()
        elif not self.reader.idle:
            self.reader.line(PyBytes_FromStringAndSize(line, size))
        elif starts(line, size, b"data:", 5):
            line += 5 + (size > 5 and line[5] == b" ")
            frame = PyBytes_FromStringAndSize(line, stop - line)
            self.tail.clear()  # A large line is not held twice while it is parsed.
            self.reader.data(frame)
            if self.reader.epoch != self.epoch:
                self.epoch = self.reader.epoch
                del self.shapes[:]
                self.hopeful = False
            if self.reader.plain:
                self.learn(frame)
        elif line[0] == b":" or (size > 7 and starts(line, size, b"event: ", 7) and b" " < line[7] != b"e"):
            return 0  # To an idle reader, a comment is nothing, and so is a name that cannot be `error`.
        else:
            self.reader.line(PyBytes_FromStringAndSize(line, size))
        return self.collect()

    @cython.boundscheck(False)
    @cython.wraparound(False)
    cdef const char* shortcut(self, const char* line, const char* stop) except? NULL:
        """Answers for a data line that has a known shape, without a search for its end."""
        cdef cursor start = <cursor>line + 5
        cdef cursor end
        cdef Py_ssize_t i
        cdef Found found
        if not starts(line, stop - line, b"data:", 5) or not self.reader.idle or self.reader.epoch != self.epoch:
            return NULL
        start += stop - line > 5 and start[0] == c" "
        for i in range(len(self.shapes)):
            end = (<Shape>self.shapes[i]).match(start, <cursor>stop, &found)
            if end != NULL and end < <cursor>stop and (end[0] == c"\n" or end[0] == c"\r"):
                if not self.answer(<Shape>self.shapes[i], &found, start, end):
                    break
                if i:
                    self.shapes.insert(0, self.shapes.pop(i))
                return <const char*>end
        return NULL

    @cython.final
    cdef bint answer(self, Shape shape, Found* found, cursor start, cursor end) except -1:
        cdef str text
        if found.text != NULL:
            text = string_value(found.text, found.text_end, found.has, self.scratch)
            if text is None:
                return False
            if shape.sink is not None:
                shape.sink.add(text)
            if shape.fragment is not None:
                self.emit(with_text(shape.fragment, text))
        if shape.extra is not None:
            self.emit(with_json(shape.extra, extra_in(shape, found), self.reader.loads))
        if shape.has_usage:
            PyByteArray_Resize(self.reader.unread, end - start)
            memcpy(PyByteArray_AS_STRING(self.reader.unread), start, end - start)
        self.misses = 0
        self._matched += 1
        return True

    cdef int learn(self, bytes frame) except -1:
        cdef Shape shape
        cdef Found found
        cdef list events = self.reader.events
        self.misses += 1
        if len(events) > 2 or self._slow:
            return 0
        if self.misses > FREE_MISSES and self.misses & (self.misses - 1) and self.misses % 128:
            if self.misses > 2 * MAX_SHAPES:
                del self.shapes[1:]
            return 0
        shape = Shape.__new__(Shape)
        shape.has_usage = self.reader.had_usage
        shape.sink, text = self.reader.dialect.sink, self.reader.dialect.poured
        for event in events:
            if type(event) is ExtraDelta:
                shape.extra = ExtraDelta(event.kind, None, event.choice)
            elif shape.extra is None:
                shape.fragment = event
                if type(event) is not ToolCallDelta:
                    text = (<Fragment?>event).text
        if len(events) != (shape.fragment is not None) + (shape.extra is not None):
            return 0
        if not shape.trace(frame, RULES[type(self.reader.dialect)]):
            return 0
        # The shape must give, for its own frame, what the parser and the dialect gave.
        if shape.match(shape.base, shape.stop, &found) == NULL:
            return 0
        if found.text != NULL and string_value(found.text, found.text_end, found.has, self.scratch) != text:
            return 0
        if shape.extra is not None and parse(extra_in(shape, &found), self.reader.loads) != events[-1].value:
            return 0
        del self.shapes[MAX_SHAPES - 1:]
        self.shapes.insert(0, shape)
        self.hopeful = True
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
