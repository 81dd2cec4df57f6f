cimport cython


@cython.final
cdef class WholeChunks:
    cdef object feed  # That of an llhttp parser that stands between two chunks, or None.
    cdef Found found

    cdef Py_ssize_t split(self, bytes data, Py_ssize_t start) except -1


@cython.final
cdef class Found:
    cdef bytes data  # It is set only during `split`.
    cdef Py_ssize_t whole  # Where the last whole chunk ends.
    cdef bint stopped
    cdef bytes part  # The content of the next chunk, or None,
    cdef Py_ssize_t end  # where that chunk ends,
    cdef list later  # and the same in pairs for the others, of which `taken` are gone. Most reads have no others.
    cdef Py_ssize_t taken

    cdef bytes take(self)
    cdef void clear(self) noexcept
