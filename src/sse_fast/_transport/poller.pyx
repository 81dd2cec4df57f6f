"""Watches all the streaming sockets of one asyncio loop through one epoll object, which that loop watches in turn.

asyncio's own loop goes through five Python functions for each socket that is ready. This way it does so once a turn.
"""

cimport cython
from cpython.bytearray cimport PyByteArray_AS_STRING, PyByteArray_FromStringAndSize
from libc.errno cimport EAGAIN, errno

from sse_fast._transport.sockets cimport receive_now

import os
import select
from asyncio import SelectorEventLoop
from weakref import WeakValueDictionary

cdef extern from *:
    """
    #ifdef __linux__
    #include <sys/epoll.h>
    #define NEWS_EVENTS (EPOLLIN | EPOLLRDHUP | EPOLLET)
    #else  /* No poller is made. */
    #define NEWS_EVENTS 0
    #define EPOLLIN 1
    #endif
    """
    unsigned int EPOLLIN, NEWS_EVENTS

cdef enum:
    BUFFER_SIZE = 64 * 1024

# Only news is reported, which saves the kernel from looking at each socket again on the next turn.
cdef object NEWS = NEWS_EVENTS
cdef object pollers = WeakValueDictionary()


cdef Poller poller_of(object loop):
    """None where the loop's transports are as quick, or where its callbacks may run inside one another."""
    if not NEWS or not hasattr(select, "epoll") or type(loop) is not SelectorEventLoop:
        return None
    if hasattr(loop, "_nest_patched"):
        return None
    if (poller := pollers.get(loop)) is None:
        poller = pollers[loop] = Poller(loop)
    return poller


cdef class Watcher:
    cdef int receive(self, bytes data) except -1:
        """Takes what came from its socket, which is empty at the end. It runs no task."""
        raise NotImplementedError

    cdef int lose(self, object error) except -1:
        """Takes the error that its socket reported."""
        raise NotImplementedError

    cdef int deliver(self) except -1:
        """Passes on what it has received. Since then, other watchers' tasks may have done anything."""
        raise NotImplementedError


@cython.final
cdef class Poller:
    def __cinit__(self, loop):
        self.loop, self.watchers = loop, {}
        self.buffer = PyByteArray_FromStringAndSize(NULL, BUFFER_SIZE)

    cdef int watch(self, object descriptor, Watcher watcher) except -1:
        if self.epoll is None:
            self.epoll = select.epoll()
            self.loop.add_reader(self.epoll.fileno(), self.dispatch)
        self.epoll.register(descriptor, NEWS)
        self.watchers[descriptor] = watcher
        return 0

    cdef int unwatch(self, object descriptor) except -1:
        """It must come before the descriptor is closed."""
        del self.watchers[descriptor]
        self.epoll.unregister(descriptor)
        if not self.watchers:
            epoll, self.epoll = self.epoll, None
            self.loop.remove_reader(epoll.fileno())
            epoll.close()
        return 0

    cdef int read(self, object descriptor, unsigned int events, Watcher watcher) except -1:
        cdef char* buffer = PyByteArray_AS_STRING(self.buffer)
        cdef Py_ssize_t size = receive_now(descriptor, buffer, BUFFER_SIZE)
        cdef int code = errno
        if size < 0 and code != EAGAIN:
            return watcher.lose(OSError(code, os.strerror(code)))
        if size == BUFFER_SIZE or events != EPOLLIN:  # More data or the end may be there already, and is no news.
            self.epoll.modify(descriptor, NEWS)
        return 0 if size < 0 else watcher.receive(buffer[:size])

    def dispatch(self):
        cdef Watcher watcher
        cdef list ready = []
        # All sockets are read before any task runs, so the kernel's code and Python's each stay in the caches.
        for descriptor, events in <list>self.epoll.poll(0):
            if (watcher := self.watchers.get(descriptor)) is not None:
                self.read(descriptor, events, watcher)
                ready.append(watcher)
        try:
            for watcher in ready:
                watcher.deliver()
        except BaseException:  # A task's KeyboardInterrupt. The loop may be run again.
            for watcher in ready:
                self.loop.call_soon(deliver, watcher)
            raise


def deliver(Watcher watcher not None):
    watcher.deliver()
