cimport cython

from sse_fast._chat.events cimport Done, ExtraDelta, Fragment, RefusalDelta, TextDelta
from sse_fast._chat.writing.calls cimport Call
from sse_fast._chat.writing.output cimport Json, Template
from sse_fast._chat.writing.terms cimport ending_of, has_counts, merged, new_id
from sse_fast._chat.writing.writer cimport Writer

cdef Template _ROLE, _TEXT, _REASONING, _REFUSAL, _ARGUMENTS, _DELTA, _LOGPROBS, _FINISH, _USAGE, _ERROR
cdef dict _FRAME_EXTRAS
cdef bytes _END

cpdef dict usage_of(object usage, bint native)


@cython.final
cdef class ChoiceState:
    cdef Py_ssize_t index, seals
    cdef list calls, unnamed, worded
    cdef dict detail
    cdef bint reasoned


cdef class OpenAIWriter(Writer):
    cdef Json quoted_id, quoted_model, created
    cdef dict choices
    cdef ChoiceState current
    cdef object reasoning_field
    cdef Call waiting

    cdef int start(self, object facts) except -1
    cdef int chunk(self, Template template, object a=*, object b=*, object c=*) except -1
    cdef ChoiceState choice(self, Py_ssize_t index)

    @cython.locals(choice=ChoiceState)
    cdef int say(self, Fragment fragment) except -1

    cdef int write_reasoning(self, ChoiceState choice, str text) except -1
    cdef offer_call(self, Call call)

    @cython.locals(call=Call, choice=ChoiceState)
    cdef open_waiting(self)

    @cython.locals(call=Call)
    cdef int name_calls(self, ChoiceState choice, object response_id) except -1

    @cython.locals(choice=ChoiceState)
    cdef open_call(self, Call call)

    cdef int write_call(self, Call call, dict members) except -1
    cdef int write_arguments(self, Call call, str text) except -1
    cdef int correct_name(self, Call call, str name) except -1

    @cython.locals(choice=ChoiceState, call=Call)
    cdef write_extra(self, ExtraDelta extra)

    cdef int write_own_extra(self, ChoiceState choice, str kind, object value) except -1

    @cython.locals(choice=ChoiceState)
    cdef int finish(self, Done done) except -1

    @cython.locals(call=Call)
    cdef str ending(self, ChoiceState choice, object reason)

    cdef int write_error(self, str message, object status, str code, bint retryable) except -1
