cimport cython

from sse_fast._chat.events cimport ExtraDelta
from sse_fast._chat.scan cimport cursor
from sse_fast._chat.state cimport Sink

cdef enum:
    MAX_SPANS = 48
    LARGEST_SHAPE = 32 * 1024

cdef struct Span:
    unsigned short start
    unsigned short end
    unsigned char accepts
    unsigned char open

# What a line has in a shape's holes. It points into that line.
cdef struct Found:
    cursor text
    cursor text_end
    int has
    cursor extra
    cursor extra_end


@cython.final
cdef class Rule:
    cdef int own  # The role of a value that stands here,
    cdef int inside  # and of one in an array that stands here.
    cdef tuple names  # Of bytes, in step with `rules`.
    cdef tuple rules
    cdef Rule others

    cdef Rule member(self, cursor name, Py_ssize_t size)


@cython.final
@cython.no_gc
cdef class Shape:
    cdef bytes frame  # Owns `base`. Spans are offsets into it.
    cdef cursor base
    cdef Py_ssize_t size
    # What the frame gave and did. Each may be None.
    cdef object fragment
    cdef ExtraDelta extra
    cdef Sink sink
    cdef bint has_usage
    cdef Span holes[MAX_SPANS + 1]  # Those of `spans` that are open, in order, and then one for the frame's end.
    cdef int span_count
    cdef Span spans[MAX_SPANS]  # All that may vary, in order.
    cdef int first_fragment
    cdef bint has_extra

    cdef bint trace(self, bytes frame, Rule rule) except -1
    cdef cursor trace_value(self, cursor at, Rule rule, int role, int depth) except? NULL
    cdef cursor trace_members(self, cursor at, Rule rule, int depth) except? NULL
    cdef bint trace_scalar(self, cursor at, cursor end, int role) noexcept
    cdef bint add_span(self, cursor at, cursor end, int accepts) noexcept
    cdef void list_holes(self) noexcept
    cdef cursor match(self, cursor at, cursor stop, Found* found) noexcept
    cdef bint widen(self, Py_ssize_t start, Py_ssize_t end, cursor at, cursor stop) noexcept
