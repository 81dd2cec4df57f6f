cdef object _at(object value, tuple path)
