"""The plans that all streams share, on any thread. Each table is emptied when it is full, which costs only speed."""

cimport cython

from sse_fast.compat._plans cimport Plan
from sse_fast.compat._positions cimport root_of
from sse_fast.compat._shapes cimport Shape

cdef enum:
    MOST_CATALOGS = 16
    MOST_WEIGHT = 16384  # A plan weighs one for each part of its shape, and one for each 64 bytes of its key.

cdef dict catalogs = {}


@cython.final
cdef class Catalog:
    def __cinit__(self, chunk_type):
        self.chunk_type, self.root, self.plans = chunk_type, root_of(chunk_type), {}

    cdef int add(self, bytes key, Shape* shape, Plan plan) except -1:
        cdef Py_ssize_t weight = shape.parts + len(key) // 64
        with cython.critical_section(self):
            if self.weight + weight > MOST_WEIGHT:
                self.weight = 0
                self.plans.clear()
            self.weight += weight
            self.plans[key] = plan
        return 0


cdef Catalog catalog_of(object chunk_type, object build):
    """That of the chunks which the function `build` makes. Unions go by identity, as `==` overlooks their order."""
    key = id(chunk_type), build
    if (catalog := catalogs.get(key)) is None:
        if len(catalogs) >= MOST_CATALOGS:
            catalogs.clear()
        catalog = catalogs.setdefault(key, Catalog(chunk_type))
    return catalog
