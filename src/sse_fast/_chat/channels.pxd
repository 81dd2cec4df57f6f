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

    cdef open(self, Outbox events, Py_ssize_t limit)
    cdef give(self, object event)
    cdef await_flush(self, object channel)
    cdef correct(self, Py_ssize_t choice, dict correction)
    cdef keep(self, Py_ssize_t size)
    cdef object too_much(self)
    cdef bint may_copy(self, Py_ssize_t size) noexcept


cdef class Channel:
    cdef str half

    cdef object add(self, Outlet outlet, str text)
    cdef object take(self, Outlet outlet, str text)
    cdef put(self, Outlet outlet, str text)
    cdef flush(self, Outlet outlet)
    cdef str mended(self, str final)


cdef class TextChannel(Channel):
    cdef object kind
    cdef str field
    cdef Py_ssize_t choice
    cdef Py_ssize_t length

    cdef object take(self, Outlet outlet, str text)
    cdef open(self, object kind, str field, Py_ssize_t choice)
    cdef replace(self, Outlet outlet, Py_ssize_t start, Py_ssize_t end, str text)


@cython.locals(channel=TextChannel)
cpdef TextChannel new_text_channel(object kind, str field, Py_ssize_t choice)
