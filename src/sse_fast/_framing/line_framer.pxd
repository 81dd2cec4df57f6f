cimport cython

from sse_fast._framing.json_framer cimport JSONFramer
from sse_fast._framing.receiver cimport Receiver


@cython.final
cdef class LineFramer:
    cdef Receiver receiver
    cdef bytearray pending
    cdef JSONFramer body
    cdef bint body_is_line
    cdef bint failing

    cdef bint is_idle(self) except -1
    cdef Py_ssize_t held(self) except -1
    cdef line(self, bytes line)
    cdef peek(self, bytes head)
    cdef data(self, bytes value)
    cdef skip_pending(self)
    cdef bytes take_pending(self)
    cdef stray(self, bytes line, bytes trimmed)
    cdef end_event(self)
    cdef check_last_frame(self, bytes raw)
    cdef finish(self, bytes line)
