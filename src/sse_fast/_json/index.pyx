"""One pass that validates a JSON object and notes where its values are. It converts nothing.

It declines what is invalid, and also what is unusual: escaped names, deep nesting, odd numbers and very many values.
The JSON parser then has the last word.
"""

cimport cython
from libc.stdint cimport uint16_t, uint32_t, uint64_t
from libc.string cimport memchr, memset

from sse_fast._json.scan cimport cursor, first_byte, literal_end, load, string_end


cdef inline cursor blanks_end(cursor at, cursor last) noexcept:
    while at < last and (at[0] == c" " or at[0] == c"\n" or at[0] == c"\r" or at[0] == c"\t"):
        at += 1
    return at


cdef inline cursor plain_end(cursor at, cursor last) noexcept:
    cdef cursor backslash = <cursor>memchr(at, c"\\", last - at)
    cdef Py_ssize_t size = (last if backslash == NULL else backslash) - at
    return at + max(size - 7, 0)


cdef inline cursor quick_quote(cursor at, cursor plain) noexcept:
    """The closing quote of a string, if it is found in the words that start before `plain`; else NULL."""
    cdef uint64_t ones = 0x0101010101010101ULL
    cdef uint64_t word, found
    while at < plain:
        word = load(at)
        found = ((word ^ ones * 0x02) - ones * 0x21) & ~word & ones << 7  # As in `special`.
        if found:
            at += first_byte(found)
            return at if cython.likely(at[0] == c'"') else NULL
        at += 8
    return NULL


cdef int build(cursor base, cursor stop, Node* nodes, int room, uint16_t* hints) noexcept:
    """Fills `nodes`, and gives their count. Each member also leaves its number in `hints`, over any earlier one's."""
    cdef cursor last = stop - 1  # The closing brace. Before it, the byte after any other can be read.
    cdef cursor at = base + 1
    cdef cursor plain  # In the words that start before this, there is no backslash.
    cdef cursor end
    cdef Node* node = nodes + ROOT
    cdef Node* parent = node
    cdef size_t count = ROOT, inside = ROOT, depth = 1
    cdef uint32_t hash
    cdef unsigned char byte
    cdef bint escaped
    cdef int row
    if not 2 <= stop - base <= LARGEST_INDEXED or base[0] != c"{" or last[0] != c"}":
        return DECLINED
    for row in range(HINTS // 32):  # For one large `memset`, GCC uses an instruction that is slow to start.
        memset(hints + 32 * row, 0, 32 * sizeof(uint16_t))
    memset(nodes, 0, 2 * sizeof(Node))
    parent.kind, parent.end = c"{", stop - base
    if at[0] != c'"' and blanks_end(at, last) == last:
        return ROOT + 1
    plain = plain_end(at, last)
    while True:  # Here `at` is never past `last`.
        count += 1
        node += 1
        if cython.unlikely(count == <size_t>room):
            return NEEDS_ROOM
        memset(node, 0, sizeof(Node))
        node.parent = inside
        if cython.likely(parent.kind == c"{"):
            if cython.unlikely(at[0] != c'"' and (at := blanks_end(at, last))[0] != c'"'):
                return DECLINED
            at += 1
            if cython.unlikely((end := quick_quote(at, plain)) == NULL):
                if (end := string_end(at, last, &escaped)) == NULL or escaped:
                    return DECLINED
            if cython.unlikely(end - at > 0xFFFF):
                return DECLINED
            node.name, node.name_size = at - base, end - at
            hash = name_hash(at, end - at)
            parent.names |= name_bit(hash)
            hints[hint_for(inside, hash)] = count
            node.link, parent.head = parent.head, count
            at = end + 1
            if cython.unlikely(at[0] != c":" and (at := blanks_end(at, last))[0] != c":"):
                return DECLINED
            at += 1
        else:  # Until an array ends, its `end` is the number of its last element.
            if parent.head:
                nodes[parent.end].link = count
            else:
                parent.head = count
            parent.end = count
        if at[0] <= c" ":
            at = blanks_end(at, last)
        byte = node.kind = at[0]
        node.start = at - base

        if byte == c'"':
            at += 1
            if cython.unlikely((end := quick_quote(at, plain)) == NULL):
                if (end := string_end(at, last, &escaped)) == NULL:
                    return DECLINED
                if escaped:
                    node.escaped, plain = True, plain_end(end, last)
            at = end + 1
        elif byte | 0x20 == c"{":  # Either opening bracket. In ASCII, each closing one is two after its opening one.
            at = at + 1 if cython.likely(at[1] > c" ") else blanks_end(at + 1, last)
            if at[0] != byte + 2:
                if cython.unlikely(depth == DEEPEST_NODE):
                    return DECLINED
                depth += 1
                inside, parent = count, node
                continue
            if cython.unlikely(at == last):
                return DECLINED
            at += 1
        elif cython.unlikely(at == last or (at := literal_end(at, last)) == NULL):
            return DECLINED
        node.end = at - base

        while at[0] != c",":
            if at[0] == parent.kind + 2:
                if inside == ROOT or at == last:
                    return count + 1 if inside == ROOT and at == last else DECLINED
                at += 1
                parent.end = at - base
                depth -= 1
                inside = parent.parent
                parent = nodes + inside
            elif (end := blanks_end(at, last)) == at:
                return DECLINED
            else:
                at = end
        at += 1
