"""A frame that a JSON parser has accepted, remembered as fixed bytes with holes.

A later frame matches when it has the same bytes, with one valid JSON value in each hole. It would then parse to the
same structure. A subclass says which spans may vary. A span that is not open from the start becomes a hole when it
is first seen to vary, so that most frames take two or three `memcmp` calls.
"""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING
from libc.string cimport memcmp

from sse_fast._patterns.scan cimport cursor, filled_array_end, number_end, scalar_end, spaces_end, string_end


@cython.no_gc
cdef class Pattern:
    @cython.final
    cdef bint begin(self, bytes frame) except -1:
        """Takes the frame, unless it is too large. Then come `add_span`, in order, and last `list_holes`."""
        self.frame = frame
        self.base = <cursor>PyBytes_AS_STRING(frame)
        self.stop = self.base + len(frame)
        return len(frame) <= LARGEST_PATTERN

    @cython.final
    cdef bint add_span(self, cursor at, cursor end, int accepts, bint open) noexcept:
        if self.span_count == MAX_SPANS:
            return False
        self.spans[self.span_count] = Span(at - self.base, end - self.base, accepts, open, self.span_count)
        self.span_count += 1
        return True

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
                    at = found.text_end = string_end(at, stop, &found.has)
                    if at == found.text:
                        return NULL
                else:
                    run = found.text_end - found.text
                    if stop - at < run or memcmp(at, found.text, run) != 0:
                        return NULL
                    at += run
            elif hole.accepts == ANY_SCALAR:
                at = scalar_end(at, stop)
            elif hole.accepts == ANY_NUMBER:
                at = number_end(at, stop)
            elif hole.accepts == ANY_SPACES:
                at = spaces_end(at, stop)
            elif hole.accepts == FILLED_ARRAY:
                at = filled_array_end(at, stop)
            if at == NULL:
                return NULL
            found.ends[hole.number] = at
            done = hole.end
            hole += 1

    @cython.final
    cdef bint widen(self, Py_ssize_t start, Py_ssize_t end, cursor at, cursor stop) noexcept:
        """The run from `start` to `end` differs from the bytes `at`: makes a hole there, if the roles allow one."""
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
