cimport cython

from sse_fast._chat.blocks cimport BlockReader, HeldBlock
from sse_fast._chat.state cimport StreamState
from sse_fast._json.frame cimport Frame
from sse_fast._json.parser cimport resolve

cdef tuple _EVENTS


cdef class Reader(BlockReader):
    cdef Py_ssize_t text_start
    cdef bint is_cited

    cdef bint claims(self, Frame frame) except -1
    cdef bint is_body(self, Frame frame) except -1

    @cython.locals(event=int)
    cdef bint read(self, Frame frame) except -1
    cdef read_body(self, Frame frame)
    cdef read_stop(self, Frame frame, int event)
    cdef read_metadata(self, Frame frame, int event)

    @cython.locals(kind=str, body=int)
    cdef open_block(self, Frame frame, object index, int start)
    cdef read_cited(self, Frame frame, int body)
    cdef read_reasoning(self, Frame frame, int reasoning)
    cdef cite(self, Frame frame, int citations)

    @cython.locals(length=Py_ssize_t)
    cdef end_text(self)

    @cython.locals(body=int, block=HeldBlock)
    cdef read_delta(self, Frame frame, int index, int delta)

    @cython.locals(block=HeldBlock)
    cdef hold_delta(self, str kind, Frame frame, int index, int body)
    cdef object assemble(self, HeldBlock block, object start)
    cdef flush(self)
