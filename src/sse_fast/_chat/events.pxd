cimport cython


@cython.no_gc
cdef class Record:
    pass


@cython.no_gc
cdef class Fragment:
    cdef str text  # `text_slot` gives it to Python, and needs it to be the first thing in the object.
    cdef readonly Py_ssize_t choice
    """Which of the alternative answers this belongs to: 0, unless you asked for several."""


@cython.final
@cython.no_gc
cdef class TextDelta(Fragment):
    pass


@cython.final
@cython.no_gc
cdef class ReasoningDelta(Fragment):
    pass


@cython.final
@cython.no_gc
cdef class RefusalDelta(Fragment):
    pass


@cython.final
@cython.no_gc
cdef class ToolCallDelta(Record):
    cdef readonly Py_ssize_t index
    """Which call this is, counted from 0 within its choice."""
    cdef readonly str id
    """The call's id. It comes once, and is None in the other pieces."""
    cdef readonly str name
    """The tool's name. It comes once, and is None in the other pieces."""
    cdef readonly str arguments
    """The next piece of the arguments' text."""
    cdef readonly Py_ssize_t choice
    """Which of the alternative answers this belongs to: 0, unless you asked for several."""


@cython.final
cdef class ExtraDelta(Record):
    cdef readonly str kind
    """What sort of thing `value` is. docs/dialects.md lists the kinds."""
    cdef object parsed
    cdef bytes unparsed  # Valid JSON, until `value` is first read,
    cdef object reshape  # and what is then applied to it, or None.
    cdef readonly Py_ssize_t choice
    """Which of the alternative answers this belongs to: 0, unless you asked for several."""


@cython.final
cdef class Usage(Record):
    cdef tuple counts  # The fields, in order. Until one is first read they may be missing,
    cdef object dialect  # and then this class makes them
    cdef tuple reports  # from these.

    cdef object field(self, int position)


@cython.final
cdef class Done(Record):
    cdef readonly object finish_reason
    """Why the first choice ended: a `StopReason`, a string if it is none of those, or None if none was sent."""
    cdef readonly Usage usage
    """The token counts of the whole response."""
    cdef readonly str id
    """The response's id, or None if none was sent."""
    cdef readonly str model
    """The model's name, or None if none was sent."""
    cdef readonly str raw_finish_reason
    """The finish reason in the provider's own words."""
    cdef dict reasons  # None where the only choice is number 0.
    cdef readonly str dialect
    """The provider's format."""
    cdef readonly str reasoning_field
    """The JSON member that reasoning came in, so that it can be sent back in the same one."""


cpdef Fragment fragment_event(object kind, str text, Py_ssize_t choice)
cpdef ToolCallDelta call_event(Py_ssize_t index, str id, str name, str arguments, Py_ssize_t choice)
cpdef ExtraDelta extra_event(str kind, object deferred, Py_ssize_t choice, object reshape)
cpdef Usage usage_from(object dialect, tuple reports)
cpdef Done done_event(object reason, Usage usage, str id, str model, str raw, dict reasons, str dialect, str field)
