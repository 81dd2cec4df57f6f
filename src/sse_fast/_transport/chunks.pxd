cimport cython


@cython.final
@cython.no_gc
cdef class WholeChunks:
    cdef bytes part  # The content of the next chunk, or None,
    cdef Py_ssize_t end  # where that chunk ends,
    cdef list later  # and the same in pairs for the others, of which `taken` are gone. Most reads have no others.
    cdef Py_ssize_t taken

    cdef Py_ssize_t find(self, bytes data, Py_ssize_t start) except -1
    cdef int add(self, bytes part, Py_ssize_t end) except -1
    cdef bytes take(self)
    cdef void clear(self) noexcept
