cimport cython

from sse_fast._framing.receiver cimport Framer, Receiver
from sse_fast._framing.spans cimport cut


cdef class JSONFramer(Framer):
    cdef Receiver receiver
    cdef Py_ssize_t limit
    cdef bytearray held
    cdef bint in_array
    cdef Py_ssize_t depth
    cdef bint in_string
    cdef bint escaped

    cdef bint is_open(self) except -1

    @cython.locals(start=Py_ssize_t, at=Py_ssize_t, byte=cython.uchar)
    cdef feed(self, bytes data)

    @cython.locals(size=Py_ssize_t, depth=Py_ssize_t, in_string=bint, byte=cython.uchar)
    cdef Py_ssize_t frame_end(self, bytes data, Py_ssize_t at) except -1
    cdef deliver(self, bytes raw)
    cdef bytes take(self)
    cdef abandon(self)
    cdef close(self)
    cdef finish(self)
