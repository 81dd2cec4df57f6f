"""The pattern of a plain chat frame (see `dialect`).

Only values that the dialect's `ROLES` say cannot change the result may vary, so a frame that matches gives the same
events with other text.
"""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_GET_SIZE
from libc.string cimport memcmp

from sse_fast._patterns.pattern cimport (
    ANY_NUMBER, ANY_SCALAR, ANY_SPACES, FILLED_ARRAY, NOTHING, THE_FRAGMENT, Pattern, Span,
)
from sse_fast._patterns.scan cimport (
    DEEPEST, ESCAPES, cursor, filled_array_end, number_end, scalar_end, spaces_end, string_end,
)

from sse_fast._chat import roles

cdef int FIXED = roles.FIXED, IGNORED = roles.IGNORED, ONCE = roles.ONCE
cdef int USAGE = roles.USAGE, FRAGMENT = roles.FRAGMENT, EXTRA = roles.EXTRA
cdef int EXTRA_ARRAY = -1  # The role of whatever is in an `EXTRA`.


@cython.final
cdef class Rule:
    """A dialect's `ROLES`, in a form that can be walked beside the bytes. It never changes."""

    def __cinit__(self, spec):
        self.names = self.rules = ()
        if isinstance(spec, dict):
            named = [name for name in spec if name not in (roles.OTHERS, roles.ITSELF)]
            self.names = tuple([name.encode() for name in named])
            self.rules = tuple([Rule(spec[name]) for name in named])
            self.own = spec.get(roles.ITSELF, FIXED)
            self.inside = FIXED
            self.others = Rule(spec.get(roles.OTHERS, FIXED))
        else:
            self.own = spec
            if spec == ONCE or spec == FRAGMENT or spec == EXTRA:
                self.inside = FIXED
                self.others = Rule(FIXED)
            else:
                self.inside = spec

    @cython.boundscheck(False)
    @cython.wraparound(False)
    cdef Rule member(self, cursor name, Py_ssize_t size):
        cdef Py_ssize_t i
        for i in range(len(self.names)):
            if PyBytes_GET_SIZE(self.names[i]) == size and memcmp(PyBytes_AS_STRING(self.names[i]), name, size) == 0:
                return <Rule>self.rules[i]
        return self if self.others is None else self.others


cdef Rule IN_EXTRA = Rule(EXTRA_ARRAY)


@cython.final
@cython.no_gc
cdef class Shape(Pattern):
    cdef bint trace(self, bytes frame, Rule rule) except -1:
        """Finds the spans of a frame that the parser has accepted. False if they do not account for its events."""
        self.first_fragment = self.extra_start = -1
        if not self.begin(frame) or self.trace_value(self.base, rule, FIXED, 0) == NULL:
            return False
        self.list_holes()
        if (self.extra_start >= 0) != (self.extra is not None):
            return False
        return (self.first_fragment >= 0) == (self.fragment is not None or self.sink is not None)

    # `frame` ends in a NUL, which is no JSON token, so these can look at one byte without a check.

    cdef cursor trace_value(self, cursor at, Rule rule, int role, int depth) except? NULL:
        cdef cursor stop = self.stop
        cdef cursor end
        cdef int before = self.span_count
        if role == EXTRA and (at[0] == c"{" or at[0] == c"["):
            if not self.add_span(at, at, NOTHING, True):
                return NULL
            end = self.trace_value(at, IN_EXTRA, EXTRA_ARRAY, depth)
            if end != NULL and self.span_count == before + 1:  # It has no array to vary.
                self.span_count -= 1
            elif end == NULL or self.extra_start >= 0 or not self.add_span(end, end, NOTHING, True):
                return NULL
            else:
                self.extra_start, self.extra_end = before, self.span_count - 1
            return end
        if role == EXTRA_ARRAY and (end := filled_array_end(at, stop)) != NULL:
            return end if self.add_span(at, end, FILLED_ARRAY, True) else NULL
        if at[0] == c"{" or at[0] == c"[":
            return self.trace_members(at, rule, depth) if depth < DEEPEST else NULL
        end = scalar_end(at, stop)
        return end if end != NULL and self.trace_scalar(at, end, role) else NULL

    cdef cursor trace_members(self, cursor at, Rule rule, int depth) except? NULL:
        cdef cursor stop = self.stop
        cdef cursor end = at + 1
        cdef unsigned char closer = c"}" if at[0] == c"{" else c"]"
        cdef int has = 0
        cdef Rule member
        at = spaces_end(end, stop)
        while at[0] != closer:
            if closer == c"]":
                end = self.trace_value(at, rule, rule.inside, depth + 1)
            else:
                if at[0] != c'"' or (end := string_end(at + 1, stop, &has)) == NULL or has & ESCAPES:
                    return NULL  # An escaped name could be any member.
                member = rule.member(at + 1, end - at - 1)
                at = spaces_end(end + 1, stop)
                if at[0] != c":":
                    return NULL
                end = self.trace_value(spaces_end(at + 1, stop), member, member.own, depth + 1)
            if end == NULL:
                return NULL
            at = spaces_end(end, stop)
            if at[0] == c",":
                at = spaces_end(at + 1, stop)
        if depth == 0:
            self.add_span(end, at, ANY_SPACES, False)  # Anthropic pads here.
        return at + 1

    cdef bint trace_scalar(self, cursor at, cursor end, int role) noexcept:
        cdef bint is_text = at[0] == c'"' and end - at > 2
        cdef Span* first
        if role == FRAGMENT and is_text:
            # The dialect took its text from one of these. If they are all the same, it does not matter which.
            at += 1
            end -= 1
            if self.first_fragment < 0:
                self.first_fragment = self.span_count
            else:
                first = &self.spans[self.first_fragment]
                if first.end - first.start != end - at or memcmp(self.base + first.start, at, end - at) != 0:
                    return False
            return self.add_span(at, end, THE_FRAGMENT, True)
        if role == IGNORED or (role == ONCE and is_text):
            self.add_span(at, end, ANY_SCALAR, False)
        elif role == USAGE and number_end(at, end) == end:  # A null could make the usage absent.
            self.add_span(at, end, ANY_NUMBER, False)
        return True
