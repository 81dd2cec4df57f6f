"""One frame as a dialect reads it. `frame.pyi` says what each method gives."""

cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.unicode cimport PyUnicode_1BYTE_DATA, PyUnicode_AsUTF8AndSize
from libc.stdint cimport uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset, strlen

from sse_fast._framing.lines cimport decode, is_ascii
from sse_fast._json.parser cimport parse
from sse_fast._json.index cimport MOST_NODES, NEEDS_ROOM, ROOT, Node, build, hint_for, name_bit, name_hash
from sse_fast._json.parsed cimport ParsedFrame
from sse_fast._json.scan cimport copy, cursor, is_filled, string_value

cdef enum:
    FEW = 8


cdef inline bint begins(cursor name, cursor word, Py_ssize_t size) noexcept:
    """Whether a name begins with a lower-case word, in any case."""
    cdef Py_ssize_t i
    for i in range(size):
        if name[i] | 0x20 != word[i]:
            return False
    return True


cdef inline bint same_ends(cursor one, const char* other, size_t size, size_t width) noexcept:
    return memcmp(one, other, width) == 0 and memcmp(one + size - width, other + size - width, width) == 0


cdef inline bint same_bytes(cursor one, const char* other, size_t size) noexcept:
    """For short texts, where calling `memcmp` would take longer than comparing. The last comparison may overlap."""
    cdef size_t at = 0
    if size < 4:
        return size == 0 or (one[0] == <unsigned char>other[0] if size == 1 else same_ends(one, other, size, 2))
    if size <= 8:
        return same_ends(one, other, size, 4)
    while at < size - 8:
        if memcmp(one + at, other + at, 8) != 0:
            return False
        at += 8
    return memcmp(one + size - 8, other + size - 8, 8) == 0


cdef inline unsigned char kind_of(object value) noexcept:
    """The byte that the value could begin with in JSON. Any will do that is none of these, for all other values."""
    if type(value) is dict:
        return c"{"
    if type(value) is list:
        return c"["
    if type(value) is str:
        return c'"'
    if type(value) is int or type(value) is float:
        return c"0"
    return c"t" if value is True else c"n"


cdef inline uint64_t pair_bit(cursor letters) noexcept:
    return <uint64_t>1 << (((letters[0] & 31) * 7 + (letters[1] & 31)) & 63)


@cython.final
@cython.no_gc
cdef class Words:
    def __cinit__(self, tuple words):
        cdef bytes word
        self.words = tuple([text.encode() for text in words])
        for word in self.words:
            if len(word) < 2:
                raise ValueError("a word has two letters at the least")
            self.starts |= pair_bit(word)
            self.ends |= pair_bit(<cursor>word + len(word) - 2)

    cdef bint are_in(self, cursor name, Py_ssize_t size) noexcept:
        cdef bytes word
        cdef Py_ssize_t length
        if size < 2 or not (self.starts & pair_bit(name) or self.ends & pair_bit(name + size - 2)):
            return False
        for word in self.words:
            length = len(word)
            if size >= length and (begins(name, word, length) or begins(name + size - length, word, length)):
                return True
        return False


