"""The awaitable that the compiled async iterators give for each item."""

cimport cython
from cpython.exc cimport PyErr_SetNone, PyErr_SetObject
from cpython.object cimport PyObject, PyTypeObject
from cpython.ref cimport Py_DECREF, Py_INCREF

END = object()


@cython.final
@cython.freelist(8)
cdef class Step:
    """The awaitable of one item. It does what a coroutine would, without a frame to allocate."""

    cdef object advance(self, object value, object error):
        """The item, `END` or, if it sets `suspended`, what the source yielded."""
        iterator = self.iterator
        if iterator is None:
            raise RuntimeError("this awaitable has been used already")
        if not self.entered:
            if error is not None:
                self.iterator = None
                raise error
            self.course.enter(iterator)
            self.entered = True
        self.suspended = False
        try:
            return self.course.run(iterator, self, value, error)
        finally:
            if not self.suspended:
                self.iterator = None
                self.course.leave(iterator, False)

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
        iterator, waiting = self.iterator, self.waiting
        self.iterator = self.waiting = None
        if iterator is not None and self.entered:
            self.course.leave(iterator, True)
            if hasattr(waiting, "close"):
                waiting.close()


cdef Step new_step(object iterator, const Course* course):
    cdef Step step = Step.__new__(Step)
    step.iterator, step.course = iterator, course
    return step


# A `raise StopIteration(item)` in Cython builds a traceback, which costs more than decoding an event.
# These two slots end the `await` as the interpreter's own awaitables do.

cdef PySendResult send_slot(PyObject* step, PyObject* value, PyObject** out) except PYGEN_ERROR:
    out[0] = NULL
    result = (<Step>step).advance(<object>value, None)
    if result is END:
        PyErr_SetNone(StopAsyncIteration)
        return PYGEN_ERROR
    Py_INCREF(result)
    out[0] = <PyObject*>result
    return PYGEN_NEXT if (<Step>step).suspended else PYGEN_RETURN


cdef PyObject* next_slot(PyObject* step) noexcept:
    cdef PyObject* out
    if (<sendfunc><void*>send_slot)(step, <PyObject*>None, &out) != PYGEN_RETURN:
        return out
    PyErr_SetObject(StopIteration, <object>out)  # An item is neither a tuple nor an exception, so this is its value.
    Py_DECREF(<object>out)
    return NULL


(<SlotsOfType*><PyTypeObject*>Step).tp_as_async.am_send = <sendfunc><void*>send_slot
(<SlotsOfType*><PyTypeObject*>Step).tp_iternext = next_slot
