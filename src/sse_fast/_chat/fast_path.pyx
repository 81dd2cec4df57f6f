"""The reader of the compiled decoder. It indexes frames in place, and answers for those that repeat an earlier one.

`state.py` says which frames are repeatable, and the frame's marks say what may vary in them.
"""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING
from cpython.object cimport PyObject
from libc.string cimport memcmp, memcpy

from sse_fast._chat.dialect cimport Dialect
from sse_fast._chat.events cimport extra_event
from sse_fast._chat.reader cimport ChatReader
from sse_fast._chat.state cimport StreamState
from sse_fast._json.parser cimport parse
from sse_fast._json.frame cimport USUAL_NODES, Frame
from sse_fast._json.index cimport Node
from sse_fast._json.pattern cimport Found, Pattern, Patterns
from sse_fast._json.scan cimport copy, cursor, string_value

from sse_fast._errors import malformed

cdef enum:
    # What a pattern takes whole.
    EXTRA = 0
    USAGE = 1

cdef enum:
    LARGEST_DIALECT = 512


cdef inline Py_ssize_t attributes_size(Dialect dialect) noexcept:
    return (<PyObject*>dialect).ob_type.tp_basicsize - sizeof(PyObject)


cdef inline char* attributes(Dialect dialect) noexcept:
    return <char*><PyObject*>dialect + sizeof(PyObject)


@cython.final
@cython.no_gc
cdef class ChatPattern(Pattern):
    pass


@cython.final
cdef class FastReader(ChatReader):
    def __cinit__(self):
        self.view = Frame.__new__(Frame)

    cdef bint frame(self, bytes raw, bint bare) except -1:
        cdef cursor start = <cursor>PyBytes_AS_STRING(raw)
        cdef cursor end
        cdef Found found
        cdef ChatPattern pattern = None
        if self.has_patterns:
            pattern = <ChatPattern>self.patterns.match(start, start + len(raw), &found, &end)
        if pattern is None or end != start + len(raw):
            return self.read_bytes(start, len(raw), bare)
        self.repeat(pattern, &found)
        return True

    cdef bint read_bytes(self, cursor start, Py_ssize_t size, bint bare) except -1:
        cdef Node[USUAL_NODES] nodes
        if self.loads is None:
            try:
                if self.view.index(start, size, nodes):
                    self.read_and_learn(bare)
                    return True
            finally:
                self.view.release()
        return self.parse_and_read(copy(start, start + size), bare)

    cdef read_parsed(self, dict value, bytes raw, bint bare):
        cdef Node[USUAL_NODES] nodes
        try:
            self.view.adopt(value, raw, nodes)
            self.read_and_learn(bare)
        except RecursionError:
            raise malformed("the server sent JSON that is nested too deeply", raw) from None
        finally:
            self.view.release()

    cdef int read_and_learn(self, bint bare) except -1:
        cdef char[LARGEST_DIALECT] before
        cdef Dialect dialect = self.dialect
        cdef StreamState stream
        cdef bint is_silent, is_watched = dialect is not None and attributes_size(dialect) <= LARGEST_DIALECT
        if is_watched:
            memcpy(before, attributes(dialect), attributes_size(dialect))
        self.read(self.view, bare)
        stream = self.stream
        if not (
            stream.repeatable and not stream.changed and not self.ended
            and is_watched and dialect is self.dialect
            and memcmp(before, attributes(dialect), attributes_size(dialect)) == 0
        ):
            self.was_silent = False
            if self.has_patterns:
                self.has_patterns = False
                self.patterns.forget()
            return 0
        # Most frames that give nothing stand alone.
        is_silent = not stream.fragment_node and not stream.extra_node
        if self.was_silent or not is_silent:
            if self.patterns is None:
                self.patterns = Patterns.__new__(Patterns)
            if self.patterns.worth_learning():
                self.learn()
        self.was_silent = is_silent
        return 0

    cdef int learn(self) except -1:
        cdef int[USUAL_NODES] twins
        cdef StreamState stream = self.stream
        cdef int fragment = stream.fragment_node, extra = stream.extra_node, usage = stream.usage_node
        cdef ChatPattern pattern
        if self.view.parsed is not None:
            # A parser that changes what it reads must go on seeing these frames.
            text, value = self.view.pass_text(fragment), self.view.pass_value(extra)
            if self.loads is None or not self.view.move_to_index(twins):
                return 0
            fragment, extra, usage = twins[fragment], twins[extra], twins[usage]
            if self.view.pass_text(fragment) != text or (extra and parse(self.view.pass_value(extra), None) != value):
                return 0
        pattern = ChatPattern.__new__(ChatPattern)
        pattern.fragment, pattern.taken[EXTRA].node, pattern.taken[USAGE].node = fragment, extra, usage
        pattern.channel, pattern.usage_has_prompt = stream.fragment_channel, stream.usage_has_prompt
        if extra:
            pattern.extra_kind, pattern.extra_choice = stream.extra_kind, stream.extra_choice
        if pattern.learn(self.view):
            self.patterns.add(pattern)
            self.has_patterns = True
        return 0

    cdef int repeat(self, ChatPattern pattern, Found* found) except -1:
        """Does what reading the frame would."""
        cdef str text
        if self.last_foreign is not None:
            self.last_foreign = None
        if pattern.taken[USAGE].node:
            self.stream.store_usage(pattern.take(USAGE, found), pattern.usage_has_prompt)
        if pattern.fragment:
            text = string_value(found.text, found.text_end, found.escaped)
            if text is None:  # It has a lone surrogate.
                text = parse(copy(found.text - 1, found.text_end + 1), None)
            if (event := pattern.channel.add(self.stream, text)) is not None:
                self.events.append(event)
        if pattern.taken[EXTRA].node:
            value = pattern.take(EXTRA, found)
            if self.loads is not None:
                value = parse(value, self.loads)
            self.events.append(extra_event(pattern.extra_kind, value, pattern.extra_choice, None))
        return 0
