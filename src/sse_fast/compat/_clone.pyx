"""Makes an SDK's chunks by the plans of their shapes, in place of the SDK's builder and, where it can, of its loop.

How the builder treats a shape is the same in every stream, and is kept in the catalog. What the loop does with an event
depends on the request, so each stream finds that out anew: an event goes around the loop only after one with the same
name and outline has come through it unchanged. A frame that repeats another is recognised by its bytes alone.
"""

cimport cython
from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_AsUTF8AndSize
from libc.string cimport memcmp

from sse_fast._json.frame cimport USUAL_NODES, Frame
from sse_fast._json.index cimport Node
from sse_fast._json.pattern cimport ANY_SPACES, FRAME_END, MAX_SPANS, Found, Pattern, Patterns, Span
from sse_fast._json.scan cimport cursor
from sse_fast.compat._catalog cimport Catalog, catalog_of
from sse_fast.compat._decoders cimport SDKEvent
from sse_fast.compat._plans cimport Plan, plan_for
from sse_fast.compat._positions cimport Position
from sse_fast.compat._reuse cimport renewed
from sse_fast.compat._shapes cimport UNIFORM, Shape, Slot, find_shape, fresh, slot_value, slot_values, sort_of

cdef enum:
    MOST_OUTLINES = 64


cdef inline cursor data_of(SDKEvent event, Py_ssize_t* size) except NULL:
    """The event keeps these bytes alive."""
    cdef cursor start
    if event.utf8 is None:
        start = <cursor>PyUnicode_AsUTF8AndSize(event.data, size)
    else:
        start, size[0] = event.utf8, len(event.utf8)
    while size[0] and start[size[0] - 1] == c" ":
        size[0] -= 1
    return start


@cython.final
@cython.no_gc
cdef class ChunkPattern(Pattern):
    """Each of its spans, but for the padding, is a slot of one shape."""

    cdef str name
    cdef Plan plan
    cdef list values  # Those of the holes are the last frame's.
    cdef Slot[MAX_SPANS] slots  # By span number.
    cdef int[MAX_SPANS] slot_numbers

    cdef void find_slots(self, Frame frame, Shape* shape) noexcept:
        cdef int span, slot
        for span in range(self.span_count):
            for slot in range(shape.slot_count):
                if frame.nodes[shape.slots[slot].node].start == self.spans[span].start:
                    self.slots[span], self.slot_numbers[span] = shape.slots[slot], slot

    cdef bint fill(self, Found* found) except -1:
        """Takes the values of a frame that has matched. It gives False if a hole has one of another sort."""
        cdef Span* hole = self.holes
        cdef Slot* slot
        cdef cursor at, end
        while hole.accepts != FRAME_END and hole.accepts != ANY_SPACES:
            at, end, slot = found.starts[hole.number], found.ends[hole.number], self.slots + hole.number
            if slot.sort == UNIFORM:  # Only an index can tell the sort of another.
                if end - at != hole.end - hole.start or memcmp(at, self.base + hole.start, end - at) != 0:
                    return False
            elif sort_of(<Position>slot.position, at, end) != slot.sort or (value := slot_value(at, end)) is None:
                return False
            else:
                self.values[self.slot_numbers[hole.number]] = value
            hole += 1
        return True


