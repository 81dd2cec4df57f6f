cimport cython

from sse_fast._chat.blocks cimport BlockReader, HeldBlock
from sse_fast._chat.state cimport StreamState
from sse_fast._json.frame cimport Frame
from sse_fast._json.parser cimport resolve

cdef tuple _FAMILIES, _OPENINGS, _ENDINGS, _RUNNING, _FAILED


cdef class Reader(BlockReader):
    cdef bint has_steps
    cdef Py_ssize_t text_start

    cdef int open(self, StreamState stream) except -1
    cdef bint claims(self, Frame frame) except -1
    cdef bint is_body(self, Frame frame) except -1
    cdef bint read(self, Frame frame) except -1
    cdef int read_usage(self, Frame frame, int node) except -1
    cdef int read_interaction(self, Frame frame, int interaction, str kind, bint is_last) except -1
    cdef int resume(self) except -1
    cdef int read_steps(self, Frame frame, int steps) except -1
    cdef int open_step(self, Frame frame, object index, int step) except -1
    cdef int read_output(self, Frame frame, int step) except -1
    cdef int begin_content(self) except -1
    cdef int read_content(self, Frame frame, int item) except -1
    cdef int read_summary(self, Frame frame, int item) except -1
    cdef int open_call(self, Frame frame, object index, int step) except -1
    cdef int read_delta(self, Frame frame, int index, int delta) except -1

    @cython.locals(block=HeldBlock)
    cdef int read_tool_delta(self, Frame frame, object index, str kind, int delta) except -1
    cdef int read_whole_call(self, Frame frame, object index, HeldBlock block, int delta) except -1
    cdef object assemble(self, HeldBlock block, object start)
