from sse_fast._chat.fast_path cimport FastReader
from sse_fast._framing.frames cimport FrameDecoder


cdef class ChatDecoder(FrameDecoder):
    cdef FastReader reader
    cdef readonly Py_ssize_t _repeated_lines

    cdef int open(self, object dialect, bint lenient, Py_ssize_t limit, object loads, bint think_tags) except -1
    cdef FastReader opened(self)
