cimport cython
from cpython.object cimport PyObject

from sse_fast._json.frame cimport Frame
from sse_fast.compat._positions cimport Position
from sse_fast.compat._shapes cimport Shape

cdef enum:
    # Kinds of plan.
    FIXED  # It is in its parent's prototype.
    PASSED  # A slot's value.
    AS_FLOAT  # A slot's integer, as a float.
    LIST
    MAPPING
    MODEL


@cython.final
@cython.no_gc
cdef class Plan:
    cdef int kind
    cdef int slot
    cdef object key  # Where in its parent it goes,
    cdef bint is_extra  # and whether among the extras.
    cdef object prototype  # A list or dict of constants, with each of `parts` in its place.
    cdef list parts
    cdef object model
    cdef dict extras
    cdef tuple entries, extra_entries  # The prototype and the extras in a row, each value after its key if it has one.
    cdef set fields_set
    cdef set copied_fields_set  # A copy may have its members in other places than the original.
    cdef Py_ssize_t extras_at, fields_set_at, private_at  # Offsets in the model.
    # Only for a whole frame: how many members it has, and which of them could be tags, each with its tag or None.
    cdef Py_ssize_t member_count
    cdef frozenset outline

    cdef object make(self, list values)


cdef inline PyObject** pointer_at(PyObject* owner, Py_ssize_t offset) noexcept:
    return <PyObject**>(<char*>owner + offset)


cdef Plan plan_for(Frame frame, Shape* shape, list values, Position root, object chunk)
