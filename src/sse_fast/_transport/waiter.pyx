"""What a task awaits while its connection has no data: a future, as far as a task looks, that is used again and again.

A real future wakes its task on the loop's next turn, which costs as much as decrypting and decoding the token.
"""

cimport cython

from asyncio import CancelledError, SelectorEventLoop

cdef extern from "Python.h":
    int PyContext_Enter(object context) except -1
    int PyContext_Exit(object context) except -1


@cython.final
cdef class Waiter:
    def __cinit__(self, loop):
        self.loop = loop
        # Other loops, such as Qt's, may run their callbacks inside one another. So may one that nest_asyncio patched.
        self.may_run_tasks = type(loop) is SelectorEventLoop or type(loop).__module__ == "uvloop"

    cdef Waiter begin(self):
        if self.callback is not None:
            raise RuntimeError("another task is reading this response")
        self.pending, self.yielded, self.error = True, False, None
        return self

    cdef int end_now(self) except -1:
        """Runs the task's next step. Only for a callback of the loop's, as the last thing that it does."""
        if not self.may_run_tasks or self.callback is None or hasattr(self.loop, "_nest_patched"):
            return self.end_soon(None)
        callback, context = self.callback, self.context
        PyContext_Enter(context)
        self.pending, self.callback, self.context = False, None, None
        try:
            callback(self)
        finally:
            PyContext_Exit(context)
        return 0

    cdef int end_soon(self, object error) except -1:
        if not self.pending:
            return 0
        callback, context = self.callback, self.context
        self.pending, self.error, self.callback, self.context = False, error, None, None
        if callback is not None and not self.loop.is_closed():
            self.loop.call_soon(callback, self, context=context)
        return 0

    def __await__(self):
        return self

    def __iter__(self):
        return self

    def __next__(self):
        if self.yielded:
            raise StopIteration  # The task has called `result`, and would have thrown an error in.
        self.yielded = self._asyncio_future_blocking = True
        return self

    def get_loop(self):
        return self.loop

    def add_done_callback(self, callback, *, context):
        self.callback, self.context = callback, context

    def cancel(self, msg=None):
        if not self.pending:
            return False
        self.end_soon(CancelledError() if msg is None else CancelledError(msg))
        return True

    def cancelled(self):
        return isinstance(self.error, CancelledError)

    def done(self):
        return not self.pending

    def result(self):
        if self.error is not None:
            try:
                raise self.error
            finally:
                self.error = None  # Its traceback leads back here.
