"""Lines to events, exactly as the WHATWG event-stream format says."""

cimport cython
from cpython.unicode cimport PyUnicode_AsUTF8String
from libc.string cimport memchr

from sse_fast._framing.lines cimport Buffer, LineDecoder, decode, starts
from sse_fast._json.parser cimport parse
from sse_fast._record cimport equal, show, values

from sse_fast._errors import TruncatedStreamError


@cython.freelist(8)
cdef class ServerSentEvent:
    """ServerSentEvent(event='message', data='', id='', retry=None)\n--\n
    One event of an event stream.
    """

    __match_args__ = ("event", "data", "id", "retry")

    def __init__(self, str event="message", str data="", str id="", retry=None):
        if self.data is not None:
            raise AttributeError("events are immutable")
        self.event = event
        self.data = data
        self.id = id
        self.retry = retry

    def __eq__(self, other):
        return equal(self, other)

    def __hash__(self):
        return hash(values(self))

    def __reduce__(self):
        return type(self), values(self)

    def __repr__(self):
        return show(self)

    def json(self):
        """What `json.loads(self.data)` gives, from the decoder's parser."""
        return parse(PyUnicode_AsUTF8String(self.data), self.loads)


def event_with_parser(event, data, id, retry, loads):
    cdef ServerSentEvent made = ServerSentEvent(event, data, id, retry)
    made.loads = loads
    return made


cdef inline Py_ssize_t value_of(const char* line, Py_ssize_t size, const char* field, Py_ssize_t length) noexcept:
    """Where the value starts if `line` is that field, else 0."""
    if not starts(line, size, field, length):
        return 0
    if size == length:
        return length
    if line[length] != b":":
        return 0
    return length + 1 + (size > length + 1 and line[length + 1] == b" ")


cdef class SSEDecoder(LineDecoder):
    """SSEDecoder(max_event_size=67108864, last_event_id='', loads=None)\n--\n
    Turns the bytes of one event stream into `ServerSentEvent`s. It does no I/O.

    `max_event_size` is in bytes. `last_event_id` is the id to start from, after a reconnect. `loads` replaces the
    parser behind each event's `json()`.
    """

    def __init__(self, Py_ssize_t max_event_size=64 << 20, str last_event_id not None="", loads=None):
        with cython.critical_section(self):
            self.start(max_event_size)
            self.last_event_id = last_event_id
            self.loads = loads

    cdef int on_line(self, const char* line, Py_ssize_t size) except -1:
        cdef Py_ssize_t at
        if size == 0:
            if self.next_id is not None:
                with cython.critical_section(self):
                    self.last_event_id = self.next_id
            self.dispatch(self.take_data())
            self.held = 0
            if self.name is not None or self.next_id is not None or self.next_retry is not None:
                self.name = self.next_id = self.next_retry = None
                self.name_size = self.id_size = 0
        elif at := value_of(line, size, b"data", 4):
            self.add_data(line + at, size - at)
        elif at := value_of(line, size, b"event", 5):
            self.name = decode(line + at, size - at)
            self.held += size - at - self.name_size
            self.name_size = size - at
        elif at := value_of(line, size, b"id", 2):
            if memchr(line + at, 0, size - at) == NULL:
                self.next_id = decode(line + at, size - at)
                self.held += size - at - self.id_size
                self.id_size = size - at
        elif at := value_of(line, size, b"retry", 5):
            retry = self.read_retry(decode(line + at, size - at))
            if retry is not None:
                with cython.critical_section(self):  # Another thread may be reading it.
                    self.retry = self.next_retry = retry
        return 0

    cdef int add_data(self, const char* value, Py_ssize_t size) except -1:
        cdef bytes first
        self.held += size + 1
        if self.first_data is None:
            self.first_data = decode(value, size)
            return 0
        if self.joined is None:
            self.joined = Buffer.__new__(Buffer)
        if self.joined.size == 0:
            first = self.first_data.encode()
            self.first_data = ""
            self.joined.add(first, len(first))
        self.joined.add(b"\n", 1)
        return self.joined.add(value, size)

    cdef object read_retry(self, str value):
        try:
            return int(value) if value.isascii() and value.isdigit() else None
        except ValueError:  # More digits than Python converts.
            return None

    cdef str take_data(self):
        data, self.first_data = self.first_data, None
        if self.joined is not None and self.joined.size:
            data = decode(self.joined.data, self.joined.size)
            self.joined.clear()
        return data

    cdef ServerSentEvent event(self, str data, str id):
        cdef ServerSentEvent event = ServerSentEvent.__new__(ServerSentEvent)
        event.event = "message" if self.name_size == 0 else self.name
        event.data = data
        event.id = id
        if self.next_retry is not None:
            event.retry = self.next_retry
        if self.loads is not None:
            event.loads = self.loads
        return event

    cdef int dispatch(self, str data) except -1:
        if data is not None:
            self.emit(self.event(data, self.last_event_id))
        return 0

    cdef int on_end(self, const char* line, Py_ssize_t size) except -1:
        if size:
            self.on_line(line, size)
        data = self.take_data()
        if data is not None:
            # `last_event_id` stays as it was, so that a reconnect asks for this event again.
            pending = self.event(data, self.last_event_id if self.next_id is None else self.next_id)
            raise TruncatedStreamError("the input ended inside an event", pending)
        return 0

    cdef int fail(self, object error) except -1:
        self.first_data = self.joined = self.name = self.next_id = None
        return LineDecoder.fail(self, error)
