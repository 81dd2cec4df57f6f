cimport cython


@cython.final
@cython.no_gc
cdef class SDKEvent:
    cdef readonly str event
    cdef readonly str data
    cdef readonly str id
    cdef readonly object retry
