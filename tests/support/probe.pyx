"""What only compiled code can reach: the index itself, and a dialect that reads more than the real one."""

from sse_fast._chat.dialects.openai.reading cimport Reader
from sse_fast._json.frame cimport USUAL_NODES, Frame
from sse_fast._json.index cimport Node


cdef object rebuilt(Frame frame, int node):
    if frame.is_object(node):
        return {name: rebuilt(frame, member) for name, member in frame.members(node).items()}
    if frame.is_array(node):
        elements = []
        node = frame.first(node)
        while node:
            elements.append(rebuilt(frame, node))
            node = frame.next(node)
        return elements
    value = (frame.text(node) or "") if frame.is_string(node) else frame.value(node)
    assert frame.filled(node) == bool(value) and frame.is_true(node) == (value is True)
    assert frame.integer(node) == (value if type(value) is int else None)
    return value


def indexed(bytes raw):
    """The object as the index finds it, without its null members, and its member `a`. None if the index declines."""
    cdef Node[USUAL_NODES] nodes
    cdef Frame frame = Frame.__new__(Frame)
    try:
        if frame.index(raw, len(raw), nodes):
            return rebuilt(frame, frame.root), rebuilt(frame, frame.get(frame.root, "a"))
    finally:
        frame.release()


cdef class Curious(Reader):
    """Only `read` is new. It drops a frame that is `muted`, and counts those that have a `tick`."""

    cdef int ticks

    cdef bint read(self, Frame frame) except -1:
        if frame.equals(frame.get(frame.get(frame.root, "meta"), "muted"), "yes"):
            return True
        if frame.get(frame.root, "tick"):
            self.ticks += 1
            self.stream.model = str(self.ticks)
        return Reader.read(self, frame)
