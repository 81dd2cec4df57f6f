"""Iterators that pull from a source only when they are asked for an event.

Each owns its decoder. It delivers the decoder's events, then closes the source, then raises the fault if there is one.
"""

cimport cython
from cpython.exc cimport PyErr_SetNone, PyErr_SetObject
from cpython.iterator cimport PyIter_Check
from cpython.object cimport PyObject, PyTypeObject
from cpython.ref cimport Py_DECREF, Py_INCREF

from sse_fast._chat.decoder cimport ChatDecoder
from sse_fast._framing.lines cimport LineDecoder
from sse_fast._framing.sse cimport SSEDecoder
from sse_fast._sources.deadlines cimport AsyncDeadline, Deadline

from types import AsyncGeneratorType, CoroutineType, GeneratorType, GenericAlias

from sse_fast._errors import StreamError, TransportError, TruncatedStreamError
from sse_fast._sources.adapters import open_async_source, open_source
from sse_fast._sources.async_http import AsyncResponse
from sse_fast._sources.http import Exchange

cdef extern from "Python.h":
    ctypedef enum PySendResult:
        PYGEN_RETURN
        PYGEN_ERROR
        PYGEN_NEXT
    ctypedef PySendResult (*sendfunc)(PyObject*, PyObject*, PyObject**) noexcept
    ctypedef struct PyAsyncMethods:
        object (*am_anext)(object)
        sendfunc am_send
    ctypedef struct SlotsOfType "PyTypeObject":
        PyAsyncMethods* tp_as_async
        PyObject* (*tp_iternext)(PyObject*) noexcept
    PySendResult PyIter_Send(object iterator, object value, PyObject** result) except PYGEN_ERROR

cdef str INTERRUPTED = "an earlier read was interrupted, which ended the stream"
cdef str CLOSED = "the iterator was closed while it was being read"
cdef object END = object()
cdef object Generator = GeneratorType
cdef object AsyncGenerator = AsyncGeneratorType
cdef object Coroutine = CoroutineType


cdef inline object next_of(object chunks):
    cdef PyAsyncMethods* slots = (<SlotsOfType*>(<PyObject*>chunks).ob_type).tp_as_async
    return anext(chunks) if slots == NULL or slots.am_anext == NULL else slots.am_anext(chunks)


