cimport cython


@cython.final
cdef class Waiter:
    cdef object loop
    cdef object callback, context  # The waiting task's.
    cdef object error
    cdef bint pending, yielded, may_run_tasks
    cdef public bint _asyncio_future_blocking

    cdef Waiter begin(self)
    cdef int end_now(self) except -1
    cdef int end_soon(self, object error) except -1
