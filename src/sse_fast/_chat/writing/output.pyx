"""Writes frames by filling the holes of templates with JSON values.

Every string goes through `add_string`, which leaves no character that any reader takes for a line end. So a frame is
always one line, and no text can forge a member or an event.
"""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize, PyBytes_GET_SIZE
from cpython.long cimport PyLong_AsLongLongAndOverflow
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.object cimport PyObject
from cpython.tuple cimport PyTuple_GET_ITEM
from libc.float cimport DBL_MAX
from libc.math cimport isnan
from libc.string cimport memcpy

import json
import re

from sse_fast._framing.encode import envelope

cdef extern from "Python.h":
    int Py_EnterRecursiveCall(const char* where) except *
    void Py_LeaveRecursiveCall()
    bint PyUnicode_IS_ASCII(object text)
    unsigned char* PyUnicode_1BYTE_DATA(object text)

cdef enum:
    MOST_HOLES = 6
    FIRST_CAPACITY = 2048
    KEPT_CAPACITY = 65536  # A larger buffer is given back when it has been emptied.
    STRETCH = 4096  # Characters to reserve room for at a time.
    LONGEST_ESCAPE = 6
    LONGEST_INTEGER = 20

HOLE = "<hole>"
SEQUENCE = "<sequence>"

cdef object GAP = re.compile(f'"({HOLE}|{SEQUENCE})"'.encode())
cdef const char* HEX = b"0123456789abcdef"


@cython.final
cdef class Json:
    """A value that has been encoded already."""


@cython.final
cdef class Template:
    """One SSE event whose JSON is `value`, with gaps where that has `HOLE` or `SEQUENCE`."""

    def __init__(self, value, str event=None):
        before, after = envelope(event)
        parts = GAP.split(before + json.dumps(value, separators=(",", ":")).encode() + after)
        gaps = [gap.decode() for gap in parts[1::2]]
        if gaps.count(HOLE) > MOST_HOLES or gaps.count(SEQUENCE) > 1:
            raise ValueError("the template has too many gaps")
        self.pieces = tuple(parts[::2])
        self.numbered = gaps.index(SEQUENCE) if SEQUENCE in gaps else -1


