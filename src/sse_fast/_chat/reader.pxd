cimport cython

from sse_fast._chat.dialect cimport Dialect, is_labelled_error
from sse_fast._chat.events cimport done_event
from sse_fast._chat.outbox cimport Outbox
from sse_fast._chat.state cimport ChoiceState, StreamState, new_stream
from sse_fast._framing.receiver cimport Receiver
from sse_fast._json.parser cimport parse
from sse_fast._json.frame cimport Frame, Words

cdef object _NOT_JSON
cdef Words _CLUES
cdef Py_ssize_t _LARGEST_FOREIGN


cdef class ChatReader(Receiver):
    cdef Outbox events
    cdef object loads
    cdef str named
    cdef StreamState stream
    cdef Dialect dialect
    cdef str dialect_name
    cdef bint is_settled
    cdef object metered
    cdef bytes first_skipped
    cdef bytes last_skipped
    cdef bytes last_foreign

    cdef open(self, Outbox events, object dialect, bint lenient, Py_ssize_t limit, object loads, bint think_tags)
    cdef object parsed(self, bytes raw)
    cdef bint parse_and_read(self, bytes raw, bint bare) except -1
    cdef read_parsed(self, dict value, bytes raw, bint bare)

    @cython.locals(stream=StreamState, outputs=Py_ssize_t, is_known=bint, is_ping=bint, raw=bytes)
    cdef read(self, Frame frame, bint bare)

    cdef int read_invocation(self, Frame frame, bint is_known) except -1

    @cython.locals(detector=Dialect, kind=type)
    cdef bint detect(self, Frame frame) except -1

    @cython.locals(error=int)
    cdef bint has_error(self, Frame frame, bint is_known, bint has_output) except -1

    cdef end_marker(self)
    cdef failure(self, bytes report)
    cdef check_for_failure(self, bytes raw)
    cdef skipped(self, bytes raw, bint in_event)
    cdef broken(self, str problem, bytes raw)
    cdef finish(self, bint inside_line)

    cdef int end(self, bint is_interrupted) except -1
    cdef object usage(self)

    @cython.locals(stream=StreamState, choice=ChoiceState, reasons=dict)
    cdef object done(self)
    cdef int fail(self, object error) except -1
