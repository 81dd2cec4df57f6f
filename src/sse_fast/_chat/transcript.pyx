"""A compact copy of fragments that have been given, to compare with what the provider says of them later."""

cimport cython
from cpython.pyport cimport PY_SSIZE_T_MAX
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.string cimport memcmp

from sse_fast._framing.lines cimport Buffer, decode


@cython.final
@cython.no_gc
@cython.freelist(4)
cdef class Transcript:
    """It takes no surrogates. From the first fragment that is not kept, it has a gap, and knows only its `length`."""

    def __cinit__(self):
        self.kept = Buffer.__new__(Buffer)

    cpdef int add(self, str text, bint keep) except -1:
        cdef Py_ssize_t size
        cdef const char* utf8
        self.length += len(text)
        self.has_gap |= not keep
        if not self.has_gap:
            utf8 = PyUnicode_AsUTF8AndSize(text, &size)
            self.kept.add(utf8, size)
        return 0

    cpdef int begin_part(self) except -1:
        self.part_offset, self.part_start = self.kept.size, self.length
        return 0

    cpdef str tail_of(self, str final, bint last_part):
        """What `final` adds to all the text, or to its last part. None if the two differ where both have text."""
        cdef Py_ssize_t size, offset = self.part_offset if last_part else 0
        cdef const char* utf8 = PyUnicode_AsUTF8AndSize(final, &size)
        size = min(size, self.kept.size - offset)
        if size and memcmp(self.kept.data + offset, utf8, size) != 0:
            return None
        return final[self.length - (self.part_start if last_part else 0):]

    cpdef int erase(self, bint last_part) except -1:
        if not last_part:
            self.part_offset = self.part_start = self.has_gap = 0
        self.kept.size, self.length = self.part_offset, self.part_start
        return 0

    cpdef Py_ssize_t repeats(self, str text, Py_ssize_t offset) except -2:
        """If `text` stands at this offset, the offset of its end; else -1."""
        cdef Py_ssize_t size
        cdef const char* utf8 = PyUnicode_AsUTF8AndSize(text, &size)
        if not 0 <= offset <= self.kept.size - size or (size and memcmp(self.kept.data + offset, utf8, size) != 0):
            return -1
        return offset + size

    cpdef str text(self, Py_ssize_t end=PY_SSIZE_T_MAX):
        """What is kept, up to an offset."""
        end = min(end, self.kept.size)
        return decode(self.kept.data, end) if end > 0 else ""
