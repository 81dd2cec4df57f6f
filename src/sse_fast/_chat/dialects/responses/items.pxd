cimport cython

from sse_fast._chat.calls cimport Call
from sse_fast._chat.channels cimport Channel, Outlet, TextChannel
from sse_fast._chat.dialects.responses.outline cimport Heading, new_mark
from sse_fast._chat.transcript cimport Transcript

cdef Py_ssize_t _SPAN_SIZE


cdef class ItemText(Channel):
    cdef TextChannel target
    cdef list marks
    cdef Heading heading
    cdef bint is_summary
    cdef Transcript given
    cdef list spans
    cdef bint has_lost_spans
    cdef Py_ssize_t start
    cdef Py_ssize_t end
    cdef Py_ssize_t part
    cdef Py_ssize_t part_spans
    cdef bint part_is_done
    cdef Transcript original
    cdef Py_ssize_t repeated

    cdef int open(self, TextChannel target, list marks, Heading heading) except -1
    cdef object take(self, Outlet outlet, str text)
    cdef int close_span(self, Outlet outlet) except -1
    cdef int begin_part(self, Outlet outlet, Py_ssize_t index) except -1

    @cython.locals(first=Py_ssize_t, is_empty=bint)
    cdef bint settle(self, Outlet outlet, str final, bint last_part) except -1
    cdef int replace(self, Outlet outlet, str final, bint last_part, Py_ssize_t first) except -1


@cython.final
cdef class Item:
    cdef object index
    cdef Py_ssize_t number
    cdef str kind
    cdef bint is_announced
    cdef bint is_closed
    cdef bint is_given
    cdef bint is_stale
    cdef bint is_in_ending
    cdef str id
    cdef str phase
    cdef bint is_streamed
    cdef Heading heading
    cdef Py_ssize_t seal
    cdef Call call
    cdef bint has_namespace
    cdef bint is_served
    cdef ItemText text
    cdef ItemText refusal
    cdef ItemText reasoning
    cdef ItemText summary
    cdef Py_ssize_t annotations
    cdef bint has_logprobs

    cdef int open(self, object index, Py_ssize_t number) except -1
    cdef dict give_as(self, str id)
    cdef dict stand_in(self)
