"""The events of a chat stream, the same for every provider."""

cimport cython
from cpython.object cimport PyObject, PyTypeObject
from cpython.type cimport PyType_Modified

from sse_fast._json.parser cimport parse, resolve
from sse_fast._record cimport equal, show, values

from enum import StrEnum


cdef extern from "structmember.h":
    ctypedef struct PyMemberDef:
        const char* name
        int type
        Py_ssize_t offset
        int flags
        const char* doc

    enum: T_OBJECT_EX, READONLY
    object PyDescr_NewMember(PyTypeObject* owner, PyMemberDef* member)


class StopReason(StrEnum):
    """Why the model stopped, in the same words for every provider. Each member equals its name as a string."""

    stop = "stop"
    length = "length"
    tool_calls = "tool_calls"
    content_filter = "content_filter"


cdef inline int unset(object field) except -1:
    if field is not None:
        raise AttributeError("events are immutable")
    return 0


@cython.no_gc
cdef class Record:
    def __eq__(self, other):
        return equal(self, other)

    def __hash__(self):
        return hash(tuple([value for value in values(self) if type(value) is not dict and type(value) is not list]))

    def __reduce__(self):
        return type(self), values(self)

    def __repr__(self):
        return show(self)


@cython.no_gc
@cython.freelist(8)
cdef class Fragment:
    __match_args__ = ("text", "choice")

    def __init__(self, str text not None, Py_ssize_t choice=0):
        unset(self.text)
        self.text = text
        self.choice = choice

    def __eq__(self, other):
        return equal(self, other)

    def __hash__(self):
        return hash(values(self))

    def __reduce__(self):
        return type(self), values(self)

    def __repr__(self):
        return show(self)


# The interpreter reads a slot in place, which is quicker than calling the getter that `readonly` would give.
cdef PyMemberDef text_slot = PyMemberDef(
    b"text", T_OBJECT_EX, sizeof(PyObject), READONLY, b"The new text. A decoder never gives an empty one."
)
(<dict>(<PyTypeObject*>Fragment).tp_dict)["text"] = PyDescr_NewMember(<PyTypeObject*>Fragment, &text_slot)
PyType_Modified(Fragment)


@cython.final
@cython.no_gc
cdef class TextDelta(Fragment):
    """TextDelta(text, choice=0)\n--\n
    A piece of the answer.
    """


@cython.final
@cython.no_gc
cdef class ReasoningDelta(Fragment):
    """ReasoningDelta(text, choice=0)\n--\n
    A piece of the model's reasoning, or of its summary.
    """


@cython.final
@cython.no_gc
cdef class RefusalDelta(Fragment):
    """RefusalDelta(text, choice=0)\n--\n
    A piece of a refusal.
    """


@cython.final
@cython.no_gc
cdef class ToolCallDelta(Record):
    """ToolCallDelta(index, id=None, name=None, arguments='', choice=0)\n--\n
    A piece of a tool call. The pieces of one call have the same `index`.
    """

    __match_args__ = ("index", "id", "name", "arguments", "choice")

    def __init__(self, Py_ssize_t index, str id=None, str name=None, str arguments not None="", Py_ssize_t choice=0):
        unset(self.arguments)
        self.index = index
        self.id = id
        self.name = name
        self.arguments = arguments
        self.choice = choice


@cython.final
cdef class ExtraDelta(Record):
    """ExtraDelta(kind, value, choice=0)\n--\n
    Anything else that the model produced, such as a citation or a signature.
    """

    __match_args__ = ("kind", "value", "choice")

    def __init__(self, str kind not None, value, Py_ssize_t choice=0):
        unset(self.kind)
        self.kind = kind
        self.parsed = value
        self.choice = choice

    @property
    def value(self):
        """The content, as parsed JSON."""
        with cython.critical_section(self):
            unparsed, reshape = self.unparsed, self.reshape
            if unparsed is not None or reshape is not None:
                value = self.parsed if unparsed is None else parse(unparsed, None)
                if reshape is not None:
                    value = reshape(value)
                if self.unparsed is unparsed and self.reshape is reshape:  # Another thread may have been quicker.
                    self.parsed, self.unparsed, self.reshape = value, None, None
            return self.parsed


