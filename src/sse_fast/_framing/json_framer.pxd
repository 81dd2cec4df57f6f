cimport cython

from sse_fast._framing.receiver cimport Framer, Receiver


cdef class JSONFramer(Framer):
    cdef Receiver receiver
    cdef Py_ssize_t limit
    cdef bytearray held
    cdef bint in_array
    cdef Py_ssize_t depth
    cdef bint in_string
    cdef bint escaped

    cdef bint is_open(self) except -1

    @cython.locals(start=Py_ssize_t, end=Py_ssize_t, byte=cython.uchar)
    cdef feed(self, bytes data)
    cdef hold(self, bytes data)
    cdef deliver(self)
    cdef bytes take(self)
    cdef abandon(self)
    cdef close(self)
    cdef finish(self)