cdef class Pump:
    """Pump()\n--\n
    What the sync and the async iterator share.
    """

    cdef LineDecoder decoder
    cdef object source  # None once it is closed, or where there is nothing to close.
    cdef object chunks  # None once nothing more will be read.
    cdef object releaser  # Closing it closes an async response.
    cdef Deadline deadline  # None without timeouts.
    cdef bint busy
    cdef bint closed_in_read  # By another thread or task. However that read ends, it is not the stream's own end.
    cdef bint bare  # Errors from the source pass as they are.

    def __init__(self):
        raise TypeError("use iter_sse, iter_chat, aiter_sse or aiter_chat")

    @classmethod
    def __class_getitem__(cls, event):
        return GenericAlias(cls, event)

    @property
    def last_event_id(self):
        """Of SSE events: the id to send as `Last-Event-ID`. An event that was cut off does not move it."""
        return self.decoder.last_event_id

    @property
    def retry(self):
        """Of SSE events: the milliseconds that the server last asked for between connections, or None."""
        return self.decoder.retry

    @property
    def usage(self):
        """Of chat events: the usage reported so far. It is there after a fault or a close too."""
        return self.decoder.usage

    @property
    def id(self):
        """Of chat events: the response's id, or None until it has come."""
        return self.decoder.id

    @property
    def model(self):
        """Of chat events: the model's name, or None until it has come."""
        return self.decoder.model

    @property
    def reasoning_field(self):
        """Of chat events: the member that reasoning comes in, once some has come."""
        return self.decoder.reasoning_field

    @property
    def dialect(self):
        """Of chat events: the provider's format, or None until it is known."""
        return self.decoder.dialect

    @property
    def _marks(self):
        return self.decoder._marks

    @cython.final
    cdef inline int enter(self) except -1:
        with cython.critical_section(self):
            if self.decoder is None:
                raise TypeError("use iter_sse, iter_chat, aiter_sse or aiter_chat")
            if self.busy:
                raise RuntimeError("the iterator is already being read")
            self.busy = True
        return 0

    @cython.final
    cdef inline void leave(self) noexcept:
        with cython.critical_section(self):
            self.busy = False

    @cython.final
    cdef inline bint has_event(self) except -1:
        """Whether there is another event in what has been read."""
        if self.decoder.first == NULL and self.decoder.at != self.decoder.stop:
            self.decoder.resume(True)
        return self.decoder.first != NULL

    @cython.final
    cdef inline bint wants_more(self) noexcept:
        return self.chunks is not None and not self.decoder.complete and self.decoder.fault is None

    @cython.final
    cdef int keep_time(self, bint first_read) except -1:
        """Comes before each read. The reads for one event share one deadline."""
        if first_read:
            self.deadline.start()
        elif self.wants_more() and self.deadline.left() <= 0:
            self.source_raised(self.deadline.error())
        return 0

    @cython.final
    cdef inline int give(self, object chunk) except -1:
        if self.closed_in_read:
            return self.give_last(chunk)
        if type(chunk) is bytes:
            return self.decoder.push(chunk, True)
        if chunk is END:
            self.chunks = None
            return self.decoder.end()
        try:
            self.decoder.push(chunk, True)
        except Exception as misuse:
            self.decoder.fail(misuse)
        return 0

    cdef int give_last(self, object chunk) except -1:
        """The bytes of a read that outlived the close still count."""
        if type(chunk) is bytes:
            self.decoder.push(chunk, False)
        return self.source_raised(TruncatedStreamError(CLOSED)) if self.wants_more() else 0

    cdef int source_raised(self, object error) except -1:
        if isinstance(error, Exception) and not isinstance(error, StreamError) and not self.bare:
            cause = error
            if self.closed_in_read:
                error = TruncatedStreamError(CLOSED)
            elif self.deadline is not None and self.deadline.left() <= 0:
                error = self.deadline.error()
            else:  # Not its repr, which for aiohttp's errors holds the request's headers.
                error = TransportError(f"reading the stream failed: {type(cause).__name__}: {cause}")
            error.__cause__ = cause
        self.chunks = None
        return self.decoder.fail(error)

    cdef object let_go(self):
        """Closes the source. For an async one, this gives the awaitable that does so."""
        with cython.critical_section(self):
            source, self.source = self.source, None
        if self.deadline is not None and not self.closed_in_read:
            self.deadline.cancel()
        if source is None:
            return None
        if type(source) is Generator:
            return None if source.gi_running else source.close()
        if type(source) is AsyncGenerator:
            return None if source.ag_running else source.aclose()
        if self.decoder.fault is not None and isinstance(source, Exchange):
            self.decoder.fault = source.explain(self.decoder.fault)
        whole = self.decoder.complete and not self.decoder.finished
        if self.releaser is None:
            return source.close(whole)
        source.whole = whole
        return self.releaser.aclose()

    cdef bint abandon(self) except -1:
        """Drops what has not been delivered. During a read it marks that read as failed instead, and gives False."""
        with cython.critical_section(self):
            if self.busy:
                self.closed_in_read = True
                return False
            if self.decoder is not None:
                self.chunks = self.decoder.fault = None
                self.decoder.discard()
        return True

    cdef int raise_fault(self) except -1:
        self.chunks = None
        fault, self.decoder.fault = self.decoder.fault, None
        if fault is None:
            return 0
        if not isinstance(fault, Exception):
            # Whoever reads on after a cancellation must not take the end for the stream's own.
            self.decoder.fail(TruncatedStreamError(INTERRUPTED))
        try:
            raise fault
        finally:
            fault = None


@cython.final
cdef class EventIterator(Pump):
    """EventIterator()\n--\n
    What `iter_chat` and `iter_sse` return: an iterator of events, and a context manager.

    It closes its source at the end, on `close()` and when it is dropped.
    """

    def __iter__(self):
        return self

    def __next__(self):
        cdef bint first_read = True
        self.enter()
        try:
            while not self.has_event():
                if self.deadline is not None:
                    self.keep_time(first_read)
                    first_read = False
                if not self.wants_more():
                    self.let_go()
                    self.raise_fault()
                    break
                try:
                    chunk = next(self.chunks, END)
                except BaseException as error:
                    self.source_raised(error)
                else:
                    self.give(chunk)
            else:
                return self.decoder.take()
        finally:
            self.leave()
        raise StopIteration

    def close(self):
        """Closes the source. A read that another thread is waiting in ends with `TruncatedStreamError`."""
        if self.abandon():
            self.let_go()
            return
        with cython.critical_section(self):
            source = self.source
        if isinstance(source, Exchange):
            source.interrupt()  # The reader then closes it.

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        self.close()

    def __del__(self):
        self.let_go()


@cython.final
cdef class AsyncEventIterator(Pump):
    """AsyncEventIterator()\n--\n
    What `aiter_chat` and `aiter_sse` return: an async iterator of events, and an async context manager.

    It closes its source at the end and on `aclose()`.
    """

    def __aiter__(self):
        return self

    def __anext__(self):
        cdef NextEvent step = NextEvent.__new__(NextEvent)
        step.pump = self
        return step

    def _expect_end(self):
        """The caller's own protocol has ended, so closing may drain the body to keep the connection."""
        if self.decoder is not None:
            self.decoder.complete = True

    async def aclose(self):
        """Closes the source. A read that another task is waiting in ends with `TruncatedStreamError`."""
        self.abandon()
        closing = self.let_go()
        if closing is not None:
            await closing

    async def __aenter__(self):
        return self

    async def __aexit__(self, kind, error, traceback):
        await self.aclose()


