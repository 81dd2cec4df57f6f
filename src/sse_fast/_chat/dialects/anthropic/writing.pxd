cimport cython

from sse_fast._chat.events cimport Done, ExtraDelta, Fragment, ReasoningDelta, RefusalDelta, TextDelta
from sse_fast._chat.writing.calls cimport Call
from sse_fast._chat.writing.extras cimport is_signature, is_unit
from sse_fast._chat.writing.output cimport Template
from sse_fast._chat.writing.terms cimport ending_of, merged, new_id
from sse_fast._chat.writing.writer cimport Writer

cdef Template _START, _TEXT_START, _THINKING_START, _CALL_START, _BLOCK_START, _TEXT, _THINKING, _INPUT, _DELTA
cdef Template _STOP, _WITHDRAW, _ENDING, _MANAGED_ENDING, _END, _ERROR
cdef dict _STOP_REASONS, _ERROR_TYPES, _NO_USAGE

cpdef dict usage_of(object usage, bint native)
cpdef dict stop_of(object answer, bint native, bint has_calls, bint spoiled, str refusal)


cdef class AnthropicWriter(Writer):
    cdef Py_ssize_t index, size, thought
    cdef object block, channel, queue
    cdef Call call
    cdef list refusal
    cdef dict closing
    cdef bint signed, erased, halted, dropped

    cdef int start(self, object facts) except -1
    cdef int say(self, Fragment fragment) except -1
    cdef int write_fragment(self, Fragment fragment) except -1
    cdef bint must_wait(self) except -1
    cdef int enqueue(self, object waiting) except -1

    @cython.locals(call=Call)
    cdef advance(self)

    cdef bint begin_block(self, str kind) except -1
    cdef bint continue_block(self, str kind) except -1

    @cython.locals(call=Call)
    cdef int end_block(self, bint withdrawn=*) except -1

    cdef offer_call(self, Call call)
    cdef open_call(self, Call call)
    cdef int write_arguments(self, Call call, str text) except -1
    cdef write_extra(self, ExtraDelta extra)
    cdef int write_content(self, ExtraDelta extra) except -1
    cdef write_block(self, dict block)
    cdef int correct_text(self, dict correction) except -1
    cdef int withdraw(self, dict marker) except -1

    @cython.locals(call=Call)
    cdef int finish(self, Done done) except -1

    cdef int write_error(self, str message, object status, str code, bint retryable) except -1
