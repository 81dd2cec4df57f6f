cimport cython

from sse_fast._json.scan cimport cursor

cdef enum:
    # What is declared at a position. With none of these, any value passes through it.
    DECLARED = 1
    HAS_TAGS = 2
    HAS_MODELS = 4
    TAKES_BOOL = 8
    TAKES_INT = 16
    TAKES_FLOAT = 32
    UNKNOWN = 64  # Something that could look at all of a value.

# A declared member's name. Most are told apart by their size and their first byte.
cdef struct Name:
    unsigned char first
    Py_ssize_t size
    cursor text  # A key of `fields` owns it.


@cython.final
cdef class Position:
    cdef int traits
    cdef set tags, models
    cdef list annotations, items, undeclared
    cdef dict fields, known
    cdef Name* names  # Owned, in the order of `fields`.
    cdef Py_ssize_t name_count
    cdef list children  # For each name, for any other name and for an element. None until it is first asked for.

    cdef Position member(self, cursor name, Py_ssize_t size)
    cdef Position other_member(self)
    cdef Position element(self)
    cdef Position child(self, Py_ssize_t number)
    cdef int list_names(self) except -1
    cdef int declare(self, object annotation) except -1
    cdef int declare_model(self, object model) except -1


cdef Position root_of(object chunk_type)
