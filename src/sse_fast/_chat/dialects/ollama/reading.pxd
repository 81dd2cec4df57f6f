from sse_fast._chat.dialect cimport Dialect
from sse_fast._chat.state cimport ChoiceState, StreamState
from sse_fast._json.frame cimport Frame


cdef class Reader(Dialect):
    cdef ChoiceState choice

    cdef int open(self, StreamState stream) except -1
    cdef bint claims(self, Frame frame) except -1
    cdef bint read(self, Frame frame) except -1
    cdef int read_message(self, Frame frame, int message) except -1
    cdef int read_text(self, Frame frame, int thinking, int text) except -1
    cdef int read_calls(self, Frame frame, int calls) except -1
    cdef read_ending(self, Frame frame)
    cdef bint is_whole(self) except -1
