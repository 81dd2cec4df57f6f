cimport cython

from sse_fast._chat.events cimport fragment_event
from sse_fast._chat.outbox cimport Outbox
from sse_fast._surrogates cimport has_surrogate

cdef Py_ssize_t FEWEST_COPIED, MOST_COPIED


cdef class Outlet:
    cdef Outbox events
    cdef bint changed
    cdef Py_ssize_t limit
    cdef Py_ssize_t kept
    cdef Py_ssize_t copy_room
    cdef dict holders
    cdef object last_call

    cdef int open(self, Outbox events, Py_ssize_t limit) except -1
    cdef int give(self, object event) except -1
    cdef int await_flush(self, object channel) except -1
    cdef int correct(self, Py_ssize_t choice, dict correction) except -1
    cdef int keep(self, Py_ssize_t size) except -1
    cdef object too_much(self)
    cdef bint may_copy(self, Py_ssize_t size) noexcept


cdef class Channel:
    cdef str half

    cdef object add(self, Outlet outlet, str text)
    cdef object take(self, Outlet outlet, str text)
    cdef int put(self, Outlet outlet, str text) except -1
    cdef int flush(self, Outlet outlet) except -1
    cdef str mended(self, str final)


cdef class TextChannel(Channel):
    cdef object kind
    cdef str field
    cdef Py_ssize_t choice
    cdef Py_ssize_t length

    cdef object take(self, Outlet outlet, str text)
    cdef int open(self, object kind, str field, Py_ssize_t choice) except -1
    cdef int replace(self, Outlet outlet, Py_ssize_t start, Py_ssize_t end, str text) except -1


@cython.locals(channel=TextChannel)
cpdef TextChannel new_text_channel(object kind, str field, Py_ssize_t choice)
