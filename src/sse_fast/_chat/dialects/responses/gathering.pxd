cimport cython

from sse_fast._chat.dialects.responses.outline cimport Heading
from sse_fast._chat.dialects.responses.passage cimport Passage
from sse_fast._chat.dialects.responses.shapes cimport call_item, item_of, part_of
from sse_fast._chat.writing.calls cimport Call
from sse_fast._chat.writing.terms cimport new_id


@cython.final
cdef class Draft:
    cdef str kind
    cdef dict finished, passages, notes
    cdef Call call
    cdef Heading heading
    cdef object opened
    cdef Py_ssize_t index
    cdef bint is_absorbed

    @cython.locals(passage=Passage, own=Passage)
    cdef int absorb(self, Draft late) except -1
    cdef bint is_ready(self) except -1

    @cython.locals(passage=Passage)
    cdef str text(self, str field)

    cdef str id_or(self, str prefix)
    cdef dict item(self)
    cdef dict message(self)
    cdef dict called(self)


@cython.final
cdef class Gathering:
    cdef object drafts
    cdef dict opened, unfinished, set_aside, calls, finished
    cdef list ripe
    cdef Py_ssize_t taken, skipped

    cdef Draft draft(self, str kind)

    @cython.locals(draft=Draft)
    cdef bint turn_to(self, str kind, Heading heading) except -1

    @cython.locals(draft=Draft, passage=Passage)
    cdef Draft add_text(self, str field, Py_ssize_t start, str text)

    @cython.locals(draft=Draft)
    cdef int add_call(self, Call call) except -1

    @cython.locals(draft=Draft, earlier=Draft)
    cdef Draft add_item(self, dict item)

    @cython.locals(draft=Draft)
    cdef Draft claim(self, dict item)

    @cython.locals(draft=Draft, passage=Passage)
    cdef bint correct(self, dict correction) except -1

    @cython.locals(draft=Draft)
    cdef Draft first(self)

    cdef Draft take(self, bint at_end)
    cdef bint open(self, Draft draft) except -1
    cdef int begin(self, Draft draft) except -1
    cdef list take_opened(self, bint at_end)
