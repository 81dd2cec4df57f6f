cimport cython

cdef enum:
    # What is declared at a position. With none of these, any value passes through it.
    DECLARED = 1
    HAS_TAGS = 2
    HAS_MODELS = 4
    TAKES_BOOL = 8
    TAKES_INT = 16
    TAKES_FLOAT = 32
    UNKNOWN = 64  # Something that could look at all of a value.


@cython.final
cdef class Position:
    cdef int traits
    cdef set tags, models
    cdef list annotations, items, undeclared
    cdef dict fields, children, known

    cdef Position member(self, bytes name)
    cdef Position other_member(self)
    cdef Position element(self)
    cdef Position add_child(self, object key, list annotations)
    cdef int declare(self, object annotation) except -1
    cdef int declare_model(self, object model) except -1


cdef Position root_of(object chunk_type)
