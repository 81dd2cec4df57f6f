cimport cython

from sse_fast.compat._plans cimport Plan
from sse_fast.compat._positions cimport Position
from sse_fast.compat._shapes cimport Shape


@cython.final
cdef class Catalog:
    cdef object chunk_type  # Keeps its id taken.
    cdef Position root  # None if no chunk of the type can be cloned.
    cdef dict plans  # By a shape's key. None stands for a shape that has no plan.
    cdef Py_ssize_t weight

    cdef int add(self, bytes key, Shape* shape, Plan plan) except -1


cdef Catalog catalog_of(object chunk_type, object build)
