cimport cython

from sse_fast._framing.receiver cimport Framer, Receiver

cdef Py_ssize_t _PRELUDE_SIZE, _CHECKSUM_SIZE


cdef class AWSFramer(Framer):
    cdef Receiver receiver
    cdef Py_ssize_t limit
    cdef bytearray held
    cdef Py_ssize_t awaited
    cdef bytes headers
    cdef bytes opening

    @cython.locals(at=Py_ssize_t)
    cdef feed(self, bytes data)

    @cython.locals(value=cython.longlong, position=Py_ssize_t)
    cdef long long number(self, bytes data, Py_ssize_t at, Py_ssize_t size) except -1

    @cython.locals(size=cython.longlong)
    cdef Py_ssize_t size_of(self, bytes prelude) except -1

    @cython.locals(middle=Py_ssize_t, headers=bytes, payload=bytes)
    cdef read(self, bytes data, Py_ssize_t start, Py_ssize_t end)
    cdef bytes opening_for(self, bytes raw, bytes payload)

    @cython.locals(at=Py_ssize_t, kind_at=Py_ssize_t, start=Py_ssize_t)
    cdef dict read_headers(self, bytes raw)
    cdef open_envelope(self, bytes payload)
    cdef finish(self)
