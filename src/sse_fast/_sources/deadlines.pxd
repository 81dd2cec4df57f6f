cdef class Deadline:
    cdef readonly str name
    cdef double limit
    cdef object idle_timeout
    cdef double due

    cpdef start(self)
    cpdef double left(self) except? -1
    cpdef cancel(self)


cdef class AsyncDeadline(Deadline):
    cdef object trio
    cdef object timer
    cdef double timer_due
    cdef object task
    cdef Py_ssize_t cancels
    cdef object blocker
    cdef bint fired

    cpdef watch(self, read)
    cpdef suspended(self, blocker)
    cpdef settle(self, error)
