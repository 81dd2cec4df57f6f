cimport cython
from cpython.object cimport PyObject

from sse_fast._json.frame cimport Frame
from sse_fast._json.scan cimport cursor

cdef enum:
    MAX_SPANS = 48
    MAX_PATTERNS = 8
    MAX_TAKEN = 2

cdef enum:
    # What a span accepts.
    ANY_SCALAR
    ANY_VALUE
    ANY_FILLED  # A value of the same type that is not empty or zero.
    ANY_SPACES
    THE_FRAGMENT  # The inside of a string that is not empty, the same in each such span.
    NOTHING  # It marks a place.
    FRAME_END

cdef struct Span:
    unsigned short start
    unsigned short end
    unsigned char accepts
    unsigned char open
    unsigned char number

# What a frame has in a pattern's holes. It points into that frame.
cdef struct Found:
    cursor text  # The fragment, or NULL.
    cursor text_end
    bint escaped
    cursor starts[MAX_SPANS]  # By span number, and set only for holes.
    cursor ends[MAX_SPANS]

# A value that is taken whole from each frame that matches, and the numbers of the spans that mark its two ends.
cdef struct Taken:
    int node
    int start
    int end


@cython.no_gc
cdef class Pattern:
    cdef bytes frame  # Owns `base`. Spans are offsets into it.
    cdef cursor base
    cdef cursor stop
    cdef int fragment  # The node of the string that is taken from each frame that matches, or 0.
    cdef Taken taken[MAX_TAKEN]
    cdef int span_count
    cdef Span holes[MAX_SPANS + 1]  # Those of `spans` that are open, in order, and then one for the frame's end.
    cdef Span spans[MAX_SPANS]  # All that may vary, in order.

    @cython.final
    cdef bint learn(self, Frame frame) except -1

    @cython.final
    cdef int trace(self, Frame frame, int node) noexcept

    @cython.final
    cdef void add_span(self, cursor at, cursor end, int accepts, bint open) noexcept

    @cython.final
    cdef void list_holes(self) noexcept

    @cython.final
    cdef cursor match(self, cursor at, cursor stop, Found* found) noexcept

    @cython.final
    cdef bint widen(self, Py_ssize_t start, Py_ssize_t end, cursor at, cursor stop) noexcept

    @cython.final
    cdef bytes take(self, int which, Found* found)


@cython.final
@cython.no_gc
cdef class Patterns:
    cdef PyObject* known[MAX_PATTERNS]  # Owned. The last one used comes first.
    cdef int count
    cdef Py_ssize_t misses  # Frames that could have been learned from, since one last matched.

    cdef bint worth_learning(self) except -1
    cdef int add(self, Pattern pattern) except -1
    cdef int forget(self) except -1
    cdef void keep_first(self, int count) noexcept
    cdef void bring_forward(self, int position) noexcept
    cdef Pattern match(self, cursor at, cursor stop, Found* found, cursor* end)
