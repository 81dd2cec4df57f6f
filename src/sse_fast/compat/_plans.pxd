cimport cython

cdef enum:
    # Kinds of node.
    CONSTANT
    SCALAR
    EACH  # A list of any length above 0 whose elements all fit one node.
    SEQUENCE
    MAPPING
    MODEL


@cython.final
cdef class Node:
    cdef int kind
    cdef object value  # CONSTANT: the frame's. SCALAR: its type, or None for any. EACH: the list. MODEL: the class.
    cdef object place  # The container, in the parent's prototype, that holds what this becomes,
    cdef object key  # and where in it.
    cdef list children  # In the frame's order.
    cdef list nested  # Those of them that are containers.
    cdef object prototype  # A list or dict of immutable values, with None for each of `nested`.
    cdef dict extras
    cdef set fields_set
    cdef tuple setters

    cdef bint load(self, object data) except -1
    cdef object make(self)


cdef Node plan(object data, object built, object fields)
