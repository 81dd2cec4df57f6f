cimport cython


@cython.final
cdef class Passage:
    cdef Py_ssize_t start, size
    cdef list pieces, corrections

    cdef int add(self, str text) except -1
    cdef int join(self, Passage later) except -1
    cdef bint correct(self, dict correction) except -1
    cdef str given(self)
    cdef str text(self)
