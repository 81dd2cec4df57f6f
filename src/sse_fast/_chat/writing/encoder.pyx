"""The public encoder, and the iterators that drive it from events."""

cimport cython

from sse_fast._chat.events cimport Done
from sse_fast._chat.writing.writer cimport Writer
from sse_fast._steps cimport END, Course, Step, new_step, next_of

import logging

from sse_fast._chat.writing.errors import UnwritableError
from sse_fast._chat.writing.targets import target_of
from sse_fast._errors import ProviderError, StreamError, TruncatedStreamError

cdef object logger = logging.getLogger("sse_fast.writing")


@cython.final
cdef class ChatEncoder:
    """ChatEncoder(dialect, *, id=None, model=None, describe=None, source=None, include_usage=True,
        max_held_size=67108864)\n--\n
    Writes chat events as the stream of `openai`, `anthropic` or `responses`. It does no I/O.

    `source` is the decoder, iterator or response that the events come from. It tells their dialect, and the id and
    model unless those are given. `describe` turns an error into the message that the client may see.
    """

    cdef Writer writer
    cdef object describe
    cdef bint busy
    cdef bint broken  # An event raised, and is missing from the answer.
    cdef readonly bint ended
    """Whether the last event or an error has been written."""
    cdef readonly object error
    """The error that has been written, or None."""

    def __init__(
        self, str dialect not None, *, str id=None, str model=None, describe=None, source=None,
        bint include_usage=True, Py_ssize_t max_held_size=67108864,
    ):
        self.configure(dialect, id, model, describe, source, include_usage, max_held_size)

    cdef int configure(
        self, str dialect, str id, str model, object describe, object source, bint include_usage, Py_ssize_t limit
    ) except -1:
        cdef Writer writer = target_of(dialect).writer()
        writer.configure(source, id, model, limit, include_usage)
        with cython.critical_section(self):
            if self.writer is not None:
                raise RuntimeError("an encoder serves one stream")
            self.writer, self.describe = writer, describe
        return 0

    cdef inline int enter(self) except -1:
        with cython.critical_section(self):
            if self.writer is None:
                raise RuntimeError("the encoder's __init__ was not called")
            if self.busy:
                raise RuntimeError("the encoder is already in use")
            self.busy = True
        return 0

    cdef inline void leave(self) noexcept:
        with cython.critical_section(self):
            self.busy = False

    cpdef bytes encode(self, event):
        """The bytes to send for one event, which may be none. After `Done` or an error there are never any."""
        self.enter()
        try:
            if self.ended:
                return b""
            if self.broken:
                raise RuntimeError("an earlier event could not be written, so only fail() can follow")
            try:
                self.ended = self.writer.write(event)
            except (UnwritableError, RecursionError) as error:
                self.write_error(error)
            except BaseException:
                self.broken = True
                raise
            return self.writer.out.take()
        finally:
            self.leave()

    cpdef bytes fail(self, error):
        """The error event that ends the stream. The error's text is logged, and sent only through `describe`."""
        self.enter()
        try:
            if self.ended:
                return b""
            self.write_error(error)
            return self.writer.out.take()
        finally:
            self.leave()

    cpdef bytes finish(self):
        """Says that there are no more events. If `Done` was not among them, this gives an error event."""
        return b"" if self.ended else self.fail(TruncatedStreamError("the events ended without Done"))

    cdef int write_error(self, object error) except -1:
        self.ended, self.error = True, error
        self.writer.out.drop_unfinished()
        logger.error("the stream failed", exc_info=error)
        name = type(error).__name__
        message = f"the stream failed on the server with {name}" if self.describe is None else self.describe(error)
        if isinstance(error, ProviderError):
            self.writer.write_error(str(message), error.status, error.code or name, error.retryable)
        else:
            self.writer.write_error(str(message), None, name, True)
        return 0


cdef class Encoded:
    """Encoded()\n--\n
    What the sync and the async stream share.
    """

    cdef ChatEncoder encoder
    cdef object events  # None once they are closed.

    def __init__(self):
        raise TypeError("use encode_chat or aencode_chat")

    @property
    def ended(self):
        """Whether the last event or an error has been written."""
        return self.encoder is not None and self.encoder.ended

    @property
    def error(self):
        """The error that has been written, or None."""
        return None if self.encoder is None else self.encoder.error


@cython.final
cdef class EncodedStream(Encoded):
    """EncodedStream()\n--\n
    What `encode_chat` returns: an iterator of bytes, and a context manager.

    It closes its events at the end and on `close()`.
    """

    def __iter__(self):
        return self

    def __next__(self):
        cdef ChatEncoder encoder = self.encoder
        cdef bytes part = b""
        with cython.critical_section(self):
            events = self.events
        if events is None:
            raise StopIteration
        try:
            while encoder.error is None:
                # Reading on after `Done` lets the source keep its connection.
                event = next(events, END)
                if event is END or encoder.ended:
                    part = encoder.finish()
                    break
                part = encoder.encode(event)
                if part:
                    return part
        except StreamError as error:
            part = encoder.fail(error)
        except BaseException:
            self.close()
            raise
        self.close()
        if part:
            return part
        raise StopIteration

    cpdef close(self):
        """Stops writing, and closes the events."""
        with cython.critical_section(self):
            events, self.events = self.events, None
        closer = getattr(events, "close", None)
        if closer is not None:
            closer()

    def __enter__(self):
        return self

    def __exit__(self, kind, error, traceback):
        self.close()


