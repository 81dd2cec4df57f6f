cimport cython
from cpython.object cimport PyObject
from cpython.ref cimport Py_DECREF, Py_INCREF
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport uint64_t
from libc.string cimport memcmp, memcpy

cdef extern from "Python.h":
    str PyUnicode_New(Py_ssize_t size, Py_UCS4 largest)
    void* PyUnicode_1BYTE_DATA(object text)


@cython.final
@cython.no_gc
cdef class Buffer:
    cdef char* data  # Owned, and valid until the next `reserve`, `add` or `clear`.
    cdef Py_ssize_t size
    cdef Py_ssize_t capacity

    cdef int reserve(self, Py_ssize_t more) except -1
    cdef int add(self, const char* start, Py_ssize_t size) except -1
    cdef void clear(self) noexcept


cdef class LineDecoder:
    cdef Buffer tail  # The unfinished line.
    # What is left of the chunk, and the last LF and CR found in it (NULL before a search).
    # Only bytes, which `chunk` keeps alive, outlast `push`.
    cdef object chunk
    cdef const char* at
    cdef const char* stop
    cdef const char* lf
    cdef const char* cr
    cdef Py_ssize_t limit
    cdef Py_ssize_t held  # What the subclass holds for the event in progress; it counts against `limit`.
    cdef PyObject* first  # The undelivered events: the first (owned), or NULL,
    cdef list rest  # and any others, which few lines give.
    cdef Py_ssize_t taken  # How many of `rest` are gone.
    cdef object fault
    cdef bint busy
    cdef bint complete  # Set by a subclass that wants no more input.
    cdef bint hopeful  # Set by a subclass whose `shortcut` is worth trying.
    cdef bint skips_blank  # Set by a subclass to which an empty line would now mean nothing.
    cdef bint finished
    cdef bint after_cr
    cdef bint strip_bom

    cdef int start(self, Py_ssize_t limit) except -1

    @cython.final
    cdef inline int emit(self, object event) except -1:
        if self.first == NULL:
            Py_INCREF(event)
            self.first = <PyObject*>event
        elif self.rest is None:
            self.rest = [event]
        else:
            self.rest.append(event)
        return 0

    @cython.final
    cdef inline object take(self):
        """The next event that has been decoded. There must be one."""
        event = <object>self.first
        Py_DECREF(event)
        self.first = NULL
        if self.rest is not None:
            self.emit(self.rest[self.taken])
            self.taken += 1
            if self.taken == len(self.rest):
                self.rest, self.taken = None, 0
        return event

    @cython.final
    cdef int push(self, object chunk, bint lazily) except -1

    @cython.final
    cdef void begin(self, const char* start, Py_ssize_t size) noexcept

    @cython.final
    cdef int resume(self, bint lazily) except -1
    cdef int end(self) except -1
    cdef void discard(self) noexcept
    cdef int fail(self, object error) except -1
    cdef object run(self, object chunk, bint last)

    cdef int split(self, bint lazily) except -1

    @cython.final
    cdef const char* line_end(self, const char* at) noexcept

    @cython.final
    cdef int take_tail(self) except -1

    @cython.final
    cdef int keep(self, const char* start, Py_ssize_t size) except -1

    @cython.final
    cdef int deliver(self, const char* line, Py_ssize_t size) except -1

    # For subclasses. `line` is borrowed for the call and has no line end.
    cdef int on_line(self, const char* line, Py_ssize_t size) except -1
    # While `hopeful`: may deal with the line that starts here, and then gives its line end, which is before `stop`.
    cdef const char* shortcut(self, const char* line, const char* stop) except? NULL
    cdef int on_tail(self) except -1
    cdef int on_end(self, const char* line, Py_ssize_t size) except -1


cdef inline bint starts(const char* line, Py_ssize_t size, const char* prefix, Py_ssize_t length) noexcept:
    return size >= length and memcmp(line, prefix, length) == 0


cdef inline str ascii_text(const char* start, Py_ssize_t size):
    text = PyUnicode_New(size, 127)
    memcpy(PyUnicode_1BYTE_DATA(text), start, size)
    return text


cdef inline bint is_ascii(const char* start, Py_ssize_t size) noexcept:
    cdef uint64_t bits = 0
    cdef uint64_t words[4]
    cdef Py_ssize_t i = 0
    if size >= 32:
        while i < size - 32:
            memcpy(words, start + i, 32)
            bits |= words[0] | words[1] | words[2] | words[3]
            i += 32
        memcpy(words, start + size - 32, 32)
        bits |= words[0] | words[1] | words[2] | words[3]
    else:
        for i in range(size):
            bits |= <unsigned char>start[i]
    return bits & 0x8080808080808080ULL == 0


cdef inline str decode(const char* start, Py_ssize_t size):
    """UTF-8 to text. ASCII is one check and one copy, where CPython's decoder goes by bytes if it is unaligned."""
    return ascii_text(start, size) if is_ascii(start, size) else PyUnicode_DecodeUTF8(start, size, "replace")
