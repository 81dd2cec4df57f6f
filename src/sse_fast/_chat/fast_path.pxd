cimport cython

from sse_fast._chat.channels cimport Channel
from sse_fast._chat.reader cimport ChatReader
from sse_fast._json.frame cimport Frame
from sse_fast._json.pattern cimport Found, Pattern, Patterns
from sse_fast._json.scan cimport cursor


@cython.final
@cython.no_gc
cdef class ChatPattern(Pattern):
    # Where the frame's fragment and its extra went, and what kind of usage report it had.
    cdef Channel channel
    cdef str extra_kind
    cdef Py_ssize_t extra_choice
    cdef bint usage_has_prompt


@cython.final
cdef class FastReader(ChatReader):
    cdef Frame view
    cdef Patterns patterns  # None until there is something to learn.
    cdef bint has_patterns
    cdef bint was_silent  # The last frame was repeatable, and gave nothing.

    cdef bint read_bytes(self, cursor start, Py_ssize_t size, bint bare) except -1
    cdef int read_and_learn(self, bint bare) except -1
    cdef int learn(self) except -1
    cdef int repeat(self, ChatPattern pattern, Found* found) except -1
