cimport cython
from cpython.iterator cimport PyIter_Check
from cpython.object cimport PyObject
from cpython.ref cimport Py_DECREF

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
    bint PyCoro_CheckExact(object awaitable)

cdef object END

cdef class Step

# What an iterator does in a step. Each function is given the iterator.
ctypedef struct Course:
    # Claims it for the step, or raises.
    int (*enter)(object) except -1
    # Takes what was sent or thrown. Gives the item, `END` or, if `resume` left the step `suspended`, what that gave.
    object (*run)(object, Step, object, object)
    # Undoes `enter`. The flag says that the step was closed while it waited.
    int (*leave)(object, bint) except -1


@cython.final
cdef class Step:
    cdef object iterator  # None once the step has finished.
    cdef const Course* course
    cdef object waiting  # The source's awaitable, while there is one: a read or, if `closing`, the close.
    cdef bint closing
    cdef bint entered
    cdef bint suspended
    cdef bint has_read

    cdef object advance(self, object value, object error)
    cdef object as_generator(self, object result)

    cdef inline int wait_for(self, object awaitable) except -1:
        direct = PyIter_Check(awaitable) or PyCoro_CheckExact(awaitable)
        self.waiting = awaitable if direct else awaitable.__await__()
        return 0

    cdef inline object resume(self, object value, object error):
        """Drives `waiting`. This gives its result or, if it sets `suspended`, what it yielded."""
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


cdef Step new_step(object iterator, const Course* course)


cdef inline object next_of(object source):
    """`anext(source)`, without the call."""
    cdef PyAsyncMethods* slots = (<SlotsOfType*>(<PyObject*>source).ob_type).tp_as_async
    return anext(source) if slots == NULL or slots.am_anext == NULL else slots.am_anext(source)
