from cpython.object cimport PyObject

from sse_fast.compat._plans cimport Plan


cdef object renewed(Plan plan, PyObject* old, list values)
