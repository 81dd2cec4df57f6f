cpdef object parse(bytes raw, object loads)