@cython.final
cdef class Cloner:
    """It serves one stream, on one thread at a time. Of what it learns, only plans outlive that stream."""

    def __cinit__(self, cast_to):
        self.cast_to, self.passed = cast_to, {}
        self.frame, self.patterns = Frame.__new__(Frame), Patterns.__new__(Patterns)

    def stand_in_for(self, client):
        """What the SDK's loop must have as its client."""
        cdef StandIn stand_in = StandIn.__new__(StandIn)
        cdef Catalog catalog = catalog_of(self.cast_to, type(client)._process_response_data)
        if catalog.root is None:
            return client
        self.catalog, stand_in.cloner, stand_in.client = catalog, self, client
        return stand_in

    def offer(self, SDKEvent event not None):
        """Notes that this event goes to the SDK, and returns it."""
        self.offered, self.missed, self.is_unchanged = event, None, False
        return event

    def learn(self, chunk):
        """Learns from the chunk that the SDK's loop gave for the event offered last, and returns it."""
        if self.is_unchanged and chunk is self.chunk:
            if len(self.passed) == MOST_OUTLINES:
                self.passed.clear()
            self.passed[self.plan.outline] = self.offered.event
        self.offered = self.looked_up = self.chunk = None
        self.is_unchanged = False
        return chunk

    cpdef clone(self, SDKEvent event):
        """The event's chunk, or None."""
        cdef Py_ssize_t size
        cdef cursor start = data_of(event, &size)
        cdef bint has_matched
        if (chunk := self.repeat(event.event, start, size, &has_matched)) is not None:
            return chunk
        if self.catalog is not None and self.look_up(event, not has_matched):
            chunk, self.chunk, self.looked_up = self.chunk, None, None
            return chunk
        self.missed = event
        return None

    cdef object repeat(self, str name, cursor start, Py_ssize_t size, bint* has_matched):
        """The chunk of an event with this name and data if a pattern can make it, or None."""
        cdef Found found
        cdef cursor end
        cdef ChunkPattern pattern = <ChunkPattern>self.patterns.match(start, start + size, &found, &end)
        has_matched[0] = pattern is not None and end == start + size and pattern.name == name
        return self.make(pattern.plan, pattern.values) if has_matched[0] and pattern.fill(&found) else None

    cdef object make(self, Plan plan, list values):
        """A caller's loop still holds the last chunk, but mostly not the one before."""
        chunk = renewed(plan, <PyObject*>self.last_but_one, values)
        self.last_but_one, self.last = self.last, chunk
        return chunk

    cdef bytes read_shape(self, SDKEvent event, Node* nodes, Shape* shape):
        """The key of the event's shape, or None. The caller releases the frame."""
        cdef Py_ssize_t size
        cdef cursor start = data_of(event, &size)
        return find_shape(self.frame, self.catalog.root, shape) if self.frame.index(start, size, nodes) else None

    cdef bint look_up(self, SDKEvent event, bint wants_pattern) except -1:
        """Makes the event's chunk if its shape has a plan, and says whether that may go around the SDK's loop."""
        cdef Node[USUAL_NODES] nodes
        cdef Shape shape
        cdef list values
        cdef Plan before = self.plan
        self.looked_up, self.chunk = event, None
        try:
            self.plan = self.catalog.plans.get(self.read_shape(event, nodes, &shape))
            if self.plan is None or (values := slot_values(self.frame, &shape)) is None:
                return False
            self.chunk = self.make(self.plan, values)
            if self.chunk is None or self.passed.get(self.plan.outline, False) != event.event:
                return False
            # Most frames stand alone, and a pattern would not pay for itself.
            if wants_pattern and self.plan is before and self.patterns.worth_learning():
                self.learn_pattern(event.event, &shape, values)
            return True
        finally:
            self.frame.release()

    cdef int learn_pattern(self, str name, Shape* shape, list values) except -1:
        cdef ChunkPattern pattern = ChunkPattern.__new__(ChunkPattern)
        if pattern.learn(self.frame):
            pattern.name, pattern.plan, pattern.values = name, self.plan, values
            pattern.find_slots(self.frame, shape)
            self.patterns.add(pattern)
        return 0

    cdef object build(self, object client, object data, object cast_to, object response):
        cdef SDKEvent event = self.offered
        if event is None or cast_to is not self.cast_to or type(data) is not dict or data is not event.parsed:
            return client._process_response_data(data=data, cast_to=cast_to, response=response)
        if self.looked_up is not event:
            self.look_up(event, False)
        # Older loops of Anthropic's add a member that the frame lacks.
        if self.chunk is None or len(data) != self.plan.member_count:
            self.chunk = client._process_response_data(data=data, cast_to=cast_to, response=response)
            self.plan = self.learn_plan(event)
        self.is_unchanged = self.plan is not None
        return self.chunk

    cdef Plan learn_plan(self, SDKEvent event):
        cdef Node[USUAL_NODES] nodes
        cdef Shape shape
        cdef list values
        cdef Plan plan
        try:
            key = self.read_shape(event, nodes, &shape)
            if key is None or key in self.catalog.plans or not self.patterns.worth_learning():
                return None
            # A frame with a lone surrogate says nothing of the others of its shape.
            if (values := slot_values(self.frame, &shape)) is None:
                return None
            if any([type(value) is bytes and fresh(value) is None for value in values]):
                return None
            plan = plan_for(self.frame, &shape, values, self.catalog.root, self.chunk)
            self.catalog.add(key, &shape, plan)
            return plan
        finally:
            self.frame.release()


@cython.final
cdef class StandIn:
    """An SDK's client, with the cloner in front of its builder."""

    cdef Cloner cloner
    cdef object client

    def _process_response_data(self, *, data, cast_to, response):
        return self.cloner.build(self.client, data, cast_to, response)

    def __getattr__(self, name):
        return getattr(self.client, name)
