"""Clones an SDK stream's chunks straight from the connection, around the SDK's generators and the client's."""

cimport cython
from cpython.unicode cimport PyUnicode_DecodeUTF8

from sse_fast._framing.lines cimport is_ascii, starts
from sse_fast._framing.sse cimport SSEDecoder
from sse_fast._json.scan cimport cursor
from sse_fast.compat._clone cimport Cloner


cdef inline bint is_between_events(SSEDecoder decoder) noexcept:
    if decoder.tail.size or decoder.after_cr or decoder.strip_bom or decoder.first_data is not None:
        return False
    return decoder.name is None and decoder.next_id is None and decoder.next_retry is None


cdef bint is_utf8(const char* data, Py_ssize_t size) except -1:
    try:
        PyUnicode_DecodeUTF8(data, size, NULL)
    except UnicodeDecodeError:
        return False
    return True


@cython.final
cdef class Repeats:
    """Gives clones, and whatever `steps` gives to await. `decoder` is that of the SDK's events, which are paused.

    It stops at a frame that it cannot clone, at a fault, and when `steps` does. The SDK's events then go on from there.
    """

    cdef SSEDecoder decoder
    cdef object steps
    cdef Cloner cloner

    def __cinit__(self, SSEDecoder decoder not None, steps, Cloner cloner not None):
        self.decoder, self.steps, self.cloner = decoder, steps, cloner

    def __iter__(self):
        return self

    def __next__(self):
        cdef SSEDecoder decoder = self.decoder
        while decoder.first == NULL:
            if decoder.at != decoder.stop:
                decoder.resume(True)
            elif decoder.fault is not None or decoder.finished or (step := next(self.steps, None)) is None:
                raise StopIteration
            elif type(step) is not bytes:
                return step
            elif (chunk := self.only_frame(<bytes>step, len(<bytes>step))) is not None:
                return chunk
            else:
                decoder.push(step, True)
        if (chunk := self.cloner.clone(decoder.take())) is None:
            raise StopIteration
        return chunk

    cdef object only_frame(self, const char* part, Py_ssize_t size):
        """The chunk of a part that is exactly one `data` line and a blank one, if it repeats a frame, or None.

        That is the usual read of a live stream. It would leave the decoder as it is, for no pattern matches a line end.
        """
        cdef bint has_matched
        if size < 8 or not starts(part, size, b"data: ", 6) or not starts(part + size - 2, 2, b"\n\n", 2):
            return None
        if not is_between_events(self.decoder) or not (is_ascii(part, size) or is_utf8(part, size)):
            return None
        return self.cloner.repeat(None, <cursor>part + 6, size - 8, &has_matched)
