"""The line splitter under every compiled decoder, and what they share: limits, faults and `feed`.

- Lines are read in place. Only an unfinished one is copied, and it is not searched again.
- Where the reads are cut changes nothing: a line is refused when it and `held` pass the limit, whole or not.
- Events come before the fault that follows them, and a failed decoder stays failed.
"""

cimport cython
from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_CheckBuffer, PyObject_GetBuffer
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_GET_SIZE
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from cpython.ref cimport Py_CLEAR
from libc.string cimport memchr, memcpy

from sse_fast._errors import too_large

cdef enum:
    LARGEST_IDLE_BUFFER = 32 * 1024


@cython.final
@cython.no_gc
@cython.freelist(4)
cdef class Buffer:
    """Memory that is reused, and given back when it has grown large."""

    def __dealloc__(self):
        PyMem_Free(self.data)

    cdef int reserve(self, Py_ssize_t more) except -1:
        cdef Py_ssize_t wanted = self.size + more
        cdef char* data
        if wanted > self.capacity or self.data == NULL:
            wanted += wanted // 4 + 256
            if (data := <char*>PyMem_Realloc(self.data, wanted)) == NULL:
                raise MemoryError
            self.data, self.capacity = data, wanted
        return 0

    cdef int add(self, const char* start, Py_ssize_t size) except -1:
        self.reserve(size)
        memcpy(self.data + self.size, start, size)
        self.size += size
        return 0

    cdef void clear(self) noexcept:
        self.size = 0
        if self.capacity > LARGEST_IDLE_BUFFER:
            PyMem_Free(self.data)
            self.data = NULL
            self.capacity = 0


cdef inline const char* find(const char* at, const char* stop, char byte) noexcept:
    cdef const char* found = <const char*>memchr(at, byte, stop - at)
    return stop if found == NULL else found


def events_then_fault(list events, fault):
    yield from events
    raise fault


