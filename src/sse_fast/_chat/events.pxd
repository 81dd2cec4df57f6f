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
    cdef bytes unparsed  # Valid JSON, until `value` is first read.
    cdef readonly Py_ssize_t choice


@cython.final
cdef class Usage(Record):
    cdef readonly object prompt_tokens
    cdef readonly object completion_tokens
    cdef readonly object total_tokens
    cdef readonly object cache_read_tokens
    cdef readonly object cache_creation_tokens
    cdef readonly object reasoning_tokens
    cdef readonly object cost_usd
    cdef readonly object raw


@cython.final
cdef class Done(Record):
    cdef readonly object finish_reason
    cdef readonly Usage usage
    cdef readonly str id
    cdef readonly str model
    cdef readonly str raw_finish_reason
    cdef dict reasons
    cdef readonly str dialect
    cdef readonly str reasoning_field


cdef object with_text(object model, str text)
cdef ExtraDelta with_json(ExtraDelta model, bytes raw, object loads)
