cimport cython

from sse_fast._chat.channels cimport Channel, Outlet
from sse_fast._chat.events cimport call_event
from sse_fast._chat.transcript cimport Transcript


cdef class Call(Channel):
    cdef Py_ssize_t number
    cdef Py_ssize_t choice
    cdef object slot
    cdef str id
    cdef str name
    cdef bint is_json
    cdef bint closed
    cdef bint incomplete
    cdef bint is_withdrawn
    cdef Transcript given
    cdef Transcript second
    cdef bint has_two
    cdef Py_ssize_t marks
    cdef Py_ssize_t depth
    cdef bint in_string
    cdef bint escaped

    cdef int open(self, Py_ssize_t number, Py_ssize_t choice) except -1
    cdef bint is_started(self) noexcept
    cdef bint is_whole(self) noexcept
    cdef bint is_placeholder(self) except -1
    cdef bint is_opened_again(self, str id, str name) except -1
    cdef object take(self, Outlet outlet, str text)

    @cython.locals(letter=Py_UCS4)
    cdef int follow(self, str text) except -1

    @cython.locals(second=Transcript)
    cdef str take_second(self, Outlet outlet)
    cdef int flush(self, Outlet outlet) except -1
    cdef int replace(self, Outlet outlet, str arguments) except -1
    cdef int settle(self, Outlet outlet, str final) except -1
    cdef int rename(self, Outlet outlet, str name) except -1
    cdef int withdraw(self, Outlet outlet) except -1
    cdef int cut(self, Outlet outlet) except -1


@cython.locals(call=Call, namesakes=dict, group=list)
cpdef int refuse_repeats(list calls) except -1
