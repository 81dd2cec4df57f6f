cpdef bint has_surrogate(str text) except -1
