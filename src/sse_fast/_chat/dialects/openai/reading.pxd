cimport cython

from sse_fast._chat.dialect cimport Dialect, is_labelled_error
from sse_fast._chat.dialects.openai.calls cimport CallReader
from sse_fast._chat.state cimport ChoiceState, StreamState
from sse_fast._json.frame cimport Frame


cdef class Reader(Dialect):
    cdef CallReader calls
    cdef bint has_reasoning

    cdef int open(self, StreamState stream) except -1
    cdef bint claims(self, Frame frame) except -1

    @cython.locals(node=int, has_usage=bint, is_known=bint, repeatable=bint)
    cdef bint read(self, Frame frame) except -1

    @cython.final
    cdef bint read_extra(self, Frame frame, int node, str kind) except -1

    @cython.final
    cdef bint read_usage(self, Frame frame, int usage) except -1

    @cython.final
    @cython.locals(repeatable=bint, message=int)
    cdef bint read_choice(self, Frame frame, int node) except -1

    @cython.final
    @cython.locals(repeatable=bint, beside_fragment=bint, node=int)
    cdef bint read_delta(self, Frame frame, ChoiceState choice, int delta, bint is_whole) except -1

    @cython.final
    @cython.locals(reasoning=int)
    cdef int read_reasoning(self, Frame frame, ChoiceState choice, int delta) except -1

    @cython.final
    cdef int reasoning_in(self, Frame frame, int node, str name, int found) except -1
    cdef int name_reasoning(self, str field) except -1
    cdef int read_reasoning_field(self, Frame frame, ChoiceState choice, int node) except -1
    cdef int read_parts(self, Frame frame, ChoiceState choice, int parts) except -1
    cdef int read_thought(self, Frame frame, ChoiceState choice, int part, int thought, str field) except -1
    cdef int text_of_detail(self, Frame frame, int detail) except -1

    @cython.locals(is_mirror=bint)
    cdef int read_details(self, Frame frame, ChoiceState choice, int details, int reasoning) except -1
    cdef bint details_say(self, Frame frame, int details, int reasoning) except -1
