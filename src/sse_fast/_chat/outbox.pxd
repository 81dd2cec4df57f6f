cdef class Outbox:
    cdef int append(self, object event) except -1
    cdef int flush(self) except -1