@cython.final
@cython.no_gc
@cython.freelist(4)
cdef class Frame:
    cdef bint index(self, cursor base, Py_ssize_t size, Node* nodes) except -1:
        """Backs the frame with an index over these bytes, unless that declines. `nodes` has `USUAL_NODES`."""
        cdef int count = build(base, base + size, nodes, USUAL_NODES, self.hints)
        cdef int room
        self.release()
        if cython.unlikely(count == NEEDS_ROOM):
            room = <int>min(size // 2 + 2, MOST_NODES)  # A value takes two bytes at the least.
            nodes = self.more_nodes = <Node*>PyMem_Malloc(room * sizeof(Node))
            if nodes == NULL:
                raise MemoryError
            count = build(base, base + size, nodes, room, self.hints)
        self.root, self.base, self.size, self.nodes, self.count = ROOT, base, size, nodes, max(count, 0)
        return count > 0

    cdef int adopt(self, dict value, bytes raw, Node* nodes) except -1:
        """Backs the frame with what a parser has made of `raw`."""
        self.release()
        self.parsed = ParsedFrame(value, raw)
        self.root, self.base, self.size, self.nodes, self.room = ROOT, raw, len(raw), nodes, USUAL_NODES
        return self.reached(0)

    cdef int reached(self, int node) except -1:
        """Gives `node` back, once `nodes` has an entry for each value of the parsed frame that has a number."""
        cdef Node* nodes
        cdef Node* entry
        if len(self.parsed.values) > self.room:
            self.room = 2 * len(self.parsed.values)
            if (nodes := <Node*>PyMem_Malloc(self.room * sizeof(Node))) == NULL:
                raise MemoryError
            memcpy(nodes, self.nodes, self.count * sizeof(Node))
            PyMem_Free(self.more_nodes)
            self.nodes = self.more_nodes = nodes
        while self.count < len(self.parsed.values):
            value, entry = self.parsed.values[self.count], self.nodes + self.count
            memset(entry, 0, sizeof(Node))
            entry.kind = kind_of(value)
            if type(value) is str:  # It has no bytes to compare, so it is said to have escapes.
                entry.escaped, entry.end = True, 3 if value else 2
            if type(value) is dict:
                for name in <dict>value:
                    if type(name) is str:  # Only ASCII names are asked for, so the bits of others do not matter.
                        entry.names |= name_bit(name_hash(<cursor>PyUnicode_1BYTE_DATA(name), len(<str>name)))
            self.count += 1
        return node

    cdef int find(self, int node, cursor name, Py_ssize_t size) noexcept:
        """An object's member, in the index."""
        cdef Node* nodes = self.nodes
        cdef int member = nodes[node].head
        while member and (nodes[member].name_size != size or memcmp(self.base + nodes[member].name, name, size) != 0):
            member = nodes[member].link
        return member

    cdef int follow_hint(self, int node, const char* name, size_t size, uint32_t hash) except -1:
        cdef size_t hint = self.hints[hint_for(node, hash)]
        cdef Node* member = self.nodes + hint
        if cython.unlikely(self.parsed is not None):
            return self.search(node, name)
        if not hint:
            return 0
        if member.parent != node or member.name_size != size or not same_bytes(self.base + member.name, name, size):
            return self.search(node, name)
        member.marks |= SEEN
        return 0 if member.kind == c"n" else hint

    cdef int search(self, int node, const char* name) except -1:
        if self.parsed is not None:
            return self.reached(self.parsed.get(node, decode(name, strlen(name))))
        node = self.find(node, <cursor>name, strlen(name))
        self.mark(node, SEEN)
        return 0 if self.nodes[node].kind == c"n" else node

    cdef bint spells(self, int node, const char* text, size_t size) except -1:
        """`equals`, for a value that has escapes or the right size."""
        cdef Node* string = self.nodes + node
        if cython.unlikely(string.escaped):
            return self.pass_text(node) == decode(text, size)
        return string.kind == c'"' and same_bytes(self.base + string.start + 1, text, size)

    cdef bint move_to_index(self, int* twins) except -1:
        """Carries the marks of a parsed frame over to an index of its bytes. `twins` gets each node's new number."""
        cdef ParsedFrame parsed = self.parsed
        cdef unsigned char[USUAL_NODES] marks
        cdef int node, parent, twin, reached = len(parsed.places)
        cdef Py_ssize_t size
        cdef cursor name
        if self.more_nodes != NULL:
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
            elif type(key) is str and key.isascii() and self.is_object(twins[parent]):
                name = <cursor>PyUnicode_AsUTF8AndSize(key, &size)
                twin = self.find(twins[parent], name, size)
            else:
                twin = 0
            if not twin:
                return False
            twins[node] = twin
        for node in range(ROOT, reached):
            self.mark(twins[node], marks[node] | SEEN)
            if marks[node] & MEMBERS_GLIMPSED:
                self.has_filled_member(twins[node])
        return True

    cdef void release(self) noexcept:
        if self.more_nodes != NULL:
            PyMem_Free(self.more_nodes)
        self.nodes = self.more_nodes = NULL
        self.count = self.has_mirror = 0
        if cython.unlikely(self.parsed is not None):
            self.parsed = None

    cdef bytes raw(self):
        self.mark(ROOT, EXACT)
        return copy(self.base, self.base + self.size)

    cdef int first(self, int node) except -1:
        self.mark(node, OPENED)
        if cython.unlikely(self.parsed is not None):
            return self.reached(self.parsed.first(node))
        node = self.nodes[node].head if self.nodes[node].kind == c"[" else 0
        self.mark(node, SEEN)
        return node

    cdef int next(self, int node) except -1:
        if cython.unlikely(self.parsed is not None):
            return self.reached(self.parsed.next(node))
        node = self.nodes[node].link
        self.mark(node, SEEN)
        return node

    cdef bint filled(self, int node) except -1:
        if cython.unlikely(self.parsed is not None):
            return self.parsed.filled(node)
        return node != 0 and is_filled(self.base + self.nodes[node].start, self.base + self.nodes[node].end)

    cdef dict members(self, int node):
        self.mark(node, OPENED)
        if self.parsed is None:
            return self.listed(node, True)
        found = self.parsed.members(node)
        self.reached(0)
        return found

    cdef dict others(self, int node):
        self.mark(node, OPENED)
        if self.parsed is None:
            return self.few_others(node)
        found = self.parsed.others(node)
        self.reached(0)
        return found

    cdef dict few_others(self, int node):
        """Mostly there are none or few, and then the names of the rest need not be decoded."""
        cdef int[FEW] few
        cdef int count = 0, member = self.nodes[node].head if self.nodes[node].kind == c"{" else 0
        cdef dict found
        while member:
            if self.nodes[member].kind == c"n":
                self.mark(member, SEEN)
            elif not self.nodes[member].marks & ASKED:
                if count == FEW or not self.is_last_of_name(member):
                    return self.listed(node, False) or None
                few[count] = member
                count += 1
            member = self.nodes[member].link
        if not count:
            return None
        found = {}
        while count:
            count -= 1
            self.mark(few[count], SEEN)
            found[self.name_of(few[count])] = few[count]
        return found

    cdef str name_of(self, int node):
        return decode(<const char*>self.base + self.nodes[node].name, self.nodes[node].name_size)

    cdef bint is_last_of_name(self, int member) noexcept:
        """False also for a name that is not ASCII, since other bytes could decode to it too."""
        cdef Node* entry = self.nodes + member
        if not is_ascii(<const char*>self.base + entry.name, entry.name_size):
            return False
        return self.find(entry.parent, self.base + entry.name, entry.name_size) == member

    cdef bint has_filled_member(self, int node) except -1:
        cdef int member = self.nodes[node].head if self.nodes[node].kind == c"{" else 0
        self.mark(node, OPENED)
        if cython.unlikely(self.parsed is not None):
            self.mark(node, MEMBERS_GLIMPSED)
            return self.parsed.has_filled_member(node)
        while member:
            self.mark(member, GLIMPSED)
            if is_filled(self.base + self.nodes[member].start, self.base + self.nodes[member].end):
                return self.is_last_of_name(member) or any(self.value(node).values())
            member = self.nodes[member].link
        return False

    cdef dict listed(self, int node, bint asked_too):
        cdef int member = self.nodes[node].head if self.nodes[node].kind == c"{" else 0
        cdef list backwards = []
        cdef dict by_name = {}, found = {}
        while member:
            backwards.append(member)
            member = self.nodes[member].link
        for member in reversed(backwards):
            by_name[self.name_of(member)] = member
        for name, member in by_name.items():
            if self.nodes[member].kind != c"n" and (asked_too or not self.nodes[member].marks & ASKED):
                found[name] = member
            self.nodes[member].marks |= SEEN
        return found

    cdef bint mentions(self, int node, Words words) except -1:
        cdef int member, inner
        cdef Node* entry
        if cython.unlikely(self.parsed is not None):
            return True
        self.nodes[node].marks |= OPENED
        member = self.nodes[node].head if self.nodes[node].kind == c"{" else 0
        while member:
            entry = self.nodes + member
            if not entry.marks & ASKED:
                if words.are_in(self.base + entry.name, entry.name_size):
                    return True
                inner = entry.head if entry.kind == c"{" else 0
                while inner:
                    if words.are_in(self.base + self.nodes[inner].name, self.nodes[inner].name_size):
                        return True
                    inner = self.nodes[inner].link
                if entry.kind | 0x20 == c"{":
                    entry.marks |= NAMES_SEEN
            member = entry.link
        return False

    cdef bint same(self, int node, int other) except -1:
        cdef bint equal = self.pass_text(node) == self.pass_text(other)
        cdef int marks = MIRRORED if equal and not self.has_mirror else EXACT
        self.has_mirror = True
        self.mark(node, marks)
        self.mark(other, marks)
        return equal

    cdef Py_ssize_t small(self, int node) except -2:
        cdef cursor at, end
        cdef Py_ssize_t number = 0
        self.mark(node, EXACT)
        if cython.unlikely(self.parsed is not None):
            return self.parsed.small(node)
        at, end = self.base + self.nodes[node].start, self.base + self.nodes[node].end
        if not 0 < end - at <= 4:
            return -1
        at += at[0] == c"-" and end - at == 2 and at[1] == c"0"
        while at < end and c"0" <= at[0] <= c"9":
            number = number * 10 + (at[0] - c"0")
            at += 1
        return number if at == end else -1

    cdef object integer(self, int node):
        cdef Py_ssize_t number = self.small(node)
        if number >= 0:
            return number
        value = self.value(node) if self.is_number(node) else None
        return value if type(value) is int else None

    cdef str spelling(self, int node):
        self.mark(node, EXACT)
        return self.bytes_of(node).decode() if self.parsed is None else self.parsed.spelling(node)

    cdef object value(self, int node):
        self.mark(node, EXACT)
        if cython.unlikely(self.parsed is not None):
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
        if cython.unlikely(self.parsed is not None):
            return self.parsed.source_with_blank(node, member)
        before = copy(self.base + self.nodes[node].start, self.base + self.nodes[member].start)
        return before + b'""' + copy(self.base + self.nodes[member].end, self.base + self.nodes[node].end)

    cdef str pass_text(self, int node):
        cdef Node* string
        if cython.unlikely(self.parsed is not None):
            return self.parsed.text(node)
        if not self.is_text(node):
            return None
        string = self.nodes + node
        text = string_value(self.base + string.start + 1, self.base + string.end - 1, string.escaped)
        return parse(self.bytes_of(node), None) if text is None else text

    cdef object pass_value(self, int node):
        if cython.unlikely(self.parsed is not None):
            return self.parsed.value(node)
        return self.bytes_of(node) if node else None

    cdef bytes bytes_of(self, int node):
        return copy(self.base + self.nodes[node].start, self.base + self.nodes[node].end) if node else b"null"
