cimport cython

from sse_fast._chat.calls cimport Call
from sse_fast._chat.dialect cimport Dialect
from sse_fast._chat.state cimport ChoiceState, StreamState
from sse_fast._json.frame cimport Frame

cdef tuple _CANDIDATE_LABELS, _COUNTS
cdef dict _NUMBERED_REASONS


cdef class Reader(Dialect):
    cdef dict open_calls

    cdef int open(self, StreamState stream) except -1
    cdef bint claims(self, Frame frame) except -1
    cdef bint read(self, Frame frame) except -1
    cdef str enum_at(self, Frame frame, int node, dict names)
    cdef int read_candidate(self, Frame frame, int candidate) except -1
    cdef read_part(self, Frame frame, ChoiceState choice, int part)

    @cython.locals(call=Call)
    cdef Call read_call(self, Frame frame, ChoiceState choice, int function)

    @cython.locals(call=Call)
    cdef int flush(self) except -1
