cpdef object parse(bytes raw, object loads)
cpdef object resolve(object deferred)