@cython.final
cdef class AsyncEncodedStream(Encoded):
    """AsyncEncodedStream()\n--\n
    What `aencode_chat` returns: an async iterator of bytes, and an async context manager.

    It closes its events at the end and on `aclose()`.
    """

    cdef bint is_plain  # The events are not async.
    cdef bint busy
    cdef bint abandoned  # `aclose` has been called.
    cdef bytes last  # What is to be given once the events are closed,
    cdef object failure  # and what is to be raised.

    def __aiter__(self):
        return self

    def __anext__(self):
        return new_step(self, &NEXT_PART)

    cdef inline object read(self, Step step, object value, object error):
        """The next part, `END` or, if the step is suspended, what the events yielded."""
        cdef ChatEncoder encoder = self.encoder
        if encoder is None or (self.abandoned and step.waiting is None):
            return END
        # Reading on after `Done` lets the source keep its connection.
        while step.waiting is not None or (self.events is not None and encoder.error is None):
            if self.is_plain:
                event = next(self.events, END)
            else:
                if step.waiting is None:
                    step.waiting = next_of(self.events)
                    if type(step.waiting) is not Step:
                        step.wait_for(step.waiting)
                if type(step.waiting) is Step:  # One of our own iterators ends without an exception.
                    event = (<Step>step.waiting).advance(value, error)
                    step.suspended = (<Step>step.waiting).suspended
                else:
                    event = step.resume(value, error)
                if step.suspended:
                    return event
                step.waiting = value = error = None
            if event is END or encoder.ended:
                break
            if part := encoder.encode(event):
                return part
        # Also after a cancelled read, which has closed the events: whoever reads on gets no quiet end.
        self.last = self.last or encoder.finish()
        return END

    cdef int read_raised(self, object error) except -1:
        try:
            if isinstance(error, StopAsyncIteration):
                self.last = self.encoder.finish()
            elif isinstance(error, StreamError):
                self.last = self.encoder.fail(error)
            else:
                self.failure = error
        except BaseException as failure:  # From `describe`.
            self.failure = failure
        return 0

    cdef object end(self, Step step, object value, object error):
        """Closes the events, and then raises the failure, or gives the last part or `END`."""
        try:
            if not step.closing:
                step.closing, step.waiting = True, None
                if (closing := self.let_go()) is not None:
                    step.wait_for(closing)
            if step.waiting is not None:
                result = step.resume(value, error)
                if step.suspended:
                    return result
            if self.failure is not None:
                raise self.failure
        finally:
            if not step.suspended:
                self.failure = None
        part, self.last = self.last, None
        return part or END

    cdef object let_go(self):
        """Closes the events. For async ones, this gives the awaitable that does so."""
        with cython.critical_section(self):
            events, self.events = self.events, None
        closer = None if events is None else getattr(events, "close" if self.is_plain else "aclose", None)
        closing = None if closer is None else closer()
        return None if self.is_plain else closing

    async def aclose(self):
        """Stops writing, and closes the events."""
        self.abandoned, self.last = True, None
        closing = self.let_go()
        if closing is not None:
            await closing

    async def __aenter__(self):
        return self

    async def __aexit__(self, kind, error, traceback):
        await self.aclose()


cdef int enter_step(object iterator) except -1:
    cdef AsyncEncodedStream stream = <AsyncEncodedStream>iterator
    with cython.critical_section(stream):
        if stream.busy:
            raise RuntimeError("the stream is already being read")
        stream.busy = True
    return 0


cdef object run_step(object iterator, Step step, object value, object error):
    cdef AsyncEncodedStream stream = <AsyncEncodedStream>iterator
    if step.closing:
        return stream.end(step, value, error)
    try:
        part = stream.read(step, value, error)
        if part is not END:
            return part
    except BaseException as raised:
        stream.read_raised(raised)
    return stream.end(step, None, None)


cdef int leave_step(object iterator, bint interrupted) except -1:
    cdef AsyncEncodedStream stream = <AsyncEncodedStream>iterator
    with cython.critical_section(stream):
        stream.busy = False
    return 0


cdef Course NEXT_PART
NEXT_PART.enter = enter_step
NEXT_PART.run = run_step
NEXT_PART.leave = leave_step


cdef object source_of(object events):
    """What knows the events' id, model and dialect: the `Done` of a list, or else the iterator itself."""
    if isinstance(events, (list, tuple)):
        return events[-1] if events and type(events[-1]) is Done else None
    return events


def encode_chat(
    events, str dialect not None, *, str id=None, str model=None, describe=None, source=None,
    bint include_usage=True, Py_ssize_t max_held_size=67108864,
):
    """The body of a `text/event-stream` response in `dialect`, part by part. The options are `ChatEncoder`'s.

    A `StreamError` from `events` is written as the dialect's error event, and nothing follows it.
    """
    cdef EncodedStream stream = EncodedStream.__new__(EncodedStream)
    source = source_of(events) if source is None else source
    stream.encoder = ChatEncoder.__new__(ChatEncoder)
    stream.encoder.configure(dialect, id, model, describe, source, include_usage, max_held_size)
    stream.events = iter(events)
    return stream


def aencode_chat(
    events, str dialect not None, *, str id=None, str model=None, describe=None, source=None,
    bint include_usage=True, Py_ssize_t max_held_size=67108864,
):
    """`encode_chat` as an async iterator, for async and plain events."""
    cdef AsyncEncodedStream stream = AsyncEncodedStream.__new__(AsyncEncodedStream)
    cdef ChatEncoder encoder = ChatEncoder.__new__(ChatEncoder)
    source = source_of(events) if source is None else source
    encoder.configure(dialect, id, model, describe, source, include_usage, max_held_size)
    stream.is_plain = not hasattr(events, "__aiter__")
    stream.encoder, stream.events = encoder, iter(events) if stream.is_plain else aiter(events)
    return stream
