cimport cython

from sse_fast._chat.blocks cimport BlockReader, HeldBlock
from sse_fast._chat.calls cimport Call
from sse_fast._chat.channels cimport TextChannel
from sse_fast._chat.dialect cimport Dialect
from sse_fast._chat.dialects.anthropic.usage cimport UsageHistory
from sse_fast._chat.state cimport StreamState
from sse_fast._json.parser cimport resolve
from sse_fast._json.frame cimport Frame

cdef tuple _TYPES


cdef class Reader(BlockReader):
    cdef UsageHistory history
    cdef Py_ssize_t withdrawn_calls
    cdef object index
    cdef str kind
    cdef TextChannel channel
    cdef Py_ssize_t start

    cdef int open(self, StreamState stream) except -1
    cdef bint claims(self, Frame frame) except -1
    cdef bint read(self, Frame frame) except -1

    @cython.final
    cdef object index_in(self, Frame frame)
    cdef int read_message(self, Frame frame, int message) except -1
    cdef read_ending(self, Frame frame, int ending, int outer)
    cdef object usage(self)

    @cython.locals(follows_text=bint)
    cdef int open_block(self, Frame frame, object index, int start) except -1
    cdef int open_server_block(self, Frame frame, object index, int start) except -1
    cdef int begin_text(self, TextChannel channel, Frame frame, int text) except -1
    cdef int open_call(self, Frame frame, object index, int start) except -1

    @cython.locals(call=Call)
    cdef int withdraw_calls(self) except -1

    @cython.final
    @cython.locals(block=HeldBlock)
    cdef int read_delta(self, Frame frame, int index, int delta) except -1

    @cython.locals(block=HeldBlock)
    cdef close_block(self, object index, bint is_withdrawn)
    cdef object assemble(self, HeldBlock block, object start)
