cimport cython

from sse_fast._chat.events cimport ExtraDelta


@cython.final
cdef class Json:
    cdef bytes raw


@cython.final
cdef class Template:
    cdef tuple pieces  # The bytes around the holes: one more than there are holes.
    cdef Py_ssize_t numbered  # Which hole takes the sequence number, or -1.


@cython.final
cdef class Output:
    cdef char* data  # Owned. No pointer into it is kept across `reserve`.
    cdef Py_ssize_t size, capacity
    cdef Py_ssize_t finished  # Where the last whole frame ends.
    cdef Py_ssize_t sequence  # The number of frames so far.

    cdef int frame(
        self, Template template, object a=*, object b=*, object c=*, object d=*, object e=*, object f=*
    ) except -1
    cdef void drop_unfinished(self) noexcept
    cdef Json encoded(self, object value)
    cdef Py_ssize_t measure(self, object value) except -1
    cdef bytes take(self)
    cdef int reserve(self, Py_ssize_t more) except -1
    cdef int append(self, bytes raw) except -1
    cdef int add_byte(self, char byte) except -1
    cdef int add_value(self, object value) except -1
    cdef int add_integer(self, long long number) except -1
    cdef int add_string(self, str text) except -1
    cdef int add_extra(self, ExtraDelta extra) except -1
    cdef int add_container(self, object value) except -1
