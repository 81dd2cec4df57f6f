"""The events of a chat stream, the same for every provider."""

cimport cython

from sse_fast._json cimport parse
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
                self.parsed = parse(self.unparsed, None)
                self.unparsed = None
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
        unset(self.prompt_tokens)
        self.prompt_tokens = prompt_tokens
        self.completion_tokens = completion_tokens
        self.total_tokens = total_tokens
        self.cache_read_tokens = cache_read_tokens
        self.cache_creation_tokens = cache_creation_tokens
        self.reasoning_tokens = reasoning_tokens
        self.cost_usd = cost_usd
        self.raw = raw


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
        self.reasons = dict(finish_reasons) if finish_reasons else {0: finish_reason}
        self.dialect = dialect
        self.reasoning_field = reasoning_field

    @property
    def finish_reasons(self):
        """Every choice's finish reason, by its index."""
        return dict(self.reasons)


cdef object with_text(object model, str text):
    """An event like `model`, which is a fragment or a bare `ToolCallDelta`, with other text."""
    cdef Fragment fragment
    cdef ToolCallDelta call
    if type(model) is TextDelta:
        fragment = TextDelta.__new__(TextDelta)
    elif type(model) is ReasoningDelta:
        fragment = ReasoningDelta.__new__(ReasoningDelta)
    elif type(model) is RefusalDelta:
        fragment = RefusalDelta.__new__(RefusalDelta)
    else:
        call = ToolCallDelta.__new__(ToolCallDelta)
        call.index = (<ToolCallDelta?>model).index
        call.choice = (<ToolCallDelta>model).choice
        call.arguments = text
        return call
    fragment.choice = (<Fragment>model).choice
    fragment.text = text
    return fragment


cdef ExtraDelta with_json(ExtraDelta model, bytes raw, object loads):
    """An event like `model` whose value is `raw`. The default parser cannot fail on it, and so can wait."""
    cdef ExtraDelta extra = ExtraDelta.__new__(ExtraDelta)
    extra.kind = model.kind
    extra.choice = model.choice
    if loads is None:
        extra.unparsed = raw
    else:
        extra.parsed = parse(raw, loads)
    return extra
