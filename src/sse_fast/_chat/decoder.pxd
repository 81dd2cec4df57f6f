cimport cython

from sse_fast._chat.reader cimport ChatReader
from sse_fast._chat.shapes cimport Shape
from sse_fast._framing.lines cimport Buffer, LineDecoder
from sse_fast._patterns.pattern cimport Found
from sse_fast._patterns.scan cimport cursor


cdef class ChatDecoder(LineDecoder):
    cdef ChatReader reader
    cdef list shapes  # Learned from this stream alone; the last one used comes first.
    cdef Py_ssize_t epoch
    cdef Py_ssize_t misses  # Plain frames since a shape last matched.
    cdef Buffer scratch
    cdef public bint _slow  # Turns the fast path off, so that the benchmarks can show what it costs.
    cdef readonly Py_ssize_t _matched  # How many frames the fast path answered for.

    @cython.final
    cdef bint answer(self, Shape shape, Found* found, cursor start, cursor end) except -1
    cdef int learn(self, bytes frame) except -1
    cdef int collect(self) except -1
