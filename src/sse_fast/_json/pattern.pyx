"""A valid JSON frame, remembered as fixed bytes with holes.

A later frame matches when it has the same bytes, with one valid JSON value in each hole. What may vary follows from
the marks that reading the frame has left, so a reader could not tell the two frames apart. A span that is not open
from the start becomes a hole when it is first seen to vary, so that most frames take two or three `memcmp` calls.
"""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING
from cpython.object cimport PyObject
from cpython.ref cimport Py_INCREF, Py_XDECREF
from libc.string cimport memchr, memcmp

from sse_fast._json.frame cimport EXACT, MIRRORED, NAMES_SEEN, OPENED, Frame
from sse_fast._json.index cimport ROOT, Node
from sse_fast._json.scan cimport copy, cursor, is_filled, scalar_end, spaces_end, string_end, value_end

cdef enum:
    LARGEST_PATTERN = 32 * 1024
    FREE_MISSES = 4  # After these, a stream that does not repeat is learned from less and less often.
    NEEDED_SPANS = 2 * MAX_TAKEN + 3  # Room that is kept for what is taken, the fragment and its mirrors.


cdef inline unsigned char type_of(unsigned char first_byte) noexcept:
    return c"0" if c"-" <= first_byte <= c"9" else first_byte


cdef inline cursor filled_end(cursor at, cursor stop, unsigned char model) noexcept:
    cdef cursor end
    if at >= stop or type_of(at[0]) != type_of(model):
        return NULL
    end = value_end(at, stop, 0)
    return end if end != NULL and is_filled(at, end) else NULL


@cython.no_gc
cdef class Pattern:
    @cython.final
    cdef bint learn(self, Frame frame) except -1:
        """Becomes the pattern of an indexed frame that has been read, once `fragment` and `taken` name their nodes."""
        cdef cursor last
        cdef int node, which
        if frame.size > LARGEST_PATTERN or memchr(frame.base, 10, frame.size) or memchr(frame.base, 13, frame.size):
            return False
        # What is taken may vary only if nothing has been told all of it, or all of something that it is in.
        for which in range(MAX_TAKEN + 1):
            node = self.fragment if which == MAX_TAKEN else self.taken[which].node
            while node:
                if frame.nodes[node].marks & EXACT:
                    return False
                node = frame.nodes[node].parent
        self.frame = copy(frame.base, frame.base + frame.size)
        self.base = <cursor>PyBytes_AS_STRING(self.frame)
        self.stop = self.base + frame.size
        self.trace(frame, ROOT)
        last = self.stop - 1
        while last[-1] == c" ":
            last -= 1
        self.add_span(last, self.stop - 1, ANY_SPACES, False)  # Anthropic pads here.
        self.list_holes()
        return True

    @cython.final
    cdef int trace(self, Frame frame, int node) noexcept:
        """Adds the spans of a value, and gives the first node after it."""
        cdef Node* value = frame.nodes + node
        cdef Node* inner
        cdef cursor at = self.base + value.start
        cdef cursor end = self.base + value.end
        cdef bint container = value.kind == c"{" or value.kind == c"["
        cdef int which, accepts = NOTHING, after = node + 1
        for which in range(MAX_TAKEN):
            if self.taken[which].node == node:
                self.taken[which].start = self.span_count
                self.add_span(at, at, NOTHING, True)

        if value.marks & EXACT:
            pass
        elif node == self.fragment or value.marks & MIRRORED:
            if node == self.fragment or frame.nodes[self.fragment].marks & MIRRORED:
                self.add_span(at + 1, end - 1, THE_FRAGMENT, True)
        elif container and (value.marks & (OPENED | NAMES_SEEN) or node == ROOT):
            while after < frame.count and frame.nodes[after].start < value.end:
                inner = frame.nodes + after
                if inner.marks or inner.kind | 0x20 == c"{":
                    after = self.trace(frame, after)
                    continue
                # Most values are scalars that nothing has asked for, and need no call of their own.
                if self.span_count < MAX_SPANS - NEEDED_SPANS:
                    self.add_span(self.base + inner.start, self.base + inner.end, ANY_SCALAR, False)
                after += 1
        elif not value.marks:
            accepts = ANY_VALUE if container else ANY_SCALAR
        elif is_filled(at, end):
            accepts = ANY_FILLED
        if accepts != NOTHING and self.span_count < MAX_SPANS - NEEDED_SPANS:
            self.add_span(at, end, accepts, False)

        for which in range(MAX_TAKEN):
            if self.taken[which].node == node:
                self.taken[which].end = self.span_count
                self.add_span(end, end, NOTHING, True)
        while after < frame.count and frame.nodes[after].start < value.end:
            after += 1
        return after

    @cython.final
    cdef void add_span(self, cursor at, cursor end, int accepts, bint open) noexcept:
        if self.span_count < MAX_SPANS:
            self.spans[self.span_count] = Span(at - self.base, end - self.base, accepts, open, self.span_count)
            self.span_count += 1

    @cython.final
    cdef void list_holes(self) noexcept:
        cdef int span, count = 0
        for span in range(self.span_count):
            self.holes[count] = self.spans[span]
            count += self.spans[span].open
        self.holes[count] = Span(self.stop - self.base, self.stop - self.base, FRAME_END, True, 0)

    @cython.final
    cdef cursor match(self, cursor at, cursor stop, Found* found) noexcept:
        """If the bytes `at` start with this pattern, where it ends; else NULL. It never matches a line end."""
        cdef Py_ssize_t done = 0, run
        cdef Span* hole = self.holes
        found.text = NULL
        while True:
            run = hole.start - done
            if stop - at < run or memcmp(at, self.base + done, run) != 0:
                if self.widen(done, done + run, at, stop):
                    continue  # The new hole lies in this run, so it is now the next one.
                return NULL
            at += run
            if hole.accepts == FRAME_END:
                return at
            found.starts[hole.number] = at
            if hole.accepts == THE_FRAGMENT:
                if found.text == NULL:
                    found.text = at
                    at = found.text_end = string_end(at, stop, &found.escaped)
                    if at == found.text:
                        return NULL
                else:
                    run = found.text_end - found.text
                    if stop - at < run or memcmp(at, found.text, run) != 0:
                        return NULL
                    at += run
            elif hole.accepts == ANY_SCALAR:
                at = scalar_end(at, stop)
            elif hole.accepts == ANY_VALUE:
                at = value_end(at, stop, 0)
            elif hole.accepts == ANY_SPACES:
                at = spaces_end(at, stop)
            elif hole.accepts == ANY_FILLED:
                at = filled_end(at, stop, self.base[hole.start])
            if at == NULL:
                return NULL
            found.ends[hole.number] = at
            done = hole.end
            hole += 1

    @cython.final
    cdef bint widen(self, Py_ssize_t start, Py_ssize_t end, cursor at, cursor stop) noexcept:
        """The run from `start` to `end` differs from the bytes `at`: makes a hole there, if a span allows one."""
        cdef Py_ssize_t differs = start
        cdef int span
        while end - differs >= 8 and stop - at >= 8 and memcmp(at, self.base + differs, 8) == 0:
            at += 8
            differs += 8
        while differs < end and at < stop and at[0] == self.base[differs]:
            at += 1
            differs += 1
        for span in range(self.span_count):
            if self.spans[span].start > differs:
                break
            if start <= self.spans[span].start and differs <= self.spans[span].end and not self.spans[span].open:
                self.spans[span].open = True
                self.list_holes()
                return True
        return False

    @cython.final
    cdef bytes take(self, int which, Found* found):
        return copy(found.starts[self.taken[which].start], found.ends[self.taken[which].end])


