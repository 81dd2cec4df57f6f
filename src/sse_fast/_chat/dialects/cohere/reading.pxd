cimport cython

from sse_fast._chat.blocks cimport BlockReader, HeldBlock
from sse_fast._chat.state cimport StreamState
from sse_fast._json.frame cimport Frame


cdef class Reader(BlockReader):
    cdef str field

    cdef bint is_carrier(self, Frame frame, int kind) except -1
    cdef bint is_stop(self, Frame frame, int kind) except -1
    cdef int open(self, StreamState stream) except -1
    cdef bint claims(self, Frame frame) except -1
    cdef bint is_body(self, Frame frame) except -1

    @cython.locals(logprobs=int)
    cdef bint read(self, Frame frame) except -1
    cdef int message_in(self, Frame frame) except -1
    cdef int read_start(self, Frame frame, int message) except -1

    @cython.locals(plan=int, citations=int)
    cdef int read_message(self, Frame frame, int message) except -1
    cdef int read_content(self, Frame frame, int item) except -1
    cdef reason(self, str field, Frame frame, int text)

    @cython.locals(block=HeldBlock)
    cdef int open_call(self, Frame frame, object index, int entry) except -1

    @cython.locals(block=HeldBlock)
    cdef int read_arguments(self, Frame frame, int entry) except -1
    cdef read_ending(self, Frame frame, int ending)
