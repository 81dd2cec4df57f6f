cimport cython


@cython.no_gc
cdef class Record:
    pass


@cython.no_gc
cdef class Fragment:
    cdef readonly str text
    cdef readonly Py_ssize_t choice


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
    cdef readonly str id
    cdef readonly str name
    cdef readonly str arguments
    cdef readonly Py_ssize_t choice


@cython.final
cdef class ExtraDelta(Record):
    cdef readonly str kind
    cdef object parsed
    cdef bytes unparsed  # Valid JSON, until `value` is first read,
    cdef object reshape  # and what is then applied to it, or None.
    cdef readonly Py_ssize_t choice


@cython.final
cdef class Usage(Record):
    cdef tuple counts  # The fields, in order. Until one is first read they may be missing,
    cdef object dialect  # and then this class makes them
    cdef tuple reports  # from these.

    cdef object field(self, int position)


@cython.final
cdef class Done(Record):
    cdef readonly object finish_reason
    cdef readonly Usage usage
    cdef readonly str id
    cdef readonly str model
    cdef readonly str raw_finish_reason
    cdef dict reasons  # None where the only choice is number 0.
    cdef readonly str dialect
    cdef readonly str reasoning_field


cpdef Fragment fragment_event(object kind, str text, Py_ssize_t choice)
cpdef ToolCallDelta call_event(Py_ssize_t index, str id, str name, str arguments, Py_ssize_t choice)
cpdef ExtraDelta extra_event(str kind, object deferred, Py_ssize_t choice, object reshape)
cpdef Usage usage_from(object dialect, tuple reports)
cpdef Done done_event(object reason, Usage usage, str id, str model, str raw, dict reasons, str dialect, str field)
