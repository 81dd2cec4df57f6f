"""Uses a span of bytes without the slice objects and copies that Python would make. It must lie within the data."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.string cimport memcmp, memcpy


cdef inline const char* span(bytes data, Py_ssize_t start, Py_ssize_t end) except NULL:
    if not 0 <= start <= end <= len(data):
        raise IndexError("the span is not within the data")
    return PyBytes_AS_STRING(data) + start


cpdef bytes cut(bytes data, Py_ssize_t start, Py_ssize_t end):
    return PyBytes_FromStringAndSize(span(data, start, end), end - start)


cpdef bint spells(bytes data, Py_ssize_t start, Py_ssize_t end, bytes expected) except -1:
    return end - start == len(expected) and memcmp(span(data, start, end), <char*>expected, end - start) == 0


cpdef bytes enclosed(bytes before, bytes data, Py_ssize_t start, Py_ssize_t end, bytes after):
    cdef const char* middle = span(data, start, end)
    cdef bytes whole = PyBytes_FromStringAndSize(NULL, len(before) + end - start + len(after))
    cdef char* out = PyBytes_AS_STRING(whole)
    memcpy(out, <char*>before, len(before))
    memcpy(out + len(before), middle, end - start)
    memcpy(out + len(before) + end - start, <char*>after, len(after))
    return whole


cpdef long long number_at(bytes data, Py_ssize_t start, Py_ssize_t size) except -1:
    """An unsigned integer of up to seven bytes, the highest first."""
    cdef const unsigned char* digits = <const unsigned char*>span(data, start, start + size)
    cdef long long value = 0
    cdef Py_ssize_t position
    for position in range(size):
        value = value << 8 | digits[position]
    return value
