"""The events of a chat stream, the same for every provider."""

cimport cython

from sse_fast._json.parser cimport parse, resolve
from sse_fast._record cimport equal, show, values

from enum import StrEnum


class StopReason(StrEnum):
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


@cython.final
@cython.no_gc
cdef class TextDelta(Fragment):
    """A piece of the answer."""


@cython.final
@cython.no_gc
cdef class ReasoningDelta(Fragment):
    """A piece of the model's reasoning, or of its summary."""


@cython.final
@cython.no_gc
cdef class RefusalDelta(Fragment):
    """A piece of a refusal."""


@cython.final
@cython.no_gc
cdef class ToolCallDelta(Record):
    """A piece of a tool call. `index` counts a choice's calls from 0; `id` and `name` come once."""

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
    """Anything else that the model produced, as parsed JSON."""

    __match_args__ = ("kind", "value", "choice")

    def __init__(self, str kind not None, value, Py_ssize_t choice=0):
        unset(self.kind)
        self.kind = kind
        self.parsed = value
        self.choice = choice

    @property
    def value(self):
        with cython.critical_section(self):
            if self.unparsed is not None:
                value = parse(self.unparsed, None)
                if self.reshape is not None:
                    value = self.reshape(value)
                if self.unparsed is not None:  # Another thread may have been quicker.
                    self.parsed, self.unparsed = value, None
            return self.parsed


@cython.final
cdef class Usage(Record):
    """Token counts. `prompt_tokens` includes the cached ones; `raw` is the provider's object, or None."""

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
        return self.field(0)

    @property
    def completion_tokens(self):
        return self.field(1)

    @property
    def total_tokens(self):
        return self.field(2)

    @property
    def cache_read_tokens(self):
        return self.field(3)

    @property
    def cache_creation_tokens(self):
        return self.field(4)

    @property
    def reasoning_tokens(self):
        return self.field(5)

    @property
    def cost_usd(self):
        return self.field(6)

    @property
    def raw(self):
        return self.field(7)


@cython.final
cdef class Done(Record):
    """The last event of a healthy stream. `finish_reason` is the first choice's."""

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
    """Bytes are JSON that the default parser cannot fail on, and so can wait until the value is read."""
    cdef ExtraDelta event = ExtraDelta.__new__(ExtraDelta)
    event.kind, event.choice = kind, choice
    if type(deferred) is bytes:
        event.unparsed, event.reshape = deferred, reshape
    else:
        event.parsed = deferred if reshape is None else reshape(deferred)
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
