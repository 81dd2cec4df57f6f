cimport cython


@cython.final
cdef class Call:
    cdef Py_ssize_t choice, index
    cdef str id
    cdef str name
    cdef dict members
    cdef list held
    cdef Py_ssize_t place
    cdef bint offered, flowing, settled, incomplete, custom
    cdef bint begun, is_object, in_string, escaped, overrun
    cdef Py_ssize_t depth

    cdef int restart(self) except -1

    @cython.locals(letter=Py_UCS4)
    cdef int scan(self, str text) except -1

    cdef bint is_open(self) noexcept
    cdef bint is_whole(self) noexcept
    cdef str take_held(self)
