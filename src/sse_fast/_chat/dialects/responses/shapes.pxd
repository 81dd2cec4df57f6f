cimport cython

from sse_fast._chat.writing.terms cimport ending_of, has_counts, merged

cdef dict _INCOMPLETE_REASONS

cpdef dict part_of(str kind, object text)
cpdef dict item_of(str kind, object id, list parts, str status)
cpdef dict call_item(object id, object call_id, object name, object arguments, str status)
cpdef dict usage_of(object usage, bint native)


@cython.locals(reason=str)
cpdef tuple outcome_of(object answer, bint native, bint spoiled)
