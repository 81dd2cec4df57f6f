cdef class Record:
    cdef tuple values(self)
