cimport cython

from sse_fast._chat.dialects.responses.items cimport Item
from sse_fast._chat.dialects.responses.outline cimport new_heading, new_mark
from sse_fast._chat.dialects.responses.output cimport OutputReader
from sse_fast._chat.state cimport StreamState
from sse_fast._json.frame cimport Frame

cdef dict _PART_FIELDS
cdef frozenset _MEDIA, _UNFINISHED
cdef int TEXT, REFUSAL, REASONING, SUMMARY, CALL


cdef class Reader(OutputReader):
    cdef bint is_created

    cdef int open(self, StreamState stream) except -1
    cdef bint claims(self, Frame frame) except -1

    @cython.locals(name=str)
    cdef bint read(self, Frame frame) except -1
    cdef bint read_fragments(self, Frame frame, int kind) except -1
    cdef bint read_wholes(self, Frame frame, int kind) except -1

    @cython.locals(item=Item)
    cdef bint read_items(self, Frame frame, int kind) except -1
    cdef int read_opening(self, Frame frame, int response, bint is_first) except -1
    cdef Py_ssize_t part_index(self, Frame frame, int field) except -2
    cdef Item streamed_item(self, Frame frame)
    cdef int read_delta(self, Frame frame, int field) except -1
    cdef read_done(self, Frame frame, int field, int whole, bint is_first_word)

    cdef read_ending(self, Frame frame, int response, str status)
