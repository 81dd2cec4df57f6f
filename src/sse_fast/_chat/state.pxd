cimport cython


cdef class Sink:
    cdef int add(self, str text) except -1


@cython.final
@cython.no_gc
cdef class Counter:
    cdef Py_ssize_t value


cdef class Call(Sink):
    cdef Py_ssize_t number
    cdef object slot
    cdef Counter latest
    cdef str id
    cdef str name
    cdef bint started
    cdef Py_ssize_t depth
    cdef bint in_string
    cdef bint escaped

    @cython.locals(letter=Py_UCS4)
    cdef int add(self, str text) except -1
    cdef bint whole(self)


@cython.final
cdef class Lane:
    cdef Py_ssize_t index
    cdef str finish
    cdef bint blocked
    cdef bint streamed
    cdef list calls
    cdef Counter latest
    cdef dict by_slot
    cdef dict by_id

    cdef Call last(self)
