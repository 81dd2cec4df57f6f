cimport cython

from sse_fast._chat.dialect cimport Dialect


@cython.final
cdef class ChatReader:
    cdef readonly list events
    cdef readonly bint ended
    cdef readonly Py_ssize_t held
    cdef object loads
    cdef bint lenient
    cdef Py_ssize_t limit
    cdef object named
    cdef Dialect dialect
    cdef bytearray pending
    cdef bytearray body
    cdef bint failing
    cdef object skipped
    cdef bytes sample
    cdef bint idle
    cdef bint plain
    cdef bint had_usage
    cdef bytearray unread
    cdef Py_ssize_t epoch

    cpdef line(self, bytes line)
    cpdef peek(self, bytes head)
    cdef data(self, bytes value)
    cdef blank(self)
    cdef stray(self, bytes line)
    cdef recount(self)
    cdef object whole(self, bytes raw)
    cdef settle_data(self)
    cdef settle_body(self)
    cdef take_body(self, object value, bytes raw)

    @cython.locals(dialect=Dialect, before=Py_ssize_t, gave=bint)
    cdef take(self, object value, bytes raw, bint unframed)
    cdef detect(self, dict frame, bytes raw)
    cdef bint reports_error(self, dict frame) except -1
    cdef note(self, bytes raw)
    cdef object done(self)
    cpdef finish(self, bytes line)
    cdef end(self)
    cpdef blame(self, object error)
