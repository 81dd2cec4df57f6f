cimport cython

from sse_fast._framing.lines cimport Buffer


@cython.final
@cython.no_gc
cdef class Transcript:
    cdef Buffer kept  # UTF-8.
    cdef readonly Py_ssize_t length
    cdef readonly bint has_gap
    cdef Py_ssize_t part_offset  # Where the last part starts, in bytes
    cdef Py_ssize_t part_start  # and in characters.

    cpdef int add(self, str text, bint keep) except -1
    cpdef int begin_part(self) except -1
    cpdef str tail_of(self, str final, bint last_part)
    cpdef int erase(self, bint last_part) except -1
    cpdef Py_ssize_t repeats(self, str text, Py_ssize_t offset) except -2
    cpdef str text(self, Py_ssize_t end=*)
