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

    cdef int configure(self, object source, object id, object model, Py_ssize_t limit, bint include_usage) except -1

    @cython.locals(fragment=Fragment, delta=ToolCallDelta, extra=ExtraDelta)
    cdef bint write(self, object event) except -1

    cdef int begin(self, object facts) except -1
    cdef int learn_origin(self, object dialect) except -1
    cdef bint may_be(self, str dialect) except -1
    cdef int hold(self, Py_ssize_t size) except -1
    cdef bint owns(self, ExtraDelta extra) except -1

    @cython.locals(call=Call)
    cdef int take_call(self, ToolCallDelta delta) except -1

    cdef int take_arguments(self, Call call, str text) except -1
    cdef bint has_arguments(self, Call call) except -1
    cdef int release(self, Call call) except -1
    cdef str id_of(self, Call call)
    cdef set ids_in(self, Py_ssize_t choice)
    cdef Call call_named(self, ExtraDelta extra, str member)

    @cython.locals(call=Call)
    cdef int leave_call(self) except -1

    cdef int settle(self, Call call) except -1

    @cython.locals(call=Call)
    cdef int take_extra(self, ExtraDelta extra) except -1

    @cython.locals(call=Call)
    cdef take_correction(self, ExtraDelta extra)

    cdef int cite(self, ExtraDelta extra) except -1

    cdef int take_done(self, Done done) except -1

    @cython.locals(call=Call)
    cdef int settle_calls(self) except -1

    cdef int start(self, object facts) except -1
    cdef int say(self, Fragment fragment) except -1
    cdef offer_call(self, Call call)
    cdef int write_arguments(self, Call call, str text) except -1
    cdef write_extra(self, ExtraDelta extra)
    cdef int withdraw(self, dict marker) except -1
    cdef int correct_text(self, dict correction) except -1
    cdef int correct_name(self, Call call, str name) except -1
    cdef int correct_arguments(self, Call call) except -1
    cdef int finish(self, Done done) except -1
    cdef int write_error(self, str message, object status, str code, bint retryable) except -1
