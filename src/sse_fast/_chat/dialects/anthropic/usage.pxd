cimport cython


@cython.final
cdef class UsageHistory:
    cdef dict sent
    cdef dict prompt

    cdef Py_ssize_t add(self, dict report) except? -1
    cdef int merge(self, dict report) except -1
    cdef list reports(self)
