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

    cdef hold(self, Outlet outlet, Py_ssize_t size)
    cdef object take(self, Outlet outlet, str text)
    cdef add_delta(self, Outlet outlet, Frame frame, int delta)


cdef class BlockReader(Dialect):
    cdef ChoiceState choice
    cdef dict held
    cdef bint has_restarted
    cdef str signature
    cdef Py_ssize_t extras
    cdef Py_ssize_t listed

    cdef open(self, StreamState stream)
    cdef check_id(self, str id)
    cdef begin_response(self, str id)
    cdef object index_at(self, Frame frame, int node)
    cdef HeldBlock block_at(self, object index)

    @cython.locals(last=Call)
    cdef begin_block(self, object index)
    cdef Call begin_call(self, Frame frame, object index, int id, int name, int arguments)

    @cython.locals(block=HeldBlock)
    cdef HeldBlock begin_held(self, str kind, Frame frame, object index, int start)
    cdef hold(self, HeldBlock block, Frame frame, object index, int start)
    cdef add_input(self, HeldBlock block, Frame frame, int fragment)

    @cython.locals(call=Call)
    cdef note_result(self, str call_id)
    cdef give_extra(self, str kind, object deferred)
    cdef give_filled(self, str kind, Frame frame, int node)
    cdef give_citations(self, Frame frame, int citations)
    cdef give_signature(self)
    cdef HeldBlock end_block(self, object index)
    cdef object assemble(self, HeldBlock block, object start)
    cdef flush(self)
