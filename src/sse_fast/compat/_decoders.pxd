cimport cython


@cython.final
@cython.no_gc
cdef class SDKEvent:
    cdef readonly str event
    cdef readonly str data
    cdef readonly str id
    cdef readonly object retry
    cdef bytes utf8  # `data` as it came, or None.
    cdef object parsed  # What `json` gave last.

    cdef bytes encoded(self)