@cython.final
@cython.freelist(8)
cdef class NextEvent:
    """The awaitable of one event. It does what a coroutine would, without a frame to allocate."""

    cdef Pump pump  # None once it has finished.
    cdef object waiting  # The source's awaitable, while there is one: a read or, if `closing`, the close.
    cdef bint closing
    cdef bint entered
    cdef bint suspended
    cdef bint has_read

    cdef inline object advance(self, object value, object error):
        """The event, `END` or, if it sets `suspended`, what the source yielded."""
        cdef Pump pump = self.pump
        if pump is None:
            raise RuntimeError("this awaitable has been used already")
        if not self.entered:
            if error is not None:
                self.pump = None
                raise error
            pump.enter()
            self.entered = True
        try:
            return self.run(pump, value, error)
        finally:
            if not self.suspended:
                self.pump = None
                pump.leave()

    cdef inline object run(self, Pump pump, object value, object error):
        self.suspended = False
        while True:
            if self.waiting is None:
                if pump.has_event():
                    return pump.decoder.take()
                if pump.deadline is not None:
                    pump.keep_time(not self.has_read)
                    self.has_read = True
                self.closing = not pump.wants_more()
                if self.closing:
                    if (closing := pump.let_go()) is None:
                        pump.raise_fault()
                        return END
                    self.wait_for(closing)
            failure = None
            try:
                if self.waiting is None:
                    reading = next_of(pump.chunks)
                    self.wait_for(reading if pump.deadline is None else (<AsyncDeadline>pump.deadline).watch(reading))
                result = self.resume(value, error)
            except StopAsyncIteration:
                result = END
            except BaseException as raised:
                if self.closing:
                    self.waiting = None
                    if pump.decoder.fault is not None and not isinstance(pump.decoder.fault, Exception):
                        pump.decoder.fail(TruncatedStreamError(INTERRUPTED))  # This cancellation stands for that one.
                    raise
                result, failure = None, raised
            if self.suspended:
                if pump.deadline is not None and not self.closing:
                    (<AsyncDeadline>pump.deadline).suspended(result)
                return result
            self.waiting = None
            if value is not None or error is not None:
                value = error = None
            if self.closing:
                continue
            if pump.deadline is not None:
                failure = (<AsyncDeadline>pump.deadline).settle(failure)
            if failure is None:
                pump.give(result)
            else:
                pump.source_raised(failure)

    cdef inline int wait_for(self, object awaitable) except -1:
        direct = PyIter_Check(awaitable) or type(awaitable) is Coroutine
        self.waiting = awaitable if direct else awaitable.__await__()
        return 0

    cdef inline object resume(self, object value, object error):
        cdef PyObject* reference
        if error is None:
            self.suspended = PyIter_Send(self.waiting, value, &reference) == PYGEN_NEXT
            result = <object>reference
            Py_DECREF(result)
            return result
        if not hasattr(self.waiting, "throw"):
            raise error
        try:
            result = self.waiting.throw(error)
        except StopIteration as stop:
            return stop.value
        self.suspended = True
        return result

    def __await__(self):
        return self

    def __iter__(self):
        return self

    def __next__(self):
        return self.send(None)

    def send(self, value):
        return self.as_generator(self.advance(value, None))

    def throw(self, error, value=None, traceback=None):
        return self.as_generator(self.advance(None, value or error))

    cdef object as_generator(self, object result):
        if self.suspended:
            return result
        raise StopAsyncIteration if result is END else StopIteration(result)

    def close(self):
        cdef Pump pump = self.pump
        waiting, self.waiting, self.pump = self.waiting, None, None
        if pump is not None and self.entered:
            if pump.deadline is not None:
                (<AsyncDeadline>pump.deadline).settle(None)
            pump.source_raised(TruncatedStreamError(INTERRUPTED))
            pump.leave()
            if hasattr(waiting, "close"):
                waiting.close()


# A `raise StopIteration(event)` in Cython builds a traceback, which costs more than decoding the event.
# These two slots end the `await` as the interpreter's own awaitables do.

cdef PySendResult send_slot(PyObject* step, PyObject* value, PyObject** out) except PYGEN_ERROR:
    out[0] = NULL
    result = (<NextEvent>step).advance(<object>value, None)
    if result is END:
        PyErr_SetNone(StopAsyncIteration)
        return PYGEN_ERROR
    Py_INCREF(result)
    out[0] = <PyObject*>result
    return PYGEN_NEXT if (<NextEvent>step).suspended else PYGEN_RETURN


