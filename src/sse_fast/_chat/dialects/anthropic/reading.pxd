cimport cython

from sse_fast._chat.dialect cimport Dialect
from sse_fast._chat.state cimport Call, Counter, Lane, Sink


cdef class Block(Sink):
    cdef dict start
    cdef Call call
    cdef list fragments
    cdef Py_ssize_t size
    cdef Counter held
    cdef Py_ssize_t limit

    cdef hold(self, Py_ssize_t size)
    cdef int add(self, str text) except -1


cdef class Anthropic(Dialect):
    cdef dict blocks
    cdef Counter held
    cdef object last_type

    cdef read(self, dict frame)
    cdef object count(self, dict usage)
    cdef flush(self)
    cdef read_message(self, Lane lane, dict message)
    cdef read_ending(self, Lane lane, dict ending, object usage)

    @cython.locals(block=Block)
    cdef open_block(self, Lane lane, object index, dict start)

    @cython.locals(block=Block)
    cdef read_delta(self, Lane lane, object index, dict delta)

    @cython.locals(block=Block)
    cdef close_block(self, Lane lane, object index, bint incomplete)
