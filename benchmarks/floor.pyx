# cython: language_level=3
"""The least that any decoder must do: find each line with memchr, and make one str of each data line."""

from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.string cimport memchr, memcmp


def data_lines(bytes body):
    cdef const char* at = body
    cdef const char* stop = at + len(body)
    cdef const char* end
    cdef Py_ssize_t count = 0
    while (end := <const char*>memchr(at, 10, stop - at)) != NULL:
        if end - at >= 5 and memcmp(at, b"data:", 5) == 0:
            PyUnicode_DecodeUTF8(at + 5, end - at - 5, "replace")
            count += 1
        at = end + 1
    return count
