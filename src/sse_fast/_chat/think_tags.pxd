cimport cython

from sse_fast._chat.events cimport fragment_event
from sse_fast._chat.outbox cimport Outbox

cdef str _OPENING, _CLOSING
cdef Py_ssize_t _MOST_SPACE


@cython.final
cdef class _Splitter:
    cdef Py_ssize_t choice
    cdef str place
    cdef str held
    cdef Py_ssize_t removed

    cdef int add(self, str text, Outbox events) except -1
    cdef str read_opening(self, str text, Outbox events)

    @cython.locals(end=Py_ssize_t)
    cdef str read_thought(self, str text, Outbox events)
    cdef str read_closing(self, str text, Outbox events)
    cdef int give_thought(self, str text, Outbox events) except -1
    cdef str give_tag(self, str text, Py_ssize_t end, Outbox events)
    cdef object moved(self, dict correction)
    cdef int flush(self, Outbox events) except -1


cdef class ThinkTags(Outbox):
    cdef Outbox events
    cdef dict splitters

    @cython.locals(splitter=_Splitter)
    cdef int append(self, object event) except -1

    @cython.locals(splitter=_Splitter)
    cdef int flush(self) except -1
