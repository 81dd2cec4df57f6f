cpdef bytes cut(bytes data, Py_ssize_t start, Py_ssize_t end)
cpdef bint spells(bytes data, Py_ssize_t start, Py_ssize_t end, bytes expected) except -1
cpdef bytes enclosed(bytes before, bytes data, Py_ssize_t start, Py_ssize_t end, bytes after)
cpdef long long number_at(bytes data, Py_ssize_t start, Py_ssize_t size) except -1
