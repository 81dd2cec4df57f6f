cdef class Outbox:
    cdef int append(self, object event) except -1
    cdef flush(self)
