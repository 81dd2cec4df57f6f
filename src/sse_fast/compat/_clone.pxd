cimport cython

from sse_fast._json.frame cimport Frame
from sse_fast._json.index cimport Node
from sse_fast._json.pattern cimport Patterns
from sse_fast._json.scan cimport cursor
from sse_fast.compat._catalog cimport Catalog
from sse_fast.compat._decoders cimport SDKEvent
from sse_fast.compat._plans cimport Plan
from sse_fast.compat._shapes cimport Shape


@cython.final
cdef class Cloner:
    cdef object cast_to
    cdef Catalog catalog  # None while nothing can be cloned.
    cdef Frame frame
    cdef Patterns patterns
    cdef dict passed  # For each outline, the name under which it last came through the SDK's loop.
    cdef SDKEvent offered
    cdef readonly SDKEvent missed  # An event that has been read, and that the SDK has yet to see.
    # The event that was looked up last, its plan and its chunk, until the SDK's loop has dealt with it.
    cdef SDKEvent looked_up
    cdef Plan plan
    cdef object chunk
    cdef bint is_unchanged  # The loop has handed that event's JSON to the builder as it was.
    cdef object last, last_but_one  # The chunks that were made last.

    cpdef clone(self, SDKEvent event)
    cdef object repeat(self, str name, cursor start, Py_ssize_t size, bint* has_matched)
    cdef object make(self, Plan plan, list values)
    cdef bytes read_shape(self, SDKEvent event, Node* nodes, Shape* shape)
    cdef bint look_up(self, SDKEvent event, bint wants_pattern) except -1
    cdef int learn_pattern(self, str name, Shape* shape, list values) except -1
    cdef object build(self, object client, object data, object cast_to, object response)
    cdef Plan learn_plan(self, SDKEvent event)
