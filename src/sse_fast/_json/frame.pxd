"""The interface of `frame.pyi`, on an index or on a `ParsedFrame`. What runs for every frame is inline."""

cimport cython
from cpython.unicode cimport PyUnicode_1BYTE_DATA, PyUnicode_GET_LENGTH
from libc.string cimport memcmp

from sse_fast._json.index cimport Node, name_bit
from sse_fast._json.parsed cimport ParsedFrame
from sse_fast._json.scan cimport cursor, is_filled

cdef enum:
    # Marks: what the reader has been told of a value.
    SEEN = 1  # Its type, and whether it is empty.
    OPENED = 2  # Which members or how many elements it has.
    EXACT = 4  # All of it.
    MIRRORED = 8  # That it equals the one other string with this mark.

cdef enum:
    USUAL_NODES = 256  # So many go on the caller's stack.


@cython.final
@cython.no_gc
cdef class Frame:
    cdef int root
    cdef Py_ssize_t size
    # The caller lends the bytes and the nodes, from `index` or `adopt` until `release`.
    cdef cursor base
    cdef Node* nodes
    cdef Node* more_nodes  # Owned: it takes the place of the caller's, where they are too few.
    cdef int count
    cdef bint has_mirror
    cdef ParsedFrame parsed  # If it is set, it answers, and `nodes` holds only marks.

    cdef bint index(self, cursor base, Py_ssize_t size, Node* nodes) except -1
    cdef int adopt(self, dict value, bytes raw, Node* nodes) except -1
    cdef bint move_to_index(self, int* twins) except -1
    cdef void release(self) noexcept
    cdef bytes raw(self)

    cdef inline void mark(self, int node, int marks) noexcept:
        if node < self.count:
            self.nodes[node].marks |= marks

    cdef inline int find(self, int node, cursor name, Py_ssize_t size) noexcept:
        cdef Node* member
        if not self.nodes[node].names & name_bit(name, size):
            return 0
        node = self.nodes[node].head
        while node:
            member = self.nodes + node
            if member.name_size == size and memcmp(self.base + member.name, name, size) == 0:
                break
            node = member.link
        return node

    cdef inline int get(self, int node, str name) except -1:
        if self.parsed is not None:
            self.mark(node, OPENED)
            return self.parsed.get(node, name)
        self.nodes[node].marks |= OPENED
        node = self.find(node, <cursor>PyUnicode_1BYTE_DATA(name), PyUnicode_GET_LENGTH(name))
        if not node:
            return 0
        self.nodes[node].marks |= SEEN
        return 0 if self.nodes[node].kind == c"n" else node

    cdef inline int first(self, int node) except -1:
        self.mark(node, OPENED)
        if self.parsed is not None:
            return self.parsed.first(node)
        node = self.nodes[node].head if self.nodes[node].kind == c"[" else 0
        self.nodes[node].marks |= SEEN
        return node

    cdef inline int next(self, int node) except -1:
        if self.parsed is not None:
            return self.parsed.next(node)
        node = self.nodes[node].link
        self.nodes[node].marks |= SEEN
        return node

    cdef dict members(self, int node)
    cdef dict others(self, int node)
    cdef dict listed(self, int node, bint asked_too)
    cdef bint mentions(self, int node, tuple words) except -1
    cdef bint named_with(self, int node, tuple words) noexcept

    cdef inline bint is_object(self, int node) except -1:
        return self.nodes[node].kind == c"{" if self.parsed is None else self.parsed.is_object(node)

    cdef inline bint is_array(self, int node) except -1:
        return self.nodes[node].kind == c"[" if self.parsed is None else self.parsed.is_array(node)

    cdef inline bint is_string(self, int node) except -1:
        return self.nodes[node].kind == c'"' if self.parsed is None else self.parsed.is_string(node)

    cdef inline bint is_text(self, int node) except -1:
        if self.parsed is not None:
            return self.parsed.is_text(node)
        return self.nodes[node].kind == c'"' and self.nodes[node].end - self.nodes[node].start > 2

    cdef inline bint is_number(self, int node) except -1:
        return c"-" <= self.nodes[node].kind <= c"9" if self.parsed is None else self.parsed.is_number(node)

    cdef inline bint is_true(self, int node) except -1:
        return self.nodes[node].kind == c"t" if self.parsed is None else self.parsed.is_true(node)

    cdef inline bint filled(self, int node) except -1:
        if self.parsed is not None:
            return self.parsed.filled(node)
        return node != 0 and is_filled(self.base + self.nodes[node].start, self.base + self.nodes[node].end)

    cdef bint same(self, int node, int other) except -1

    cdef inline bint equals(self, int node, str text) except -1:
        cdef Node* string
        self.mark(node, EXACT)
        if self.parsed is not None:
            return self.parsed.equals(node, text)
        string = self.nodes + node
        if string.escaped:
            return self.pass_text(node) == text
        return (
            string.end - string.start == PyUnicode_GET_LENGTH(text) + 2
            and string.kind == c'"'
            and memcmp(self.base + string.start + 1, PyUnicode_1BYTE_DATA(text), PyUnicode_GET_LENGTH(text)) == 0
        )

    cdef inline str text(self, int node):
        self.mark(node, EXACT)
        return self.pass_text(node) if node else None

    cdef object integer(self, int node)
    cdef str spelling(self, int node)
    cdef object value(self, int node)
    cdef object deferred(self, int node)
    cdef bytes source(self, int node)
    cdef bytes source_with_blank(self, int node, int member)
    cdef str pass_text(self, int node)
    cdef object pass_value(self, int node)
    cdef bytes bytes_of(self, int node)
