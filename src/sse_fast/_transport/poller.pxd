cimport cython


cdef class Watcher:
    cdef int receive(self, bytes data) except -1
    cdef int lose(self, object error) except -1
    cdef int deliver(self) except -1


@cython.final
cdef class Poller:
    cdef object loop
    cdef object epoll  # None while nothing is watched.
    cdef bytearray buffer
    cdef dict watchers  # By file descriptor.
    cdef object __weakref__

    cdef int watch(self, object descriptor, Watcher watcher) except -1
    cdef int unwatch(self, object descriptor) except -1
    cdef int read(self, object descriptor, unsigned int events, Watcher watcher) except -1


cdef Poller poller_of(object loop)
