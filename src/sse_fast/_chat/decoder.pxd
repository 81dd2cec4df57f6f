cimport cython

from sse_fast._chat.reader cimport ChatReader
from sse_fast._chat.scan cimport cursor
from sse_fast._chat.shapes cimport Found, Shape
from sse_fast._framing.lines cimport Buffer, LineDecoder


cdef class ChatDecoder(LineDecoder):
    cdef ChatReader reader
    cdef list shapes  # Learned from this stream alone; the last one used comes first.
    cdef Py_ssize_t epoch
    cdef Py_ssize_t misses  # Plain frames since a shape last matched.
    cdef Buffer scratch
    cdef readonly Py_ssize_t _matched  # How many frames the fast path answered for.

    @cython.final
    cdef bint answer(self, Shape shape, Found* found, cursor start, cursor end) except -1
    cdef int learn(self, bytes frame) except -1
    cdef int collect(self) except -1