@cython.final
cdef class Output:
    """The bytes that have been written and not yet taken. Only compiled code can call its methods."""

    def __dealloc__(self):
        PyMem_Free(self.data)

    cdef int frame(
        self, Template template, object a=None, object b=None, object c=None, object d=None, object e=None,
        object f=None,
    ) except -1:
        """Writes the template, with the values in its holes in order."""
        cdef PyObject* values[MOST_HOLES]
        cdef Py_ssize_t gap, used = 0, gaps = len(template.pieces) - 1
        values[:] = [<PyObject*>a, <PyObject*>b, <PyObject*>c, <PyObject*>d, <PyObject*>e, <PyObject*>f]
        for gap in range(gaps):
            self.append(<bytes>PyTuple_GET_ITEM(template.pieces, gap))
            if gap == template.numbered:
                self.add_integer(self.sequence)
                continue
            value = <object>values[used]
            used += 1
            if type(value) is Json:
                self.append((<Json>value).raw)
            else:
                self.add_value(value)
        self.append(<bytes>PyTuple_GET_ITEM(template.pieces, gaps))
        self.sequence += 1
        self.finished = self.size
        return 0

    cdef void drop_unfinished(self) noexcept:
        """Drops the frame that an exception has left half written."""
        self.size = self.finished

    cdef Json encoded(self, object value):
        """For a value that will be written several times."""
        cdef Json result = Json.__new__(Json)
        cdef Py_ssize_t size = self.measure(value)
        result.raw = PyBytes_FromStringAndSize(self.data + self.size, size)
        return result

    cdef Py_ssize_t measure(self, object value) except -1:
        """The length of the value's JSON, which is left just past the end of the output."""
        cdef Py_ssize_t start = self.size
        try:
            self.add_value(value)
            return self.size - start
        finally:
            self.size = start

    cdef bytes take(self):
        cdef bytes taken = PyBytes_FromStringAndSize(self.data, self.size)
        self.size = self.finished = 0
        if self.capacity > KEPT_CAPACITY:
            PyMem_Free(self.data)
            self.data, self.capacity = NULL, 0
        return taken

    cdef inline int reserve(self, Py_ssize_t more) except -1:
        cdef Py_ssize_t capacity
        cdef char* data
        if more >= self.capacity - self.size:
            capacity = max(self.size + more + 1, 2 * self.capacity, <Py_ssize_t>FIRST_CAPACITY)
            data = <char*>PyMem_Realloc(self.data, capacity)
            if data == NULL:
                raise MemoryError
            self.data, self.capacity = data, capacity
        return 0

    cdef inline int append(self, bytes raw) except -1:
        cdef Py_ssize_t size = PyBytes_GET_SIZE(raw)
        self.reserve(size)
        memcpy(self.data + self.size, PyBytes_AS_STRING(raw), size)
        self.size += size
        return 0

    cdef inline int add_byte(self, char byte) except -1:
        self.reserve(1)
        self.data[self.size] = byte
        self.size += 1
        return 0

    cdef int add_value(self, object value) except -1:
        cdef int overflow
        cdef long long whole
        cdef double real
        if isinstance(value, str):
            return self.add_string(<str>value)
        if type(value) is Json:
            return self.append((<Json>value).raw)
        if type(value) is ExtraDelta:
            return self.add_extra(<ExtraDelta>value)
        if value is None or value is True or value is False:
            return self.append(b"null" if value is None else b"true" if value is True else b"false")
        if isinstance(value, int):
            whole = PyLong_AsLongLongAndOverflow(value, &overflow)
            return self.append(b"%d" % value) if overflow or whole < 0 else self.add_integer(whole)
        if isinstance(value, float):
            # JSON has no infinity, which some servers give as a logprob.
            real = value
            return self.append(b"null" if isnan(real) else repr(max(-DBL_MAX, min(real, DBL_MAX))).encode())
        if (type(value) is list or type(value) is tuple) and not value:
            return self.append(b"[]")
        Py_EnterRecursiveCall(" while writing JSON")
        try:
            return self.add_container(value)
        finally:
            Py_LeaveRecursiveCall()

    cdef int add_extra(self, ExtraDelta extra) except -1:
        """Writes the extra's value. JSON that has not been parsed is copied if it has only printable ASCII."""
        with cython.critical_section(extra):
            raw = extra.unparsed if extra.reshape is None else None
        if raw is not None and is_printable(raw):
            return self.append(raw)
        return self.add_value(extra.value)

    cdef int add_container(self, object value) except -1:
        cdef bint first = True
        if isinstance(value, dict):
            for name, member in (<dict>value).items():
                if not isinstance(name, str):
                    raise TypeError(f"a JSON member's name must be str, not {type(name).__name__}")
                self.add_byte(c"{" if first else c",")
                self.add_string(<str>name)
                self.add_byte(c":")
                self.add_value(member)
                first = False
            return self.append(b"{}" if first else b"}")
        if isinstance(value, (list, tuple)):
            for member in value:
                self.add_byte(c"[" if first else c",")
                self.add_value(member)
                first = False
            return self.append(b"[]" if first else b"]")
        raise TypeError(f"{type(value).__name__} is no JSON value")

    cdef inline int add_integer(self, long long number) except -1:
        """`number` is not negative."""
        cdef long long rest = number
        cdef char* at
        self.reserve(LONGEST_INTEGER)
        self.size += 1
        while rest >= 10:
            rest = cython.cdiv(rest, 10)
            self.size += 1
        at = self.data + self.size
        while True:
            at -= 1
            at[0] = <char>(0x30 + cython.cmod(number, 10))
            number = cython.cdiv(number, 10)
            if not number:
                return 0

    cdef int add_string(self, str text) except -1:
        cdef Py_UCS4 letter
        cdef Py_ssize_t left = len(text), room = min(left, <Py_ssize_t>STRETCH)
        cdef char* at
        self.reserve(room * LONGEST_ESCAPE + 2)
        at = self.data + self.size
        at[0] = c'"'
        at += 1
        if left == room and PyUnicode_IS_ASCII(text) and copy_plain(at, PyUnicode_1BYTE_DATA(text), left):
            at[left] = c'"'
            self.size += left + 2
            return 0
        for letter in text:
            if not room:
                room = min(left, <Py_ssize_t>STRETCH)
                self.size = at - self.data
                self.reserve(room * LONGEST_ESCAPE + 1)
                at = self.data + self.size
            at = put_letter(at, <unsigned int>letter)
            room -= 1
            left -= 1
        at[0] = c'"'
        self.size = at + 1 - self.data
        return 0


cdef inline bint copy_plain(char* at, const unsigned char* letters, Py_ssize_t size) noexcept:
    """Copies ASCII text, and says whether `put_letter` would have done the same."""
    cdef Py_ssize_t i
    for i in range(size):
        if letters[i] < 0x20 or letters[i] == 0x22 or letters[i] == 0x5C:
            return False
        at[i] = <char>letters[i]
    return True


cdef bint is_printable(bytes raw) noexcept:
    cdef const unsigned char* at = <const unsigned char*>PyBytes_AS_STRING(raw)
    cdef unsigned char others = 0
    cdef Py_ssize_t i
    for i in range(PyBytes_GET_SIZE(raw)):
        others |= <unsigned char>(at[i] - 0x20) >= 0x60
    return not others


cdef inline char* put_letter(char* at, unsigned int code) noexcept:
    """Writes one character of a JSON string, in at most `LONGEST_ESCAPE` bytes, and gives their end."""
    cdef int i, tail
    if code == 0x22 or code == 0x5C or code == 0x0A or code == 0x09:
        at[0] = c"\\"
        at[1] = c"n" if code == 0x0A else c"t" if code == 0x09 else <char>code
        return at + 2
    if 0x20 <= code < 0x80:
        at[0] = <char>code
        return at + 1
    # `str.splitlines`, and so httpx's `iter_lines`, also ends a line at these three. UTF-8 holds no surrogate.
    if code < 0x20 or code == 0x85 or code == 0x2028 or code == 0x2029 or 0xD800 <= code <= 0xDFFF:
        at[0], at[1] = c"\\", c"u"
        for i in range(4):
            at[5 - i] = HEX[code >> 4 * i & 15]
        return at + 6
    tail = 1 if code < 0x800 else 2 if code < 0x10000 else 3
    at[0] = <char>(0xFF80 >> tail | code >> 6 * tail)
    for i in range(tail):
        at[tail - i] = <char>(0x80 | code >> 6 * i & 0x3F)
    return at + tail + 1
