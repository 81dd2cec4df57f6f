cimport cython

from sse_fast._chat.events cimport ExtraDelta
from sse_fast._chat.state cimport Sink
from sse_fast._patterns.pattern cimport Pattern
from sse_fast._patterns.scan cimport cursor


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
cdef class Shape(Pattern):
    # What the frame gave and did. Each may be None.
    cdef object fragment
    cdef ExtraDelta extra
    cdef Sink sink
    cdef bint has_usage
    # Span numbers, or -1.
    cdef int first_fragment
    cdef int extra_start
    cdef int extra_end

    cdef bint trace(self, bytes frame, Rule rule) except -1
    cdef cursor trace_value(self, cursor at, Rule rule, int role, int depth) except? NULL
    cdef cursor trace_members(self, cursor at, Rule rule, int depth) except? NULL
    cdef bint trace_scalar(self, cursor at, cursor end, int role) noexcept
