"""Builds an SDK's chunk as a copy of one that the SDK built earlier in the same stream, with the values that changed.

A frame is recognised by its bytes, so only those values are parsed.
"""

cimport cython
from cpython.unicode cimport PyUnicode_AsUTF8AndSize

from sse_fast._json.parser cimport parse
from sse_fast._json.pattern cimport (
    ANY_SCALAR, ANY_SPACES, ANY_FILLED, FRAME_END, LARGEST_PATTERN, Found, Pattern, Span,
)
from sse_fast._json.scan cimport copy, cursor, spaces_end, string_end, string_value, value_end
from sse_fast.compat._decoders cimport SDKEvent
from sse_fast.compat._plans cimport CONSTANT, EACH, SCALAR, SEQUENCE, Node, plan

from sse_fast.compat._fields import fields_under

cdef enum:
    MAX_TEMPLATES = 12
    SMALL_FRAME = 400
    FREE_MISSES = 8  # After these, a stream that does not repeat is learned from less often.


@cython.final
@cython.no_gc
cdef class Template(Pattern):
    cdef str name
    cdef Node root
    cdef list nodes  # By span number.

    cdef cursor walk(self, Node node, cursor at) except? NULL:
        """Walks a plan beside the frame that it was made from, and gives the end of its value, or NULL."""
        cdef cursor end
        cdef bint escaped
        cdef Node child
        if node.kind == CONSTANT or node.kind == SCALAR or node.kind == EACH:
            end = value_end(at, self.stop, 0)
            if end != NULL and node.kind != CONSTANT:
                if self.add_span(at, end, ANY_SCALAR if node.kind == SCALAR else ANY_FILLED, False):
                    self.nodes.append(node)
            return end
        # The frame ends in a NUL, which is no JSON token, so one byte can be looked at without a check.
        if at[0] != (c"[" if node.kind == SEQUENCE else c"{"):
            return NULL
        end = at + 1
        for child in node.children:
            at = spaces_end(end, self.stop)
            at = spaces_end(at + (at[0] == c","), self.stop)
            if node.kind != SEQUENCE:
                if at[0] != c'"' or (at := string_end(at + 1, self.stop, &escaped)) == NULL:
                    return NULL
                if (at := spaces_end(at + 1, self.stop))[0] != c":":
                    return NULL
                at = spaces_end(at + 1, self.stop)
            if (end := self.walk(child, at)) == NULL:
                return NULL
        at = spaces_end(end, self.stop)
        if node is self.root:
            self.add_span(end, at, ANY_SPACES, False)
        # A member that is left over has a name twice, and then the plan's order is not the frame's.
        if at[0] != (c"]" if node.kind == SEQUENCE else c"}"):
            return NULL
        return at + 1

    cdef object fill(self, cursor at, cursor stop):
        """The chunk for the frame `at`, or None."""
        cdef Found found
        cdef Span* hole = self.holes
        cdef bint escaped
        if self.match(at, stop, &found) != stop:
            return None
        while hole.accepts != FRAME_END and hole.accepts != ANY_SPACES:
            at, stop = found.starts[hole.number], found.ends[hole.number]
            if at[0] != c'"':
                value = parse(copy(at, stop), None)
            else:
                stop = string_end(at + 1, stop, &escaped)
                if (value := string_value(at + 1, stop, escaped)) is None:
                    return None
            if not (<Node>self.nodes[hole.number]).load(value):
                return None
            hole += 1
        return self.root.make()


@cython.final
cdef class Cloner:
    """It serves one stream, on one thread at a time, and nothing that it learns outlives that stream."""

    cdef object cast_to
    cdef list templates
    cdef str last_name
    cdef SDKEvent offered
    cdef readonly SDKEvent missed  # An event that has been read, and that the SDK has yet to see.
    cdef Py_ssize_t built, misses

    def __cinit__(self, cast_to):
        self.cast_to = cast_to
        self.templates = []

    def offer(self, SDKEvent event not None):
        """Notes that this event goes to the SDK, and returns it."""
        self.offered, self.missed = event, None
        return event

    def clone(self, SDKEvent event not None):
        """The event's chunk, or None."""
        cdef Py_ssize_t size, i = 0
        cdef cursor frame
        cdef Template template
        if event.utf8 is None:
            frame = <cursor>PyUnicode_AsUTF8AndSize(event.data, &size)
        else:
            frame, size = event.utf8, len(event.utf8)
        for template in self.templates:
            if template.name == event.event and (chunk := template.fill(frame, frame + size)) is not None:
                if i:
                    self.templates.insert(0, self.templates.pop(i))
                self.misses = 0
                return chunk
            i += 1
        self.missed = event
        return None

    def learn(self, chunk):
        """Learns from the chunk that the SDK built for the event offered last, and returns it."""
        event, self.offered = self.offered, None
        self.built += 1
        self.misses += 1
        if event is None:
            return chunk
        # A stream's first frame is like no other, and a large one seldom repeats unless it is one of a run.
        likely = self.built > 1 and (len(event.data) < SMALL_FRAME or event.event == self.last_name)
        self.last_name = event.event
        if likely and (self.misses <= FREE_MISSES or self.misses % 8 == 0):
            self.add_template(event, chunk)
        return chunk

    cdef add_template(self, SDKEvent event, object chunk):
        cdef Template template = Template.__new__(Template)
        if len(event.data) > LARGEST_PATTERN or (fields := fields_under(self.cast_to)) is None:
            return
        if not template.begin(event.encoded()):
            return
        template.name, template.nodes = event.event, []
        template.root = plan(parse(template.frame, None), chunk, fields)
        if template.root is not None and template.walk(template.root, template.base) != NULL:
            template.list_holes()
            self.templates.insert(0, template)
            del self.templates[MAX_TEMPLATES:]
