cimport cython

from sse_fast._chat.calls cimport refuse_repeats
from sse_fast._chat.events cimport usage_from
from sse_fast._chat.state cimport ChoiceState, StreamState
from sse_fast._json.frame cimport Frame

cdef object _LENGTH, _CONTENT_FILTER

cpdef bint is_labelled_error(Frame frame) except -1


cdef class Dialect:
    cdef readonly StreamState stream

    cdef int open(self, StreamState stream) except -1
    cdef bint claims(self, Frame frame) except -1
    cdef bint read(self, Frame frame) except -1
    cdef int flush(self) except -1
    cdef bint is_whole(self) except -1

    @cython.locals(choice=ChoiceState)
    cdef int check_calls(self) except -1
    cdef object usage(self)
    cdef str kind_for(self, str name)
    cdef int finish(self, ChoiceState choice, str raw, Frame frame, int detail) except -1
    cdef int heed(self, ChoiceState choice, str raw, Frame frame, int detail) except -1
