cimport cython

from sse_fast._chat.dialect cimport Dialect
from sse_fast._chat.state cimport Call, Lane


cdef class Gemini(Dialect):
    cdef dict writers

    @cython.locals(lane=Lane)
    cdef read(self, dict frame)
    cdef dict usage_in(self, dict frame)
    cdef object count(self, dict usage)

    @cython.locals(lane=Lane)
    cdef read_candidate(self, dict candidate)
    cdef read_part(self, Lane lane, dict part)

    @cython.locals(call=Call)
    cdef Call read_call(self, Lane lane, dict function)
