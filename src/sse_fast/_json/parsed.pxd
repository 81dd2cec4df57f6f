cimport cython


@cython.final
cdef class ParsedFrame:
    cdef int root
    cdef Py_ssize_t size
    cdef bytes data
    cdef list values
    cdef list places
    cdef dict nodes
    cdef object spelled

    cdef int reach(self, int parent, object key) except -1

    @cython.locals(member=int)
    cdef int get(self, int node, str name) except -1
    cdef int first(self, int node) except -1
    cdef int next(self, int node) except -1
    cdef dict members(self, int node)
    cdef dict others(self, int node)
    cdef bint is_object(self, int node) except -1
    cdef bint is_array(self, int node) except -1
    cdef bint is_string(self, int node) except -1
    cdef bint is_text(self, int node) except -1
    cdef bint filled(self, int node) except -1
    cdef bint has_filled_member(self, int node) except -1
    cdef str text(self, int node)
    cdef object integer(self, int node)
    cdef Py_ssize_t small(self, int node) except -2
    cdef object value(self, int node)
    cdef bytes source(self, int node)
    cdef bytes source_with_blank(self, int node, int member)
    cdef str spelling(self, int node)
