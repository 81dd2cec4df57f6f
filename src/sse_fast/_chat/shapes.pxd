cimport cython

from sse_fast._chat.scan cimport cursor
from sse_fast._chat.state cimport Call, Lane
from sse_fast._framing.lines cimport Buffer

cdef enum:
    MAX_SPANS = 48

cdef struct Span:
    int start
    int end
    int accepts


@cython.final
cdef class Rule:
    cdef int own  # The role of a scalar that stands here,
    cdef int inside  # and of one in an array that stands here.
    cdef tuple names  # Of bytes, in step with `rules`.
    cdef tuple rules
    cdef Rule others

    cdef Rule member(self, cursor name, Py_ssize_t size)


@cython.final
cdef class Shape:
    cdef bytes frame  # Owns `base`. Spans are offsets into it.
    cdef cursor base
    cdef Py_ssize_t size
    cdef object event
    cdef Lane lane
    cdef Call call
    cdef bint has_usage
    cdef Span spans[MAX_SPANS]  # All that may vary, in order.
    cdef int span_count
    cdef unsigned char holes[MAX_SPANS]  # Those of `spans` that have been seen to vary, in order.
    cdef int hole_count
    cdef int first_fragment

    cdef bint trace(self, bytes frame, Rule rule) except -1
    cdef cursor trace_value(self, cursor at, Rule rule, int role, int depth) except? NULL
    cdef bint trace_scalar(self, cursor at, cursor end, int role) noexcept
    cdef str match(self, cursor line, cursor stop, Buffer scratch)
    cdef bint widen(self, Py_ssize_t start, Py_ssize_t end, cursor at, cursor stop) noexcept