@cython.final
@cython.no_gc
@cython.freelist(4)
cdef class Patterns:
    """The patterns of one stream. Nothing is hashed, and nothing that is learned outlives the stream."""

    def __dealloc__(self):
        self.keep_first(0)

    cdef bint worth_learning(self) except -1:
        """Counts a frame that no pattern matched, and says whether to learn from it."""
        self.misses += 1
        if self.misses <= FREE_MISSES or not self.misses & (self.misses - 1) or self.misses % 128 == 0:
            return True
        if self.misses > 2 * MAX_PATTERNS:
            self.keep_first(1)
        return False

    cdef int add(self, Pattern pattern) except -1:
        self.keep_first(MAX_PATTERNS - 1)
        Py_INCREF(pattern)
        self.known[self.count] = <PyObject*>pattern
        self.count += 1
        self.bring_forward(self.count - 1)
        return 0

    cdef int forget(self) except -1:
        self.keep_first(0)
        return 0

    cdef void keep_first(self, int count) noexcept:
        while self.count > count:
            self.count -= 1
            Py_XDECREF(self.known[self.count])

    cdef void bring_forward(self, int position) noexcept:
        while position:
            self.known[position - 1], self.known[position] = self.known[position], self.known[position - 1]
            position -= 1

    cdef Pattern match(self, cursor at, cursor stop, Found* found, cursor* end):
        """The pattern of the frame that starts `at`, or None. `end` gets the frame's end."""
        cdef int position
        for position in range(self.count):
            end[0] = (<Pattern>self.known[position]).match(at, stop, found)
            if end[0] != NULL:
                self.bring_forward(position)
                self.misses = 0
                return <Pattern>self.known[0]
        return None
