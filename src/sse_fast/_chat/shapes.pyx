"""A frame that was a plain fragment, remembered as fixed bytes with holes.

A later frame matches when it has the same bytes, with one valid JSON scalar in each hole. It then parses to the
same structure, and differs only in values that the dialect's `ROLES` say cannot change the result, so it gives the
same event with other text. Only the fragment starts as a hole. Another value becomes one when it is first seen to
vary, so that most frames take two or three `memcmp` calls.
"""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_GET_SIZE
from libc.string cimport memcmp, memmove

from sse_fast._chat.scan cimport cursor, number_end, scalar_end, string_end, string_value
from sse_fast._framing.lines cimport Buffer

from sse_fast._chat import roles

cdef int FIXED = roles.FIXED, IGNORED = roles.IGNORED, ONCE = roles.ONCE
cdef int USAGE = roles.USAGE, FRAGMENT = roles.FRAGMENT

cdef enum:
    MAX_DEPTH = 16
    # What a span accepts:
    ANY_SCALAR
    ANY_NUMBER
    ANY_SPACES
    THE_FRAGMENT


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
            if spec == ONCE or spec == FRAGMENT:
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


cdef inline cursor spaces_end(cursor at, cursor stop) noexcept:
    while at < stop and (at[0] == c" " or at[0] == c"\t"):
        at += 1
    return at


@cython.final
cdef class Shape:
    cdef bint trace(self, bytes frame, Rule rule) except -1:
        """Finds the spans of a frame that the parser has accepted. False if it cannot be a shape."""
        self.frame = frame
        self.base = <cursor>PyBytes_AS_STRING(frame)
        self.size = len(frame)
        self.first_fragment = -1
        return self.trace_value(self.base, rule, FIXED, 0) != NULL and self.first_fragment >= 0

    cdef cursor trace_value(self, cursor at, Rule rule, int role, int depth) except? NULL:
        # `frame` ends in a NUL, which is no JSON token, so one byte can be looked at without a check.
        cdef cursor stop = self.base + self.size
        cdef cursor end
        cdef unsigned char closer
        cdef bint escaped
        cdef Rule member
        if at[0] != c"{" and at[0] != c"[":
            end = scalar_end(at, stop)
            return end if end != NULL and self.trace_scalar(at, end, role) else NULL
        if depth == MAX_DEPTH:
            return NULL
        closer = c"}" if at[0] == c"{" else c"]"
        end = at + 1
        at = spaces_end(end, stop)
        while at[0] != closer:
            if closer == c"]":
                end = self.trace_value(at, rule, rule.inside, depth + 1)
            else:
                end = string_end(at + 1, stop, &escaped) if at[0] == c'"' else NULL
                if end == NULL or escaped:  # An escaped name could be any member.
                    return NULL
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
        if depth == 0 and self.span_count < MAX_SPANS:  # Anthropic pads here.
            self.spans[self.span_count] = Span(end - self.base, at - self.base, ANY_SPACES)
            self.span_count += 1
        return at + 1

    cdef bint trace_scalar(self, cursor at, cursor end, int role) noexcept:
        cdef bint is_text = at[0] == c'"' and end - at > 2
        cdef Span* first
        cdef int accepts
        if role == FRAGMENT and is_text:
            # The dialect took its text from one of these. If they are all the same, it does not matter which.
            if self.span_count == MAX_SPANS:
                return False
            at += 1
            end -= 1
            if self.first_fragment < 0:
                self.first_fragment = self.span_count
            else:
                first = &self.spans[self.first_fragment]
                if first.end - first.start != end - at or memcmp(self.base + first.start, at, end - at) != 0:
                    return False
            self.holes[self.hole_count] = self.span_count
            self.hole_count += 1
            accepts = THE_FRAGMENT
        elif role == IGNORED or (role == ONCE and is_text):
            accepts = ANY_SCALAR
        elif role == USAGE and number_end(at, end) == end:  # A null could make the usage absent.
            accepts = ANY_NUMBER
        else:
            return True
        if self.span_count < MAX_SPANS:
            self.spans[self.span_count] = Span(at - self.base, end - self.base, accepts)
            self.span_count += 1
        return True

    cdef str match(self, cursor line, cursor stop, Buffer scratch):
        """The fragment in `line` if it has this shape, else None."""
        cdef cursor at = line
        cdef cursor text = NULL
        cdef cursor text_end = NULL
        cdef bint escaped = False
        cdef Py_ssize_t done = 0, run
        cdef Span* hole
        cdef int i = 0
        while True:
            hole = &self.spans[self.holes[i]] if i < self.hole_count else NULL
            run = (self.size if hole == NULL else hole.start) - done
            if stop - at < run or memcmp(at, self.base + done, run) != 0:
                if self.widen(done, done + run, at, stop):
                    continue  # The new hole lies in this run, so it is now the next one.
                return None
            at += run
            if hole == NULL:
                break
            if hole.accepts == THE_FRAGMENT:
                if text == NULL:
                    text = at
                    at = text_end = string_end(at, stop, &escaped)
                    if text_end == text:
                        return None
                elif stop - at < text_end - text or memcmp(at, text, text_end - text) != 0:
                    return None
                else:
                    at += text_end - text
            elif hole.accepts == ANY_SCALAR:
                at = scalar_end(at, stop)
            elif hole.accepts == ANY_NUMBER:
                at = number_end(at, stop)
            else:
                at = spaces_end(at, stop)
            if at == NULL:
                return None
            done = hole.end
            i += 1
        return string_value(text, text_end, escaped, scratch) if at == stop else None

    cdef bint widen(self, Py_ssize_t start, Py_ssize_t end, cursor at, cursor stop) noexcept:
        """The run from `start` to `end` differs from the bytes `at`: makes a hole there, if the roles allow one."""
        cdef Py_ssize_t differs = start
        cdef int span, i
        while end - differs >= 8 and stop - at >= 8 and memcmp(at, self.base + differs, 8) == 0:
            at += 8
            differs += 8
        while differs < end and at < stop and at[0] == self.base[differs]:
            at += 1
            differs += 1
        for span in range(self.span_count):
            if self.spans[span].start > differs:
                break
            if self.spans[span].end < differs or self.spans[span].start < start:
                continue
            i = 0
            while i < self.hole_count and self.holes[i] < span:
                i += 1
            if i == self.hole_count or self.holes[i] != span:
                memmove(&self.holes[i + 1], &self.holes[i], self.hole_count - i)
                self.holes[i] = span
                self.hole_count += 1
                return True
        return False
