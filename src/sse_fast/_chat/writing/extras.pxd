cimport cython

cdef dict _ORIGINS
cdef dict _CALL_ORIGINS
cdef frozenset _WITHIN_TEXT

cpdef bint is_unit(object extra) except -1
cpdef bint is_signature(object extra) except -1
cpdef object origin_of(object extra)


@cython.final
cdef class Citations:
    cdef list found
    cdef list unplaced
    cdef Py_ssize_t start

    cpdef list see(self, object extra, Py_ssize_t said)
    cpdef list take(self, Py_ssize_t said)
    cdef int end_run(self, Py_ssize_t said) except -1
