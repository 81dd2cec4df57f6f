cimport cython

from sse_fast._patterns.scan cimport cursor

cdef enum:
    MAX_SPANS = 48
    LARGEST_PATTERN = 32 * 1024

cdef enum:
    # What a span accepts.
    ANY_SCALAR
    ANY_NUMBER
    ANY_SPACES
    FILLED_ARRAY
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
    int has
    cursor starts[MAX_SPANS]  # By span number, and set only for holes.
    cursor ends[MAX_SPANS]


@cython.no_gc
cdef class Pattern:
    cdef bytes frame  # Owns `base`. Spans are offsets into it.
    cdef cursor base
    cdef cursor stop
    cdef Span holes[MAX_SPANS + 1]  # Those of `spans` that are open, in order, and then one for the frame's end.
    cdef int span_count
    cdef Span spans[MAX_SPANS]  # All that may vary, in order.

    @cython.final
    cdef bint begin(self, bytes frame) except -1

    @cython.final
    cdef bint add_span(self, cursor at, cursor end, int accepts, bint open) noexcept

    @cython.final
    cdef void list_holes(self) noexcept

    @cython.final
    cdef cursor match(self, cursor at, cursor stop, Found* found) noexcept

    @cython.final
    cdef bint widen(self, Py_ssize_t start, Py_ssize_t end, cursor at, cursor stop) noexcept
