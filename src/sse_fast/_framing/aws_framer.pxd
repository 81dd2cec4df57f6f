cimport cython

from sse_fast._framing.receiver cimport Framer, Receiver
from sse_fast._framing.spans cimport cut, enclosed, number_at, spells

cdef Py_ssize_t _PRELUDE_SIZE, _CHECKSUM_SIZE, _LARGEST_HEADERS
cdef tuple _VALUE_SIZES


cdef class AWSFramer(Framer):
    cdef Receiver receiver
    cdef Py_ssize_t limit
    cdef bytearray held
    cdef Py_ssize_t awaited
    cdef bytes headers
    cdef bytes opening
    cdef bint is_envelope

    @cython.locals(at=Py_ssize_t)
    cdef feed(self, bytes data)

    @cython.locals(checksum=cython.longlong)
    cdef bint has_checksum(self, bytes data, Py_ssize_t start, Py_ssize_t end) except -1

    @cython.locals(end=Py_ssize_t, size=cython.longlong, headers_size=cython.longlong)
    cdef Py_ssize_t size_at(self, bytes data, Py_ssize_t at) except -1

    @cython.locals(middle=Py_ssize_t)
    cdef read(self, bytes data, Py_ssize_t start, Py_ssize_t end)

    @cython.locals(headers=dict, name=bytes)
    cdef take_headers(self, bytes raw, bytes payload)

    @cython.locals(at=Py_ssize_t, kind_at=Py_ssize_t, start=Py_ssize_t, size=Py_ssize_t, headers=dict)
    cdef dict read_headers(self, bytes raw)

    @cython.locals(inner=bytes)
    cdef open_envelope(self, bytes payload)
    cdef finish(self)
