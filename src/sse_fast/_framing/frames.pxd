cimport cython

from sse_fast._framing.line_framer cimport LineFramer
from sse_fast._framing.lines cimport LineDecoder
from sse_fast._framing.receiver cimport Framer, Receiver


cdef class FrameDecoder(LineDecoder):
    cdef Receiver receiver
    cdef bint recognised  # The framing is known.
    cdef Framer framer  # For a framing without lines.
    cdef LineFramer lines  # Made for the first line that is not plain.
    cdef bint mid_frame  # `lines` is not idle.

    @cython.final
    cdef int recognise(self) except -1

    @cython.final
    cdef LineFramer line_framer(self)

    @cython.final
    cdef int catch_up(self) except -1

    # For the subclass, which has the bytes for the call only. `on_frame` is `Receiver.frame` without a copy.
    cdef bint on_frame(self, const char* start, Py_ssize_t size, bint bare) except -1
    # It may deal with a frame that starts here and has a line end after it, and then gives that.
    cdef const char* on_repeat(self, const char* start, const char* stop) except? NULL
