cimport cython

from sse_fast._chat.calls cimport Call
from sse_fast._chat.channels cimport Channel, Outlet, TextChannel, new_text_channel
from sse_fast._chat.events cimport call_event, extra_event
from sse_fast._json.parser cimport resolve
from sse_fast._chat.outbox cimport Outbox
from sse_fast._json.frame cimport Frame
from sse_fast._surrogates cimport has_surrogate

cdef Py_ssize_t MAX_CHOICES, MAX_CALLS, _MOST_REMEMBERED, _REMEMBERED_SIZE
cdef bint _IS_SOURCE
cdef object _STOP, _TOOL_CALLS


@cython.final
cdef class ChoiceState:
    cdef Py_ssize_t index
    cdef TextChannel text
    cdef TextChannel reasoning
    cdef TextChannel refusal
    cdef list calls
    cdef dict by_slot
    cdef dict by_id
    cdef bint streamed
    cdef str raw_reason
    cdef object reason
    cdef bint is_cut
    cdef bint is_void

    @cython.locals(call=Call)
    cdef object finish_reason(self)


@cython.final
cdef class StreamState(Outlet):
    cdef bint lenient
    cdef str id
    cdef str model
    cdef str reasoning_field
    cdef ChoiceState first
    cdef dict by_index
    cdef Py_ssize_t admitted
    cdef Py_ssize_t outputs
    cdef object usage
    cdef object earlier_usage
    cdef bint usage_has_prompt
    cdef dict remembered
    cdef Py_ssize_t remembered_size
    cdef bint has_finish_reason
    cdef bint ended
    cdef object failure
    cdef bint is_bare
    cdef bint repeatable
    cdef int fragment_node
    cdef int extra_node
    cdef int usage_node
    cdef Channel fragment_channel
    cdef str extra_kind
    cdef Py_ssize_t extra_choice

    cdef void begin_frame(self, bint is_bare) noexcept
    cdef int identify(self, Frame frame, int node, const char* id_name, const char* model_name) except -1
    cdef int refuse_restart(self) except -1

    @cython.locals(choice=ChoiceState)
    cdef ChoiceState choice(self, Py_ssize_t index)
    cdef list choices(self)
    cdef ChoiceState choice_at(self, Frame frame, int node)
    cdef object key_at(self, Frame frame, int node)
    cdef int admit(self, object key) except -1
    cdef int report_usage(self, Frame frame, int node, bint has_prompt) except -1
    cdef int store_usage(self, object report, bint has_prompt) except -1

    cdef TextChannel text_of(self, ChoiceState choice)
    cdef TextChannel reasoning_of(self, ChoiceState choice)
    cdef TextChannel refusal_of(self, ChoiceState choice)
    cdef int say(self, Channel channel, Frame frame, int node) except -1
    cdef int say_text(self, Channel channel, str text) except -1

    @cython.locals(call=Call)
    cdef Call open_call(self, ChoiceState choice, object slot)

    @cython.locals(call=Call)
    cdef Call last_call_of(self, ChoiceState choice)
    cdef int describe_call(self, Call call, str id, str name, str arguments) except -1
    cdef int annotate_call(self, Call call, Frame frame, dict members) except -1

    cdef bint is_substantial(self, Frame frame, int node) except -1
    cdef int extra(self, str kind, object deferred, Py_ssize_t choice) except -1
    cdef int reshaped_extra(self, str kind, object deferred, Py_ssize_t choice, object reshape) except -1
    cdef int pass_extra(self, str kind, Frame frame, int node, Py_ssize_t choice) except -1
    cdef int extra_once(self, str kind, Frame frame, int node, Py_ssize_t choice) except -1

    @cython.locals(last=bytes)
    cdef bint is_news(self, str kind, bytes source, Py_ssize_t choice) except -1

    @cython.locals(choice=ChoiceState)
    cdef bint all_finished(self) except -1

    @cython.locals(channel=Channel)
    cdef int close(self, bint is_interrupted) except -1

    @cython.locals(choice=ChoiceState)
    cdef judge(self, bint is_interrupted)

    @cython.locals(call=Call, is_void=bint, is_normal=bint, was_cut=bint, last_started=Py_ssize_t)
    cdef int judge_calls(self, ChoiceState choice, bint is_cut) except -1


@cython.locals(choice=ChoiceState)
cdef ChoiceState new_choice(Py_ssize_t index)


@cython.locals(stream=StreamState)
cpdef StreamState new_stream(Outbox events, Py_ssize_t limit, bint lenient)
