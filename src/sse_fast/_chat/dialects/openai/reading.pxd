cimport cython

from sse_fast._chat.dialect cimport Dialect
from sse_fast._chat.state cimport Call, Lane


cdef class OpenAI(Dialect):
    cdef bytes spelled_raw
    cdef dict spelled

    @cython.locals(position=Py_ssize_t)
    cdef read(self, dict frame)
    cdef dict usage_in(self, dict frame)
    cdef object count(self, dict usage)

    @cython.locals(lane=Lane)
    cdef read_choice(self, dict choice, Py_ssize_t position)

    @cython.locals(before=Py_ssize_t, beside_fragment=bint)
    cdef read_delta(self, Lane lane, dict delta, Py_ssize_t position, str member)
    cdef read_parts(self, Lane lane, list parts)
    cdef str spelling(self, Py_ssize_t position, str member)
    cdef read_details(self, Lane lane, list details, str reasoning)

    @cython.locals(call=Call)
    cdef read_call(self, Lane lane, dict fragment)

    @cython.locals(call=Call, known=Call)
    cdef Call find_call(self, Lane lane, object slot, str id, str name)
