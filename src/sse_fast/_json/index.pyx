"""One pass that validates a JSON object and notes where its values are. It converts nothing.

It declines what is invalid, and also what is unusual: escaped names, deep nesting, odd numbers and very many values.
The JSON parser then has the last word.
"""

from libc.stdint cimport uint16_t, uint32_t
from libc.string cimport memset

from sse_fast._json.scan cimport cursor, literal_end, special, string_end


cdef inline cursor blanks_end(cursor at, cursor stop) noexcept:
    while at < stop and (at[0] == c" " or at[0] == c"\n" or at[0] == c"\r" or at[0] == c"\t"):
        at += 1
    return at


cdef int build(cursor base, cursor stop, Node* nodes, int room, uint16_t* hints) noexcept:
    """Fills `nodes`, and gives their count. Each member also leaves its number in `hints`, over any earlier one's."""
    cdef cursor last = stop - 1  # The closing brace. Before it, the byte after any other can be read.
    cdef cursor at = base + 1
    cdef cursor name
    cdef Node* node
    cdef Node* parent = nodes + ROOT
    cdef size_t count = ROOT + 1, inside = ROOT, previous = 0, depth = 1
    cdef uint32_t hash
    cdef unsigned char byte, opener = c"{"
    cdef bint escaped
    if not 2 <= stop - base <= LARGEST_INDEXED or base[0] != c"{" or last[0] != c"}":
        return DECLINED
    memset(hints, 0, HINTS * sizeof(uint16_t))
    memset(nodes, 0, 2 * sizeof(Node))
    parent.kind, parent.end = opener, stop - base
    if at[0] != c'"' and blanks_end(at, last) == last:
        return count
    while True:  # Here `at` is never past `last`.
        if count == <size_t>room:
            return NEEDS_ROOM
        node = nodes + count
        memset(node, 0, sizeof(Node))
        node.parent = inside
        if opener == c"{":
            if (at[0] != c'"' and (at := blanks_end(at, last))[0] != c'"') or at == last:
                return DECLINED
            name = at + 1
            at = special(name, last)
            if at[0] != c'"' or at - name > 0xFFFF:
                return DECLINED
            node.name, node.name_size = name - base, at - name
            hash = name_hash(name, at - name)
            parent.names |= name_bit(hash)
            hints[hint_for(inside, hash)] = count
            node.link, parent.head = previous, count
            at += 1
            if at[0] != c":" and (at := blanks_end(at, last))[0] != c":":
                return DECLINED
            at += 1
        elif previous:
            nodes[previous].link = count
        else:
            parent.head = count
        if at >= last:
            return DECLINED
        if at[0] <= c" ":
            at = blanks_end(at, last)
        byte = node.kind = at[0]
        node.start = at - base
        previous = count
        count += 1

        if byte == c'"' and at < last:
            at = special(at + 1, last)
            if at[0] != c'"':
                if (at := string_end(at, stop, &escaped)) == NULL:
                    return DECLINED
                node.escaped = True
            at += 1
        elif byte | 0x20 == c"{":  # Either opening bracket. In ASCII, each closing one is two after its opening one.
            if at >= last:
                return DECLINED
            at = at + 1 if at[1] > c" " else blanks_end(at + 1, last)
            if at[0] != byte + 2:
                if depth == DEEPEST_NODE:
                    return DECLINED
                depth += 1
                inside, parent, previous, opener = previous, node, 0, byte
                continue
            at += 1
        elif (at := literal_end(at, stop)) == NULL:
            return DECLINED
        node.end = at - base

        while True:
            if at > last:
                return DECLINED
            if at[0] <= c" ":
                at = blanks_end(at, last)
            if at[0] == c"," and at < last:
                at += 1
                break
            if at[0] != opener + 2:
                return DECLINED
            if inside == ROOT:
                return count if at == last else DECLINED
            at += 1
            parent.end = at - base
            depth -= 1
            previous, inside = inside, parent.parent
            parent = nodes + inside
            opener = parent.kind
