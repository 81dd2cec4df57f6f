"""The failure of a writer."""

from sse_fast._errors import StreamError


class UnwritableError(StreamError):
    """The target dialect cannot say what the events do, or saying it needs more than `max_held_size`."""
