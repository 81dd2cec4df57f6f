cdef frozenset _CUT_SHORT

cpdef str ending_of(object reason, bint has_calls)
cpdef str new_id(str prefix)
cpdef str unique_id(object sent, set taken, str prefix)
cpdef bint has_counts(object usage) except -1
cpdef dict merged(object sent, dict counts)
