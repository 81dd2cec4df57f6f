cimport cython
from libc.string cimport memcmp


@cython.final
@cython.no_gc
cdef class Buffer:
    cdef bytearray store  # Owns `data`, which is valid until the next `reserve`, `add` or `clear`.
    cdef char* data
    cdef Py_ssize_t size
    cdef Py_ssize_t capacity

    cdef int reserve(self, Py_ssize_t more) except -1
    cdef int add(self, const char* start, Py_ssize_t size) except -1
    cdef void clear(self) noexcept


cdef class LineDecoder:
    cdef Buffer tail  # The unfinished line. No pointer into a caller's buffer outlives `push`.
    cdef Py_ssize_t limit
    cdef Py_ssize_t held  # What the subclass holds for the event in progress; it counts against `limit`.
    cdef list slots  # The first `count` are undelivered events, and the rest are None.
    cdef Py_ssize_t count
    cdef object fault
    cdef bint busy
    cdef bint complete  # Set by a subclass that wants no more input.
    cdef bint finished
    cdef bint after_cr
    cdef bint strip_bom

    cdef int start(self, Py_ssize_t limit) except -1
    cdef int emit(self, object event) except -1
    cdef int push(self, object chunk) except -1
    cdef int end(self) except -1
    cdef int fail(self, object error) except -1
    cdef object run(self, object chunk, bint last)
    cdef int split(self, const char* at, const char* stop) except -1
    cdef int keep(self, const char* start, Py_ssize_t size) except -1
    cdef int deliver(self, const char* line, Py_ssize_t size) except -1

    # For subclasses. `line` is borrowed for the call and has no line end.
    cdef int on_line(self, const char* line, Py_ssize_t size) except -1
    cdef int on_tail(self) except -1
    cdef int on_end(self, const char* line, Py_ssize_t size) except -1


cdef inline bint starts(const char* line, Py_ssize_t size, const char* prefix, Py_ssize_t length) noexcept:
    return size >= length and memcmp(line, prefix, length) == 0
