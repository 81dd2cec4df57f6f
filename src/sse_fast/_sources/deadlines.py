"""The time that is left for the next event, and the end of an async read that outlasts it."""

from __future__ import annotations

import sys
from collections.abc import Awaitable
from time import monotonic
from typing import Any

from sse_fast._errors import StreamTimeoutError

_LONGEST_WAIT = 2_000_000.0  # Seconds. A socket's timeout must fit an int as milliseconds.
_SECOND_LOOK = 0.001


def running_trio() -> Any:
    """The trio module if trio runs this code, and otherwise None."""
    try:
        sys.modules["trio"].lowlevel.current_task()
    except (KeyError, RuntimeError):
        return None
    return sys.modules["trio"]


class Deadline:
    """`idle_timeout` bounds the wait for the first event too, unless `first_event_timeout` is given."""

    def __init__(self, first_event_timeout: float | None, idle_timeout: float | None) -> None:
        for name, seconds in (("idle_timeout", idle_timeout), ("first_event_timeout", first_event_timeout)):
            if seconds is not None:
                if not seconds > 0:
                    raise ValueError(f"{name} must be None or more than 0 seconds, not {seconds!r}")
                self.name, self.limit = name, min(seconds, _LONGEST_WAIT)
        self.idle_timeout = _LONGEST_WAIT if idle_timeout is None else min(idle_timeout, _LONGEST_WAIT)
        self.due = 0.0

    def start(self) -> None:
        """The caller begins to wait for an event."""
        if self.due:
            self.name, self.limit = "idle_timeout", self.idle_timeout
        self.due = monotonic() + self.limit

    def left(self) -> float:
        return self.due - monotonic()

    def bound(self, timeout: float | None) -> float:
        """The timeout for a blocking call that has `timeout` of its own."""
        left = self.left()
        if left <= 0:
            raise TimeoutError("the deadline has passed")
        return left if timeout is None or left < timeout else timeout

    def error(self) -> StreamTimeoutError:
        return StreamTimeoutError(f"no event came within {self.name}={self.limit:g} seconds")

    def cancel(self) -> None:
        """There will be no more waits."""


class AsyncDeadline(Deadline):
    """Cancels a read that is late. On asyncio one timer serves many reads: it is set again only when it goes off."""

    def __init__(self, first_event_timeout: float | None, idle_timeout: float | None) -> None:
        super().__init__(first_event_timeout, idle_timeout)
        self.trio: Any = None
        self.timer: Any = None
        self.timer_due = 0.0
        self.task: Any = None  # The reader, while a read is suspended,
        self.cancels = 0  # the cancellations that others had asked of it before,
        self.blocker: Any = None  # and the future that it waits for, or None if it has only yielded its turn.
        self.fired = False

    def start(self) -> None:
        if not self.due:
            self.trio = running_trio()
        Deadline.start(self)

    def watch(self, read: Awaitable[Any]) -> Awaitable[Any]:
        return read if self.trio is None else self._in_cancel_scope(read)

    async def _in_cancel_scope(self, read: Awaitable[Any]) -> Any:
        with self.trio.move_on_after(max(self.left(), 0)):
            return await read
        raise self.error()

    def suspended(self, blocker: Any) -> None:
        if self.trio is not None:
            return
        self.blocker = blocker
        if self.task is None:
            self.task = sys.modules["asyncio"].current_task()
            self.cancels = self.task.cancelling()
        if self.timer is None or self.due < self.timer_due:  # The idle timeout may be shorter than the first.
            self.cancel()
            self._set_timer(self.task.get_loop())

    def _set_timer(self, loop: Any) -> None:
        self.timer, self.timer_due = loop.call_later(max(self.left(), _SECOND_LOOK), self._go_off), self.due

    def _go_off(self) -> None:
        self.timer = None
        if self.task is None or self.fired:
            return
        # A reader that can run has data, or is tidying up. Cancelled there, httpx would lose the connection for good.
        if self.left() > 0 or self.blocker is None or self.blocker.done():
            self._set_timer(self.task.get_loop())
        else:
            self.fired = self.task.cancel()

    def settle(self, error: BaseException | None) -> BaseException | None:
        """A read has ended, with `error` or without. Gives the error that the stream has, if any."""
        task, self.task, self.blocker = self.task, None, None
        if not self.fired:
            return error
        self.fired = False
        also_cancelled = task.uncancel() > self.cancels
        return error if also_cancelled and error is not None else self.error()

    def cancel(self) -> None:
        if self.timer is not None:
            self.timer.cancel()
            self.timer = None
