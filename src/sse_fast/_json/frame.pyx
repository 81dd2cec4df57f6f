"""One frame as a dialect reads it. `frame.pyi` says what each method gives."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.unicode cimport PyUnicode_1BYTE_DATA, PyUnicode_AsUTF8AndSize, PyUnicode_GET_LENGTH

from sse_fast._framing.lines cimport decode
from sse_fast._json.parser cimport parse
from sse_fast._json.index cimport MOST_NODES, NEEDS_ROOM, ROOT, Node, build
from sse_fast._json.parsed cimport ParsedFrame
from sse_fast._json.scan cimport copy, cursor, string_value


cdef inline bint begins(cursor name, cursor word, Py_ssize_t size) noexcept:
    """Whether a name begins with a lower-case word, in any case."""
    cdef Py_ssize_t i
    for i in range(size):
        if name[i] | 0x20 != word[i]:
            return False
    return True


@cython.final
@cython.no_gc
cdef class Frame:
    cdef bint index(self, cursor base, Py_ssize_t size, Node* nodes) except -1:
        """Backs the frame with an index over these bytes, unless that declines. `nodes` has `USUAL_NODES`."""
        cdef int count = build(base, base + size, nodes, USUAL_NODES)
        cdef int room = <int>min(size // 2 + 2, MOST_NODES)  # A value takes two bytes at the least.
        self.release()
        if count == NEEDS_ROOM:
            nodes = self.more_nodes = <Node*>PyMem_Malloc(room * sizeof(Node))
            if nodes == NULL:
                raise MemoryError
            count = build(base, base + size, nodes, room)
        self.root, self.base, self.size, self.nodes, self.count = ROOT, base, size, nodes, max(count, 0)
        return count > 0

    cdef int adopt(self, dict value, bytes raw, Node* nodes) except -1:
        """Backs the frame with what a parser has made of `raw`."""
        cdef int node
        self.release()
        self.parsed = ParsedFrame(value, raw)
        self.root, self.base, self.size, self.nodes, self.count = ROOT, raw, len(raw), nodes, USUAL_NODES
        for node in range(USUAL_NODES):
            nodes[node].marks = 0
        return 0

    cdef bint move_to_index(self, int* twins) except -1:
        """Carries the marks of a parsed frame over to an index of its bytes. `twins` gets each node's new number."""
        cdef ParsedFrame parsed = self.parsed
        cdef unsigned char[USUAL_NODES] marks
        cdef int node, parent, twin, reached = len(parsed.places)
        cdef Py_ssize_t size
        cdef cursor name
        if reached > USUAL_NODES:
            return False
        for node in range(reached):
            marks[node] = self.nodes[node].marks
        if not self.index(self.base, self.size, self.nodes):
            return False
        twins[0], twins[ROOT] = 0, ROOT
        for node in range(ROOT + 1, reached):
            parent, key = parsed.places[node]
            if type(key) is int:
                twin = self.first(twins[parent])
                for _ in range(<int>key):
                    twin = self.next(twin)
            elif type(key) is str and key.isascii():
                name = <cursor>PyUnicode_AsUTF8AndSize(key, &size)
                twin = self.find(twins[parent], name, size)
            else:
                twin = 0
            if not twin:
                return False
            twins[node] = twin
        for node in range(ROOT, reached):
            self.nodes[twins[node]].marks |= marks[node] | SEEN
        return True

    cdef void release(self) noexcept:
        if self.more_nodes != NULL:
            PyMem_Free(self.more_nodes)
        self.nodes = self.more_nodes = NULL
        self.count = self.has_mirror = 0
        if self.parsed is not None:
            self.parsed = None

    cdef bytes raw(self):
        self.mark(ROOT, EXACT)
        return copy(self.base, self.base + self.size)

    cdef dict members(self, int node):
        self.mark(node, OPENED)
        return self.listed(node, True) if self.parsed is None else self.parsed.members(node)

    cdef dict others(self, int node):
        cdef int member
        self.mark(node, OPENED)
        if self.parsed is not None:
            return self.parsed.others(node)
        member = self.nodes[node].head if self.nodes[node].kind == c"{" else 0
        while member:
            if self.nodes[member].kind == c"n":
                self.nodes[member].marks |= SEEN
            elif not self.nodes[member].marks:
                return self.listed(node, False) or None
            member = self.nodes[member].link
        return None

    cdef dict listed(self, int node, bint asked_too):
        cdef int member = self.nodes[node].head if self.nodes[node].kind == c"{" else 0
        cdef list backwards = []
        cdef dict by_name = {}, found = {}
        while member:
            backwards.append(member)
            member = self.nodes[member].link
        for member in reversed(backwards):
            by_name[decode(<const char*>self.base + self.nodes[member].name, self.nodes[member].name_size)] = member
        for name, member in by_name.items():
            if self.nodes[member].kind != c"n" and (asked_too or not self.nodes[member].marks):
                found[name] = member
            self.nodes[member].marks |= SEEN
        return found

    cdef bint mentions(self, int node, tuple words) except -1:
        cdef int member, inner
        if self.parsed is not None:
            return True
        self.nodes[node].marks |= OPENED
        member = self.nodes[node].head if self.nodes[node].kind == c"{" else 0
        while member:
            if not self.nodes[member].marks:
                if self.named_with(member, words):
                    return True
                inner = self.nodes[member].head if self.nodes[member].kind == c"{" else 0
                while inner:
                    if self.named_with(inner, words):
                        return True
                    inner = self.nodes[inner].link
            member = self.nodes[member].link
        # The answer rests on the names in these, so they may no longer be any value at all.
        member = self.nodes[node].head if self.nodes[node].kind == c"{" else 0
        while member:
            if self.nodes[member].kind == c"{" or self.nodes[member].kind == c"[":
                self.nodes[member].marks |= OPENED
            member = self.nodes[member].link
        return False

    cdef bint named_with(self, int node, tuple words) noexcept:
        cdef cursor name = self.base + self.nodes[node].name
        cdef cursor word
        cdef Py_ssize_t size, spare
        for text in words:
            word, size = <cursor>PyUnicode_1BYTE_DATA(text), PyUnicode_GET_LENGTH(text)
            spare = self.nodes[node].name_size - size
            if spare >= 0 and (begins(name, word, size) or begins(name + spare, word, size)):
                return True
        return False

    cdef bint same(self, int node, int other) except -1:
        cdef bint equal = self.pass_text(node) == self.pass_text(other)
        cdef int marks = MIRRORED if equal and not self.has_mirror else EXACT
        self.has_mirror = True
        self.mark(node, marks)
        self.mark(other, marks)
        return equal

    cdef object integer(self, int node):
        cdef cursor at, end
        cdef long long number = 0
        self.mark(node, EXACT)
        if self.parsed is not None:
            return self.parsed.integer(node)
        if not self.is_number(node):
            return None
        at, end = self.base + self.nodes[node].start, self.base + self.nodes[node].end
        if end - at <= 18:
            while at < end and c"0" <= at[0] <= c"9":
                number = number * 10 + (at[0] - c"0")
                at += 1
            if at == end:
                return number
        value = self.value(node)
        return value if type(value) is int else None

    cdef str spelling(self, int node):
        self.mark(node, EXACT)
        return self.bytes_of(node).decode() if self.parsed is None else self.parsed.spelling(node)

    cdef object value(self, int node):
        self.mark(node, EXACT)
        if self.parsed is not None:
            return self.parsed.value(node)
        return parse(self.bytes_of(node), None) if node else None

    cdef object deferred(self, int node):
        self.mark(node, EXACT)
        return self.pass_value(node)

    cdef bytes source(self, int node):
        self.mark(node, EXACT)
        return self.bytes_of(node) if self.parsed is None else self.parsed.source(node)

    cdef bytes source_with_blank(self, int node, int member):
        cdef int each
        for each in self.members(node).values():
            if each != member:
                self.mark(each, EXACT)
        if self.parsed is not None:
            return self.parsed.source_with_blank(node, member)
        before = copy(self.base + self.nodes[node].start, self.base + self.nodes[member].start)
        return before + b'""' + copy(self.base + self.nodes[member].end, self.base + self.nodes[node].end)

    cdef str pass_text(self, int node):
        cdef Node* string
        if self.parsed is not None:
            return self.parsed.text(node)
        if not self.is_text(node):
            return None
        string = self.nodes + node
        text = string_value(self.base + string.start + 1, self.base + string.end - 1, string.escaped)
        return parse(self.bytes_of(node), None) if text is None else text

    cdef object pass_value(self, int node):
        if self.parsed is not None:
            return self.parsed.value(node)
        return self.bytes_of(node) if node else None

    cdef bytes bytes_of(self, int node):
        return copy(self.base + self.nodes[node].start, self.base + self.nodes[node].end) if node else b"null"
