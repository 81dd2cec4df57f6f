"""Clones an SDK stream's chunks straight from the connection, around the SDK's generators and the client's."""

cimport cython

from sse_fast._framing.lines cimport LineDecoder


@cython.final
cdef class Repeats:
    """Gives clones, and whatever `steps` gives to await. `decoder` is that of the SDK's events, which are paused.

    It stops at a frame that it cannot clone, at a fault, and when `steps` does. The SDK's events then go on from there.
    """

    cdef LineDecoder decoder
    cdef object steps, clone

    def __cinit__(self, LineDecoder decoder not None, steps, cloner):
        self.decoder, self.steps, self.clone = decoder, steps, cloner.clone

    def __iter__(self):
        return self

    def __next__(self):
        cdef LineDecoder decoder = self.decoder
        while decoder.first == NULL:
            if decoder.at != decoder.stop:
                decoder.resume(True)
            elif decoder.fault is not None or decoder.finished or (step := next(self.steps, None)) is None:
                raise StopIteration
            elif type(step) is bytes:
                decoder.push(step, True)
            else:
                return step
        if (chunk := self.clone(decoder.take())) is None:
            raise StopIteration
        return chunk
