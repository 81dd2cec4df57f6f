"""The interface of `frame.pyi`, on an index or on a `ParsedFrame`. What runs for every frame is inline."""

cimport cython
from libc.stdint cimport uint16_t, uint32_t, uint64_t
from libc.string cimport strlen

from sse_fast._json.index cimport HINTS, Node, name_bit, name_hash
from sse_fast._json.parsed cimport ParsedFrame
from sse_fast._json.scan cimport cursor

cdef enum:
    # Marks: what the reader has been told of a value.
    SEEN = 1  # Its type, and whether it is empty.
    OPENED = 2  # Which members or how many elements it has.
    EXACT = 4  # All of it.
    MIRRORED = 8  # That it equals the one other string with this mark.
    ASKED = SEEN | OPENED | EXACT | MIRRORED
    # These are told in passing, and leave a member among the `others`.
    NAMES_SEEN = 16  # As much as `OPENED`.
    GLIMPSED = 32  # As much as `SEEN`.
    MEMBERS_GLIMPSED = 64  # In a parsed frame, whose members have no numbers yet.

cdef enum:
    USUAL_NODES = 256  # So many go on the caller's stack.


@cython.final
@cython.no_gc
cdef class Words:
    cdef tuple words  # Of bytes.
    cdef uint64_t starts  # The `pair_bit`s of their first two letters,
    cdef uint64_t ends  # and of their last two.

    cdef bint are_in(self, cursor name, Py_ssize_t size) noexcept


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
    cdef int room
    cdef uint16_t hints[HINTS]
    cdef bint has_mirror
    cdef ParsedFrame parsed  # If it is set, it answers, and `nodes` is a sketch of the values that it has numbered.

    cdef bint index(self, cursor base, Py_ssize_t size, Node* nodes) except -1
    cdef int adopt(self, dict value, bytes raw, Node* nodes) except -1
    cdef bint move_to_index(self, int* twins) except -1
    cdef int reached(self, int node) except -1
    cdef void release(self) noexcept
    cdef bytes raw(self)

    cdef inline void mark(self, int node, int marks) noexcept:
        self.nodes[node].marks |= marks

    cdef int find(self, int node, cursor name, Py_ssize_t size) noexcept
    cdef int follow_hint(self, int node, const char* name, size_t size, uint32_t hash) except -1
    cdef int search(self, int node, const char* name) except -1

    cdef inline int get(self, int node, const char* name) except -1:
        """It is small enough to be inlined everywhere, which makes the name's size and hash constants."""
        cdef uint32_t hash = name_hash(<cursor>name, strlen(name))
        self.nodes[node].marks |= OPENED
        return self.follow_hint(node, name, strlen(name), hash) if self.nodes[node].names & name_bit(hash) else 0

    cdef int first(self, int node) except -1
    cdef int next(self, int node) except -1

    cdef inline bint has_unasked(self) noexcept:
        cdef size_t member = self.nodes[self.root].head
        while member and self.nodes[member].marks & ASKED:
            member = self.nodes[member].link
        return member != 0 or self.parsed is not None

    cdef dict members(self, int node)
    cdef dict others(self, int node)
    cdef dict listed(self, int node, bint asked_too)
    cdef dict few_others(self, int node)
    cdef str name_of(self, int node)
    cdef bint is_last_of_name(self, int member) noexcept
    cdef bint has_filled_member(self, int node) except -1
    cdef bint mentions(self, int node, Words words) except -1

    cdef inline bint is_object(self, int node) noexcept:
        return self.nodes[node].kind == c"{"

    cdef inline bint is_array(self, int node) noexcept:
        return self.nodes[node].kind == c"["

    cdef inline bint is_string(self, int node) noexcept:
        return self.nodes[node].kind == c'"'

    cdef inline bint is_text(self, int node) noexcept:
        return self.nodes[node].kind == c'"' and self.nodes[node].end - self.nodes[node].start > 2

    cdef inline bint is_number(self, int node) noexcept:
        return c"-" <= self.nodes[node].kind <= c"9"

    cdef inline bint is_true(self, int node) noexcept:
        return self.nodes[node].kind == c"t"

    cdef bint filled(self, int node) except -1
    cdef bint same(self, int node, int other) except -1

    cdef inline bint equals(self, int node, const char* text) except -1:
        cdef Node* string = self.nodes + node
        string.marks |= EXACT
        if string.end - string.start == strlen(text) + 2 or string.escaped:
            return self.spells(node, text, strlen(text))
        return False

    cdef bint spells(self, int node, const char* text, size_t size) except -1

    cdef inline str text(self, int node):
        self.mark(node, EXACT)
        return self.pass_text(node) if node else None

    cdef Py_ssize_t small(self, int node) except -2
    cdef object integer(self, int node)
    cdef str spelling(self, int node)
    cdef object value(self, int node)
    cdef object deferred(self, int node)
    cdef bytes source(self, int node)
    cdef bytes source_with_blank(self, int node, int member)
    cdef str pass_text(self, int node)
    cdef object pass_value(self, int node)
    cdef bytes bytes_of(self, int node)
