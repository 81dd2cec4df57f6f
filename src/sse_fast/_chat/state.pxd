cimport cython


@cython.final
cdef class Call:
    cdef Py_ssize_t number
    cdef object slot
    cdef str id
    cdef str name
    cdef bint started
    cdef Py_ssize_t depth
    cdef bint in_string
    cdef bint escaped

    cdef bint whole(self)


@cython.final
cdef class Lane:
    cdef Py_ssize_t index
    cdef str finish
    cdef bint blocked
    cdef bint streamed
    cdef Py_ssize_t calls
    cdef Call last
    cdef dict by_slot
    cdef dict by_id

    @cython.locals(letter=Py_UCS4)
    cdef extend(self, Call call, str text)
