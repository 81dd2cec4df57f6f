"""The compiled chat decoder: a framer that feeds a reader."""

cimport cython
from cpython.object cimport PyObject

from sse_fast._chat.fast_path cimport ChatPattern, FastReader
from sse_fast._chat.outbox cimport Outbox
from sse_fast._framing.frames cimport FrameDecoder
from sse_fast._json.pattern cimport Found
from sse_fast._json.scan cimport cursor


@cython.final
@cython.no_gc
cdef class DecoderOutbox(Outbox):
    cdef PyObject* decoder  # Borrowed, so that there is no cycle: only the decoder's own calls lead here.

    cdef int append(self, object event) except -1:
        return (<ChatDecoder>self.decoder).emit(event)


cdef class ChatDecoder(FrameDecoder):
    """ChatDecoder(dialect=None, lenient=False, max_event_size=67108864, loads=None, think_tags=False)\n--\n
    Turns the bytes of one chat stream into events that are the same for every provider. It does no I/O.

    `dialect` names the provider's format, which is otherwise detected. `lenient` skips broken frames and accepts an
    early end. `max_event_size` is in bytes. `loads` replaces the JSON parser. With `think_tags`, a leading
    `<think>...</think>` in the text is reasoning.
    """

    def __init__(
        self, dialect=None, bint lenient=False, Py_ssize_t max_event_size=64 << 20, loads=None, bint think_tags=False
    ):
        self.open(dialect, lenient, max_event_size, loads, think_tags)

    cdef int open(self, object dialect, bint lenient, Py_ssize_t limit, object loads, bint think_tags) except -1:
        cdef FastReader reader = FastReader.__new__(FastReader)
        cdef DecoderOutbox events = DecoderOutbox.__new__(DecoderOutbox)
        events.decoder = <PyObject*>self
        reader.open(events, dialect, lenient, limit, loads, think_tags)
        with cython.critical_section(self):
            self.start(limit)
            self.receiver = self.reader = reader
        return 0

    cdef FastReader opened(self):
        if self.reader is None:
            raise RuntimeError("the decoder's __init__ was not called")
        return self.reader

    @property
    def usage(self):
        """The counts that the provider has reported so far."""
        with cython.critical_section(self):
            return self.opened().usage()

    @property
    def id(self):
        """The response's id, once the provider has sent it."""
        with cython.critical_section(self):
            return self.opened().stream.id

    @property
    def model(self):
        """The model's name, once the provider has sent it."""
        with cython.critical_section(self):
            return self.opened().stream.model

    @property
    def reasoning_field(self):
        """The member that reasoning comes in, once some has come."""
        with cython.critical_section(self):
            return self.opened().stream.reasoning_field

    @property
    def dialect(self):
        """The dialect's name, once a frame has shown it."""
        with cython.critical_section(self):
            dialect = self.opened().dialect
        return None if dialect is None else dialect.NAME

    @property
    def _marks(self):
        """For the Responses writer: where items and parts begin, if the dialect has any."""
        with cython.critical_section(self):
            return getattr(self.opened().dialect, "marks", None)

    cdef bint on_frame(self, const char* start, Py_ssize_t size, bint bare) except -1:
        return self.reader.read_bytes(<cursor>start, size, bare)

    cdef const char* on_repeat(self, const char* start, const char* stop) except? NULL:
        cdef Found found
        cdef cursor end
        if not self.reader.has_patterns:
            return NULL
        cdef ChatPattern pattern = <ChatPattern>self.reader.patterns.match(<cursor>start, <cursor>stop, &found, &end)
        if pattern is None or end == <cursor>stop or (end[0] != c"\n" and end[0] != c"\r"):
            return NULL
        self._repeated_lines += 1
        self.reader.repeat(pattern, &found)
        return <const char*>end

    cdef int fail(self, object error) except -1:
        FrameDecoder.fail(self, error)
        self.reader.fail(error)
        return 0
