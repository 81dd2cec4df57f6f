cimport cython

from sse_fast._chat.state cimport Call, Lane, Sink


cdef class Dialect:
    cdef list events
    cdef Py_ssize_t limit
    cdef bytes raw
    cdef bint unframed
    cdef bint unsettled
    cdef Sink sink
    cdef str poured
    cdef bint ended
    cdef object failure
    cdef str id
    cdef str model
    cdef dict usage
    cdef str reasoning_field
    cdef dict lanes
    cdef Py_ssize_t opened
    cdef dict halves
    cdef dict repeated

    cdef read(self, dict frame)
    cdef dict usage_in(self, dict frame)
    cdef object count(self, dict usage)

    cdef dict members(self, object value)
    cdef list elements(self, object value)
    cdef str string(self, object value)
    cdef object number(self, object value)
    cdef object dollars(self, object value)
    cdef dict counts(self, object value)
    cdef bint substantial(self, object value) except -1
    cdef str json_text(self, object value)
    cdef dict without(self, dict value, tuple keys)

    cdef identify(self, object id, object model)
    cdef Lane lane(self, object index)
    cdef admit(self)

    @cython.locals(call=Call)
    cdef Call open_call(self, Lane lane, object slot)
    cdef pour(self, Sink sink, str text)
    cdef say(self, object kind, Lane lane, object value)

    @cython.locals(new_id=str, new_name=str, text=str)
    cdef call(self, Lane lane, Call call, object id, object name, object arguments)
    cdef extra(self, Lane lane, str kind, object value)
    cdef extra_once(self, Lane lane, str kind, object value)
    cdef str mend(self, tuple channel, str text)
    cdef flush(self)

    @cython.locals(lane=Lane)
    cdef bint all_finished(self) except -1

    @cython.locals(lane=Lane, reasons=dict)
    cdef object done(self)
