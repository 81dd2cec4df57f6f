cimport cython

from sse_fast._chat.calls cimport Call
from sse_fast._chat.state cimport ChoiceState, StreamState
from sse_fast._json.frame cimport Frame


@cython.final
cdef class CallReader:
    cdef StreamState stream

    @cython.locals(repeatable=bint, position=Py_ssize_t)
    cdef bint read(self, Frame frame, ChoiceState choice, int delta, bint is_whole) except -1
    cdef bint is_typed_delta(self, Frame frame, ChoiceState choice, int delta) except -1

    @cython.locals(call=Call, is_custom=bint, arguments=int, value=dict)
    cdef bint read_fragment(self, Frame frame, ChoiceState choice, int fragment, object slot) except -1

    @cython.locals(text=str)
    cdef Call add(self, Frame frame, ChoiceState choice, object slot, str id, int name_node, int arguments)

    @cython.locals(call=Call, known=Call)
    cdef Call find(self, ChoiceState choice, object slot, str id, str name, str arguments)
    cdef bint is_another(self, Call call, object slot, str id, bint is_new_id, str name, str arguments) except -1
