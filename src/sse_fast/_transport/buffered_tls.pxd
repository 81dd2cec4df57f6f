cimport cython
from libc.math cimport INFINITY

# All the waits of one operation share its timeout.
cdef struct Patience:
    double timeout
    double deadline


cdef inline double seconds(object timeout) except? -1:
    return INFINITY if timeout is None else timeout


@cython.final
cdef class BufferedTLS:
    cdef object decrypt, store, incoming
    cdef bint is_drained  # All that was received has been read, and it ended with a whole record.
    cdef cython.pymutex lock  # For the TLS object and its buffers. It is never held during a wait.
    cdef object tls, outgoing
    cdef object socket  # A weak reference, since the socket owns this.
    cdef cython.pymutex sending  # Held by the thread that is sending, also while it waits.
    cdef bytes unsent
    cdef Py_ssize_t accepted  # What a write that was interrupted has already encrypted.

    cdef bytes read_from(self, object socket, object size, double timeout)
    cdef object perform(self, str name, object operation, tuple arguments)
    cdef object persist(self, object socket, Patience* patience, str name, object operation, tuple arguments)
    cdef inline int add_input(self, char* data, Py_ssize_t size) except -1
    cdef int send(self, object socket) except -1
