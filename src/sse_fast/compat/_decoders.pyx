"""The compiled decoder, with the habits of the libraries that it stands in for.

None of them limits an event's size unless told to, or complains of a stream that ends inside an event.
"""

cimport cython
from cpython.object cimport PyObject_GenericSetAttr
from cpython.pyport cimport PY_SSIZE_T_MAX
from cpython.unicode cimport PyUnicode_AsUTF8String, PyUnicode_DecodeUTF8

from sse_fast._framing.lines cimport is_ascii, starts
from sse_fast._framing.sse cimport SSEDecoder
from sse_fast.compat._shapes cimport fresh

from json import loads

cdef object new_object = object.__new__


cdef object build(object kind, tuple names, object event, object data, object id, object retry):
    """An instance of a plain Python class, without the cost of its `__init__`."""
    made = new_object(kind)
    PyObject_GenericSetAttr(made, names[0], event)
    PyObject_GenericSetAttr(made, names[1], data)
    PyObject_GenericSetAttr(made, names[2], id)
    PyObject_GenericSetAttr(made, names[3], retry)
    return made


cdef tuple PUBLIC = ("event", "data", "id", "retry")
cdef tuple PRIVATE = ("_event", "_data", "_id", "_retry")


cdef class HttpxSSEDecoder(SSEDecoder):
    """httpx-sse, from which httpx2 and both SDKs derive: an event needs no data."""

    cdef object kind

    def __init__(self, kind=None):
        SSEDecoder.__init__(self, PY_SSIZE_T_MAX)
        self.kind = kind

    cdef object read_retry(self, str value):
        try:
            return int(value)
        except ValueError:
            return None

    cdef bint is_event(self, str data):
        return data is not None or self.name_size > 0 or len(self.last_event_id) > 0 or self.next_retry is not None

    cdef object make(self, str data):
        return build(self.kind, PRIVATE, self.name or "message", data, self.last_event_id, self.next_retry)

    cdef int dispatch(self, str data) except -1:
        if self.is_event(data):
            self.emit(self.make("" if data is None else data))
        return 0

    cdef int on_end(self, const char* line, Py_ssize_t size) except -1:
        return 0


cdef class Httpx2Decoder(HttpxSSEDecoder):
    """Its limit is on the sum of an event's lines other than comments, and on that with an unfinished line."""

    cdef Py_ssize_t most, total
    cdef object error

    def __init__(self, kind, error, most):
        HttpxSSEDecoder.__init__(self, kind)
        self.error = error
        self.most = PY_SSIZE_T_MAX if most is None else min(most, PY_SSIZE_T_MAX)

    cdef int check(self, Py_ssize_t size) except -1:
        if size > self.most:
            raise self.error(f"Server-sent event exceeded the {self.most} byte limit.")
        return 0

    cdef int on_line(self, const char* line, Py_ssize_t size) except -1:
        if size == 0:
            self.total = 0
        elif line[0] != b":":
            self.total += size
            self.check(self.total)
        return SSEDecoder.on_line(self, line, size)

    cdef int on_tail(self) except -1:
        return self.check(self.total + self.tail.size)

    cdef int on_end(self, const char* line, Py_ssize_t size) except -1:
        return self.on_line(line, 0) if self.after_cr else 0  # A CR at the very end also ends the event.

    cdef bint is_event(self, str data):
        return data is not None or self.name is not None or self.next_id is not None or self.next_retry is not None

    cdef object make(self, str data):
        return build(self.kind, PUBLIC, self.name or "message", data, self.last_event_id, self.next_retry)


@cython.final
@cython.no_gc
cdef class SDKEvent:
    """What the SDKs' streams read of their own `ServerSentEvent`."""

    cdef bytes encoded(self):
        return PyUnicode_AsUTF8String(self.data) if self.utf8 is None else self.utf8

    def json(self):
        value = fresh(self.encoded())
        self.parsed = loads(self.data) if value is None else value
        return self.parsed

    def __repr__(self):
        return f"ServerSentEvent(event={self.event}, data={self.data}, id={self.id}, retry={self.retry})"


cdef class SDKDecoder(HttpxSSEDecoder):
    """The SDKs raise for invalid UTF-8, and have None for an absent name or id."""

    cdef bint has_id
    cdef bytes utf8

    cdef int on_line(self, const char* line, Py_ssize_t size) except -1:
        if not is_ascii(line, size):
            text = PyUnicode_DecodeUTF8(line, size, NULL)
            if self.first_data is None and starts(line, size, b"data: ", 6):
                # Converting is the main cost of such a line, so both its forms are kept.
                self.first_data, self.utf8 = text[6:], line[6:size]
                return 0
        if size and self.utf8 is not None:
            self.utf8 = None  # This line may add to the data.
        self.has_id |= self.next_id is not None
        return SSEDecoder.on_line(self, line, size)

    cdef object make(self, str data):
        cdef SDKEvent event = SDKEvent.__new__(SDKEvent)
        event.data = data
        event.retry = self.next_retry
        if self.utf8 is not None:
            event.utf8, self.utf8 = self.utf8, None
        if self.name_size:
            event.event = self.name
        if self.has_id:
            event.id = self.last_event_id
        return event

    cdef int on_end(self, const char* line, Py_ssize_t size) except -1:
        return self.on_line(line, size) if size else 0


cdef class SSEClientDecoder(SSEDecoder):
    """sseclient-py: an id belongs to one event, `retry` stays text, and the end of input ends an event."""

    cdef object kind

    def __init__(self, kind):
        SSEDecoder.__init__(self, PY_SSIZE_T_MAX)
        self.kind = kind

    cdef object read_retry(self, str value):
        return value if value.isascii() and value.isdigit() else None

    cdef int dispatch(self, str data) except -1:
        if data is not None:
            self.emit(build(self.kind, PUBLIC, self.name or "message", data, self.next_id, self.next_retry))
        return 0

    cdef int on_end(self, const char* line, Py_ssize_t size) except -1:
        if size:
            self.on_line(line, size)
        return self.on_line(line, 0)