cdef PyObject* next_slot(PyObject* step) noexcept:
    cdef PyObject* out
    if (<sendfunc><void*>send_slot)(step, <PyObject*>None, &out) != PYGEN_RETURN:
        return out
    PyErr_SetObject(StopIteration, <object>out)  # An event is neither a tuple nor an exception, so this is its value.
    Py_DECREF(<object>out)
    return NULL


(<SlotsOfType*><PyTypeObject*>NextEvent).tp_as_async.am_send = <sendfunc><void*>send_slot
(<SlotsOfType*><PyTypeObject*>NextEvent).tp_iternext = next_slot


cdef EventIterator pull(source, LineDecoder decoder, bint events_only, first_event_timeout, idle_timeout):
    cdef EventIterator pump = EventIterator.__new__(EventIterator)
    pump.decoder = decoder
    if first_event_timeout is not None or idle_timeout is not None:
        pump.deadline = Deadline(first_event_timeout, idle_timeout)
    if type(source) is list or type(source) is tuple:
        pump.chunks = iter(source)
    elif type(source) is bytes:
        pump.chunks = iter((source,))
    elif type(source) is Generator:
        pump.source = pump.chunks = source
    else:
        pump.source = source = open_source(source)
        pump.chunks = source.open(events_only, pump.deadline) if isinstance(source, Exchange) else source.chunks
    return pump


cdef AsyncEventIterator pull_async(source, LineDecoder decoder, bint events_only, first_event_timeout, idle_timeout):
    cdef AsyncEventIterator pump = AsyncEventIterator.__new__(AsyncEventIterator)
    pump.decoder = decoder
    if first_event_timeout is not None or idle_timeout is not None:
        pump.deadline = AsyncDeadline(first_event_timeout, idle_timeout)
    if type(source) is not AsyncGenerator:
        source = open_async_source(source)
    if type(source) is AsyncGenerator:
        pump.source = pump.chunks = source
    elif isinstance(source, AsyncResponse):
        pump.chunks = source.open(events_only)
        pump.source, pump.releaser = source, source.releaser()
    else:
        pump.chunks = source
    return pump


def read(LineDecoder decoder not None, chunks):
    """For the drop-ins: it closes nothing, and wraps no error."""
    cdef EventIterator pump = EventIterator.__new__(EventIterator)
    pump.decoder, pump.chunks, pump.bare = decoder, iter(chunks), True
    return pump


def aread(LineDecoder decoder not None, chunks):
    cdef AsyncEventIterator pump = AsyncEventIterator.__new__(AsyncEventIterator)
    pump.decoder, pump.chunks, pump.bare = decoder, aiter(chunks), True
    return pump


def iter_sse(
    source, *, last_event_id="", max_event_size=67108864, loads=None,
    first_event_timeout=None, idle_timeout=None,
):
    """The `ServerSentEvent`s of a response, an iterable of bytes or a binary file, read as they are asked for.

    `first_event_timeout` and `idle_timeout` are the seconds to wait for the first event and for each other one,
    before `StreamTimeoutError`. The other options are `SSEDecoder`'s.
    """
    decoder = SSEDecoder(max_event_size, last_event_id, loads)
    return pull(source, decoder, True, first_event_timeout, idle_timeout)


def iter_chat(
    source, *, dialect=None, lenient=False, think_tags=False, max_event_size=67108864, loads=None,
    first_event_timeout=None, idle_timeout=None,
):
    """The chat events of a response, an iterable of bytes or a binary file, read as they are asked for.

    `first_event_timeout` and `idle_timeout` are the seconds to wait for the first event and for each other one,
    before `StreamTimeoutError`. The other options are `ChatDecoder`'s.
    """
    cdef ChatDecoder decoder = ChatDecoder.__new__(ChatDecoder)
    decoder.open(dialect, lenient, max_event_size, loads, think_tags)
    return pull(source, decoder, False, first_event_timeout, idle_timeout)


def aiter_sse(
    source, *, last_event_id="", max_event_size=67108864, loads=None,
    first_event_timeout=None, idle_timeout=None,
):
    """`iter_sse` for async sources, on asyncio or trio."""
    decoder = SSEDecoder(max_event_size, last_event_id, loads)
    return pull_async(source, decoder, True, first_event_timeout, idle_timeout)


def aiter_chat(
    source, *, dialect=None, lenient=False, think_tags=False, max_event_size=67108864, loads=None,
    first_event_timeout=None, idle_timeout=None,
):
    """`iter_chat` for async sources, on asyncio or trio."""
    cdef ChatDecoder decoder = ChatDecoder.__new__(ChatDecoder)
    decoder.open(dialect, lenient, max_event_size, loads, think_tags)
    return pull_async(source, decoder, False, first_event_timeout, idle_timeout)
