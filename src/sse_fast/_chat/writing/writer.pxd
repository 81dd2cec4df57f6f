cimport cython

from sse_fast._chat.events cimport Done, ExtraDelta, Fragment, ReasoningDelta, RefusalDelta, TextDelta, ToolCallDelta
from sse_fast._chat.writing.calls cimport Call
from sse_fast._chat.writing.extras cimport Citations, origin_of
from sse_fast._chat.writing.output cimport Output
from sse_fast._chat.writing.terms cimport unique_id

cdef Py_ssize_t _OVERHEAD, _LONGEST_LABEL

cdef object _label(object text)


cdef class Writer:
    cdef Output out
    cdef str dialect, call_prefix
    cdef bint every_choice
    cdef object source, id, model
    cdef str origin
    cdef bint include_usage, started, native
    cdef Py_ssize_t limit, held, said
    cdef dict calls
    cdef dict call_ids
    cdef Call latest
    cdef Citations citations

    cdef configure(self, object source, object id, object model, Py_ssize_t limit, bint include_usage)

    @cython.locals(fragment=Fragment, delta=ToolCallDelta, extra=ExtraDelta)
    cdef bint write(self, object event) except -1

    cdef begin(self, object facts)
    cdef learn_origin(self, object dialect)
    cdef bint may_be(self, str dialect) except -1
    cdef int hold(self, Py_ssize_t size) except -1
    cdef bint owns(self, ExtraDelta extra) except -1

    @cython.locals(call=Call)
    cdef take_call(self, ToolCallDelta delta)

    cdef int take_arguments(self, Call call, str text) except -1
    cdef bint has_arguments(self, Call call) except -1
    cdef int release(self, Call call) except -1
    cdef str id_of(self, Call call)
    cdef set ids_in(self, Py_ssize_t choice)
    cdef Call call_named(self, ExtraDelta extra, str member)

    @cython.locals(call=Call)
    cdef leave_call(self)

    cdef settle(self, Call call)

    @cython.locals(call=Call)
    cdef take_extra(self, ExtraDelta extra)

    @cython.locals(call=Call)
    cdef take_correction(self, ExtraDelta extra)

    cdef cite(self, ExtraDelta extra)

    cdef take_done(self, Done done)

    @cython.locals(call=Call)
    cdef settle_calls(self)

    cdef start(self, object facts)
    cdef int say(self, Fragment fragment) except -1
    cdef offer_call(self, Call call)
    cdef int write_arguments(self, Call call, str text) except -1
    cdef write_extra(self, ExtraDelta extra)
    cdef withdraw(self, dict marker)
    cdef correct_text(self, dict correction)
    cdef correct_name(self, Call call, str name)
    cdef correct_arguments(self, Call call)
    cdef finish(self, Done done)
    cdef write_error(self, str message, object status, str code, bint retryable)
