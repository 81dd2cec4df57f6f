cimport cython

cdef Py_ssize_t _LONGEST_ID


@cython.final
cdef class Heading:
    cdef str kind, id, phase, finished_id
    cdef object index


@cython.final
cdef class Mark:
    cdef str field
    cdef Py_ssize_t position
    cdef bint is_summary
    cdef Heading heading


@cython.locals(heading=Heading)
cpdef Heading new_heading(str kind, str id, object index, str phase)


@cython.locals(mark=Mark)
cpdef Mark new_mark(str field, Py_ssize_t position, bint is_summary, Heading heading)


@cython.final
cdef class Cursor:
    cdef list marks
    cdef str field
    cdef Py_ssize_t passed

    @cython.locals(mark=Mark)
    cdef Mark advance(self, Py_ssize_t position)
