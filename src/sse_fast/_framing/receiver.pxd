cdef class Receiver:
    cdef bint ended

    cdef bint frame(self, bytes raw, bint bare) except -1
    cdef end_marker(self)
    cdef failure(self, bytes report)
    cdef check_for_failure(self, bytes raw)
    cdef skipped(self, bytes raw, bint in_event)
    cdef broken(self, str problem, bytes raw)
    cdef finish(self, bint inside_line)


cdef class Framer:
    cdef feed(self, bytes data)
    cdef finish(self)
