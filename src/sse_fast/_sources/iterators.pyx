"""Iterators that pull from a source only when they are asked for an event.

Each owns its decoder. It delivers the decoder's events, then closes the source, then raises the fault if there is one.
"""

cimport cython

from sse_fast._chat.decoder cimport ChatDecoder
from sse_fast._framing.lines cimport LineDecoder
from sse_fast._framing.sse cimport SSEDecoder
from sse_fast._sources.deadlines cimport AsyncDeadline, Deadline
from sse_fast._steps cimport END, Course, Step, new_step, next_of

from types import AsyncGeneratorType, GeneratorType, GenericAlias

from sse_fast._errors import StreamError, TransportError, TruncatedStreamError
from sse_fast._sources.adapters import open_async_source, open_source
from sse_fast._sources.async_http import AsyncResponse
from sse_fast._sources.http import Exchange

cdef str INTERRUPTED = "an earlier read was interrupted, which ended the stream"
cdef str CLOSED = "the iterator was closed while it was being read"
cdef object Generator = GeneratorType
cdef object AsyncGenerator = AsyncGeneratorType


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
        return new_step(self, &NEXT_EVENT)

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


cdef int enter_step(object iterator) except -1:
    return (<Pump>iterator).enter()


cdef object run_step(object iterator, Step step, object value, object error):
    cdef Pump pump = <Pump>iterator
    while True:
        if step.waiting is None:
            if pump.has_event():
                return pump.decoder.take()
            if pump.deadline is not None:
                pump.keep_time(not step.has_read)
                step.has_read = True
            step.closing = not pump.wants_more()
            if step.closing:
                if (closing := pump.let_go()) is None:
                    pump.raise_fault()
                    return END
                step.wait_for(closing)
        failure = None
        try:
            if step.waiting is None:
                reading = next_of(pump.chunks)
                step.wait_for(reading if pump.deadline is None else (<AsyncDeadline>pump.deadline).watch(reading))
            result = step.resume(value, error)
        except StopAsyncIteration:
            result = END
        except BaseException as raised:
            if step.closing:
                step.waiting = None
                if pump.decoder.fault is not None and not isinstance(pump.decoder.fault, Exception):
                    pump.decoder.fail(TruncatedStreamError(INTERRUPTED))  # This cancellation stands for that one.
                raise
            result, failure = None, raised
        if step.suspended:
            if pump.deadline is not None and not step.closing:
                (<AsyncDeadline>pump.deadline).suspended(result)
            return result
        step.waiting = None
        if value is not None or error is not None:
            value = error = None
        if step.closing:
            continue
        if pump.deadline is not None:
            failure = (<AsyncDeadline>pump.deadline).settle(failure)
        if failure is None:
            pump.give(result)
        else:
            pump.source_raised(failure)


cdef int leave_step(object iterator, bint interrupted) except -1:
    cdef Pump pump = <Pump>iterator
    if interrupted:
        if pump.deadline is not None:
            (<AsyncDeadline>pump.deadline).settle(None)
        pump.source_raised(TruncatedStreamError(INTERRUPTED))
    pump.leave()
    return 0


cdef Course NEXT_EVENT
NEXT_EVENT.enter = enter_step
NEXT_EVENT.run = run_step
NEXT_EVENT.leave = leave_step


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