cdef class LineDecoder:
    cdef int start(self, Py_ssize_t limit) except -1:
        if limit < 1:
            raise ValueError("max_event_size must be at least 1")
        cdef Buffer tail = Buffer.__new__(Buffer)
        with cython.critical_section(self):
            if self.tail is not None:
                raise RuntimeError("a decoder reads one stream: make a new one instead of calling __init__ again")
            self.limit = limit
            self.strip_bom = True
            self.tail = tail
        return 0

    def feed(self, chunk):
        """Decodes `chunk` at once, and returns an iterator over the events that it completed."""
        return self.run(chunk, False)

    def finish(self):
        """Says that the input has ended, and returns an iterator over the last events."""
        return self.run(None, True)

    cdef object run(self, object chunk, bint last):
        cdef list events
        # The critical section guards the flag and the attributes. It is let go whenever Python code blocks.
        with cython.critical_section(self):
            if self.tail is None:
                raise RuntimeError("the decoder's __init__ was not called")
            if self.busy:
                raise RuntimeError("the decoder is in use, by another thread or by the call that led here")
            self.busy = True
            try:
                if self.fault is not None:
                    pass
                elif last:
                    self.end()
                elif self.finished:
                    raise RuntimeError("feed() was called after finish()")
                else:
                    self.push(chunk, False)
                events = [] if self.first == NULL else [<object>self.first]
                if self.rest is not None:
                    events += self.rest
                self.discard()
            finally:
                self.busy = False
            fault = self.fault
        if fault is None:
            return iter(events)
        if events:
            return events_then_fault(events, fault)
        raise fault.with_traceback(None)

    @cython.final
    cdef int push(self, object chunk, bint lazily) except -1:
        """Raises only where `chunk` is of the wrong kind. Any other error is left in `fault`.

        `lazily` lets it stop at the first event, and leave `chunk` set for `resume`.
        """
        cdef Py_buffer view
        if type(chunk) is bytes:
            self.chunk = chunk
            self.begin(PyBytes_AS_STRING(chunk), PyBytes_GET_SIZE(chunk))
            return self.resume(lazily)
        if isinstance(chunk, str):
            raise TypeError(
                "a decoder takes bytes, not str: text may already have lost line ends or split characters. "
                "Pass the response itself or its raw bytes, and open files in binary mode"
            )
        if not PyObject_CheckBuffer(chunk):
            raise TypeError(f"a decoder takes bytes, bytearray or memoryview, not {type(chunk).__name__}")
        PyObject_GetBuffer(chunk, &view, PyBUF_SIMPLE)
        try:
            self.begin(<const char*>view.buf, view.len)
            return self.resume(False)
        finally:
            PyBuffer_Release(&view)

    @cython.final
    cdef void begin(self, const char* start, Py_ssize_t size) noexcept:
        self.at = self.stop = start
        if size:
            self.stop += size
            if self.after_cr:
                self.after_cr = False
                self.at += start[0] == b"\n"
            self.lf = self.cr = NULL

    @cython.final
    cdef int resume(self, bint lazily) except -1:
        try:
            self.split(lazily)
        except BaseException as error:
            self.fail(error)
        if self.complete:
            self.at = self.stop
        if self.at == self.stop:
            self.chunk = None
        return 0

    cdef int end(self) except -1:
        cdef const char* line = b""
        cdef Py_ssize_t size = self.tail.size
        if self.finished:
            return 0
        self.finished = True
        if self.complete:
            return 0
        if size:
            line = self.tail.data
            if self.strip_bom and starts(line, size, b"\xef\xbb\xbf", 3):
                line += 3
                size -= 3
        try:
            self.on_end(line, size)
        except BaseException as error:
            self.fail(error)
        self.tail.clear()
        return 0

    cdef void discard(self) noexcept:
        """Drops the undelivered events, and the rest of the chunk."""
        self.at = self.stop
        self.taken = 0
        self.chunk = self.rest = None
        Py_CLEAR(self.first)

    def __dealloc__(self):
        Py_CLEAR(self.first)

    cdef int fail(self, object error) except -1:
        self.fault = error
        self.at = self.stop
        self.tail.clear()
        return 0

    cdef int split(self, bint lazily) except -1:
        cdef const char* at = self.at
        cdef const char* stop = self.stop
        cdef const char* end = NULL
        while at < stop and not self.complete:
            if (at[0] == b"\n" or at[0] == b"\r") and not self.tail.size:
                end = at
                self.deliver(at, 0)
            elif lazily and self.first != NULL:
                break
            elif self.tail.size:
                end = self.line_end(at)
                self.keep(at, end - at)
                if end < stop and not self.complete:
                    self.take_tail()
            elif not self.hopeful or (end := self.shortcut(at, at + min(stop - at, self.limit))) == NULL:
                end = self.line_end(at)
                if end == stop or end - at > self.limit - self.held:
                    self.keep(at, end - at)
                else:
                    self.deliver(at, end - at)
            if end == stop:
                at = stop
                break
            at = end + 1
            if end[0] == b"\r":
                if at == stop:
                    self.after_cr = True
                elif at[0] == b"\n":
                    at += 1
            if self.skips_blank and at < stop and at[0] == b"\n":
                at += 1
        self.at = at
        return 0

    @cython.final
    cdef const char* line_end(self, const char* at) noexcept:
        """The next line end, or `stop`. Each search resumes only once its last find has been passed."""
        if self.lf == NULL or self.lf < at:
            self.lf = find(at, self.stop, b"\n")
        if self.hopeful:  # Most of the chunk will need no search at all.
            return find(at, self.lf, b"\r")
        if self.cr == NULL or self.cr < at:
            self.cr = find(at, self.stop, b"\r")
        return self.lf if self.lf < self.cr else self.cr

    @cython.final
    cdef int take_tail(self) except -1:
        cdef Py_ssize_t size = self.tail.size
        self.tail.add(b"\n", 1)
        if not self.hopeful or self.shortcut(self.tail.data, self.tail.data + size + 1) == NULL:
            self.deliver(self.tail.data, size)
        self.tail.clear()
        return 0

    @cython.final
    cdef int keep(self, const char* start, Py_ssize_t size) except -1:
        cdef Py_ssize_t room = max(self.limit - self.held - self.tail.size, 0)
        # What fits is kept even when the rest does not, as it would have been had it come in a read of its own.
        self.tail.add(start, min(size, room))
        self.on_tail()
        if size > room and not self.complete:
            raise too_large(self.limit)
        return 0

    @cython.final
    cdef int deliver(self, const char* line, Py_ssize_t size) except -1:
        if self.strip_bom:
            self.strip_bom = False
            if starts(line, size, b"\xef\xbb\xbf", 3):
                return self.on_line(line + 3, size - 3)
        return self.on_line(line, size)

    cdef int on_line(self, const char* line, Py_ssize_t size) except -1:
        raise NotImplementedError

    cdef const char* shortcut(self, const char* line, const char* stop) except? NULL:
        return NULL

    cdef int on_tail(self) except -1:
        return 0

    cdef int on_end(self, const char* line, Py_ssize_t size) except -1:
        raise NotImplementedError
