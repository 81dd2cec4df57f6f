"""Watches all the streaming sockets of one asyncio loop through one epoll object, which that loop watches in turn.

asyncio's own loop goes through five Python functions for each socket that is ready. This way it does so once a turn.
"""

cimport cython

import select
from asyncio import SelectorEventLoop
from weakref import WeakValueDictionary

cdef object pollers = WeakValueDictionary()


cdef Poller poller_of(object loop):
    """None where the loop's transports are as quick, or where its callbacks may run inside one another."""
    if type(loop) is not SelectorEventLoop or not hasattr(select, "epoll") or hasattr(loop, "_nest_patched"):
        return None
    if (poller := pollers.get(loop)) is None:
        poller = pollers[loop] = Poller(loop)
    return poller


cdef class Watcher:
    cdef int receive(self) except -1:
        """Reads its socket, which may have nothing after all. It runs no task."""
        raise NotImplementedError

    cdef int deliver(self) except -1:
        """Passes on what it has received. Since then, other watchers' tasks may have done anything."""
        raise NotImplementedError


@cython.final
cdef class Poller:
    def __cinit__(self, loop):
        self.loop, self.watchers = loop, {}

    cdef int watch(self, object descriptor, Watcher watcher) except -1:
        if self.epoll is None:
            self.epoll = select.epoll()
            self.loop.add_reader(self.epoll.fileno(), self.dispatch)
        self.epoll.register(descriptor, select.EPOLLIN)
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

    def dispatch(self):
        cdef Watcher watcher
        cdef list ready = [self.watchers[(<tuple>event)[0]] for event in <list>self.epoll.poll(0)]
        # The kernel's code and Python's do not fit in the processor's caches together, so each gets a run of its own.
        for watcher in ready:
            watcher.receive()
        try:
            for watcher in ready:
                watcher.deliver()
        except BaseException:  # A task's KeyboardInterrupt. The loop may be run again.
            for watcher in ready:
                self.loop.call_soon(deliver, watcher)
            raise


def deliver(Watcher watcher not None):
    watcher.deliver()