@cython.final
cdef class Usage(Record):
    """Usage(prompt_tokens=0, completion_tokens=0, total_tokens=0, cache_read_tokens=0, cache_creation_tokens=0,
        reasoning_tokens=0, cost_usd=0.0, raw=None)\n--\n
    Token counts. A count that the provider did not send is 0.
    """

    __match_args__ = (
        "prompt_tokens", "completion_tokens", "total_tokens", "cache_read_tokens", "cache_creation_tokens",
        "reasoning_tokens", "cost_usd", "raw",
    )

    def __init__(
        self, prompt_tokens=0, completion_tokens=0, total_tokens=0, cache_read_tokens=0, cache_creation_tokens=0,
        reasoning_tokens=0, cost_usd=0.0, raw=None,
    ):
        unset(self.counts or self.reports)
        self.counts = (
            prompt_tokens, completion_tokens, total_tokens, cache_read_tokens, cache_creation_tokens, reasoning_tokens,
            cost_usd, raw,
        )

    cdef object field(self, int position):
        with cython.critical_section(self):
            counts = self.counts
        if counts is None:
            counts = (<Usage?>self.dialect.tally([resolve(report) for report in self.reports])).counts
            with cython.critical_section(self):
                self.counts = counts
        return counts[position]

    @property
    def prompt_tokens(self):
        """All the tokens that the model read, cached ones included."""
        return self.field(0)

    @property
    def completion_tokens(self):
        """All the tokens that the model wrote, reasoning included."""
        return self.field(1)

    @property
    def total_tokens(self):
        """The tokens read and written."""
        return self.field(2)

    @property
    def cache_read_tokens(self):
        """The prompt tokens that came from the provider's cache."""
        return self.field(3)

    @property
    def cache_creation_tokens(self):
        """The prompt tokens that were written to the provider's cache."""
        return self.field(4)

    @property
    def reasoning_tokens(self):
        """The completion tokens that were spent on reasoning."""
        return self.field(5)

    @property
    def cost_usd(self):
        """The cost in US dollars, if the provider reports one."""
        return self.field(6)

    @property
    def raw(self):
        """The provider's own usage object, or None if it sent none."""
        return self.field(7)


@cython.final
cdef class Done(Record):
    """Done(finish_reason=None, usage=None, id=None, model=None, raw_finish_reason=None, finish_reasons=None,
        dialect=None, reasoning_field=None)\n--\n
    The last event of a healthy stream. A stream that fails has none.
    """

    __match_args__ = (
        "finish_reason", "usage", "id", "model", "raw_finish_reason", "finish_reasons", "dialect", "reasoning_field",
    )

    def __init__(
        self, finish_reason=None, Usage usage=None, str id=None, str model=None, str raw_finish_reason=None,
        finish_reasons=None, str dialect=None, str reasoning_field=None,
    ):
        unset(self.usage)
        self.finish_reason = finish_reason
        self.usage = Usage() if usage is None else usage
        self.id = id
        self.model = model
        self.raw_finish_reason = raw_finish_reason
        self.reasons = dict(finish_reasons) if finish_reasons else None
        self.dialect = dialect
        self.reasoning_field = reasoning_field

    @property
    def finish_reasons(self):
        """Every choice's finish reason, by its index."""
        return {0: self.finish_reason} if self.reasons is None else dict(self.reasons)


# The decoder makes its events with these, which cost less than the constructors.

cpdef Fragment fragment_event(object kind, str text, Py_ssize_t choice):
    cdef Fragment event
    if kind is TextDelta:
        event = TextDelta.__new__(TextDelta)
    elif kind is ReasoningDelta:
        event = ReasoningDelta.__new__(ReasoningDelta)
    else:
        event = RefusalDelta.__new__(RefusalDelta)
    event.text, event.choice = text, choice
    return event


cpdef ToolCallDelta call_event(Py_ssize_t index, str id, str name, str arguments, Py_ssize_t choice):
    cdef ToolCallDelta event = ToolCallDelta.__new__(ToolCallDelta)
    event.index, event.id, event.name, event.arguments, event.choice = index, id, name, arguments, choice
    return event


cpdef ExtraDelta extra_event(str kind, object deferred, Py_ssize_t choice, object reshape):
    """Bytes are JSON that the default parser cannot fail on, and so can wait until the value is read.

    So does `reshape`, which must leave its argument as it is.
    """
    cdef ExtraDelta event = ExtraDelta.__new__(ExtraDelta)
    event.kind, event.choice, event.reshape = kind, choice, reshape
    if type(deferred) is bytes:
        event.unparsed = deferred
    else:
        event.parsed = deferred
    return event


cpdef Usage usage_from(object dialect, tuple reports):
    cdef Usage usage = Usage.__new__(Usage)
    usage.dialect, usage.reports = dialect, reports
    return usage


cpdef Done done_event(object reason, Usage usage, str id, str model, str raw, dict reasons, str dialect, str field):
    cdef Done event = Done.__new__(Done)
    event.finish_reason, event.usage, event.id, event.model = reason, usage, id, model
    event.raw_finish_reason, event.reasons, event.dialect, event.reasoning_field = raw, reasons, dialect, field
    return event
