cimport cython

from sse_fast._chat.blocks cimport BlockReader, HeldBlock
from sse_fast._chat.state cimport StreamState
from sse_fast._json.frame cimport Frame
from sse_fast._json.parser cimport resolve

cdef tuple _EVENTS


cdef class Reader(BlockReader):
    cdef Py_ssize_t text_start
    cdef bint is_cited

    cdef int open(self, StreamState stream) except -1
    cdef bint claims(self, Frame frame) except -1
    cdef bint is_body(self, Frame frame) except -1

    @cython.locals(event=int)
    cdef bint read(self, Frame frame) except -1
    cdef int read_body(self, Frame frame) except -1
    cdef int read_stop(self, Frame frame, int event) except -1
    cdef int read_metadata(self, Frame frame, int event) except -1

    @cython.locals(kind=str, body=int)
    cdef int open_block(self, Frame frame, object index, int start) except -1
    cdef int read_cited(self, Frame frame, int body) except -1
    cdef int read_reasoning(self, Frame frame, int reasoning) except -1
    cdef int cite(self, Frame frame, int citations) except -1

    @cython.locals(length=Py_ssize_t)
    cdef int end_text(self) except -1

    @cython.locals(body=int, block=HeldBlock)
    cdef int read_delta(self, Frame frame, int index, int delta) except -1

    @cython.locals(block=HeldBlock)
    cdef int hold_delta(self, str kind, Frame frame, int index, int body) except -1
    cdef object assemble(self, HeldBlock block, object start)
    cdef int flush(self) except -1
