cimport cython

from sse_fast._chat.calls cimport Call
from sse_fast._chat.channels cimport Channel, Outlet
from sse_fast._chat.dialect cimport Dialect
from sse_fast._chat.state cimport ChoiceState, StreamState
from sse_fast._chat.transcript cimport Transcript
from sse_fast._json.frame cimport Frame
from sse_fast._json.parser cimport resolve


cdef class HeldBlock(Channel):
    cdef str kind
    cdef Call call
    cdef object start
    cdef Transcript input
    cdef list deltas
    cdef Py_ssize_t size

    cdef int open(self, str kind, Call call) except -1
    cdef int hold(self, Outlet outlet, Py_ssize_t size) except -1
    cdef object take(self, Outlet outlet, str text)
    cdef int add_delta(self, Outlet outlet, Frame frame, int delta) except -1


@cython.locals(block=HeldBlock)
cdef HeldBlock new_block(str kind, Call call)


cdef class BlockReader(Dialect):
    cdef ChoiceState choice
    cdef dict held
    cdef bint has_restarted
    cdef str signature
    cdef Py_ssize_t extras
    cdef Py_ssize_t listed

    cdef int open(self, StreamState stream) except -1
    cdef int check_id(self, str id) except -1
    cdef int begin_response(self, str id) except -1
    cdef object index_at(self, Frame frame, int node)
    cdef HeldBlock block_at(self, object index)

    @cython.locals(last=Call)
    cdef int begin_block(self, object index) except -1

    @cython.locals(call=Call)
    cdef Call begin_call(self, Frame frame, object index, int id, int name, int arguments)

    @cython.locals(block=HeldBlock)
    cdef HeldBlock begin_held(self, str kind, Frame frame, object index, int start)
    cdef int hold(self, HeldBlock block, Frame frame, object index, int start) except -1
    cdef int add_input(self, HeldBlock block, Frame frame, int fragment) except -1

    @cython.locals(call=Call)
    cdef int note_result(self, str call_id) except -1
    cdef int give_extra(self, str kind, object deferred) except -1
    cdef int give_filled(self, str kind, Frame frame, int node) except -1
    cdef int give_citations(self, Frame frame, int citations) except -1
    cdef int give_signature(self) except -1
    cdef HeldBlock end_block(self, object index)
    cdef object assemble(self, HeldBlock block, object start)
    cdef int flush(self) except -1

    @cython.locals(block=HeldBlock)
    cdef bint holds_something(self, dict held) except -1
