cimport cython

from sse_fast._json.frame cimport Frame
from sse_fast.compat._positions cimport Position
from sse_fast.compat._shapes cimport Shape


@cython.final
@cython.no_gc
cdef class Plan:
    cdef int kind
    cdef int slot
    cdef object key  # Where in its parent it goes,
    cdef bint is_extra  # and whether among the extras.
    cdef object prototype  # A list or dict of constants, with None for each of `parts`.
    cdef list parts
    cdef object model
    cdef dict extras
    cdef set fields_set
    cdef tuple setters
    # Only for a whole frame: how many members it has, and which of them could be tags, each with its tag or None.
    cdef Py_ssize_t member_count
    cdef frozenset outline

    cdef object make(self, list values)


cdef Plan plan_for(Frame frame, Shape* shape, list values, Position root, object chunk)
