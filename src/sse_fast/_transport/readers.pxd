cimport cython

from sse_fast._transport.poller cimport Watcher

cdef object READ_SIZE


cdef class Reader(Watcher):
    cdef dict attributes  # Those of httpcore's stream,
    cdef Py_ssize_t usual_count  # and how many there are while its `read` is its class's.

    cdef int watch_overrides(self, object network_stream) except -1

    @cython.final
    cdef inline bint is_overridden(self) except -1:
        return len(self.attributes) != self.usual_count and "read" in self.attributes

    cdef object read(self)
    cdef int fail(self, object error) except -1
    cdef int release(self) except -1
    cdef bint has_surplus(self) except -1


cdef int answer_once(object owner, str method, object outcome) except -1
