"""One pass that validates a JSON object and notes where its values are. It converts nothing.

It declines what is invalid, and also what is unusual: escaped names, deep nesting, odd numbers and very many values.
The JSON parser then has the last word.
"""

from libc.stdint cimport uint16_t, uint32_t, uint64_t

from sse_fast._json.scan cimport cursor, scalar_end, special, string_end

cdef enum:
    ROOT = 1  # Node 0 stands for a value that is absent.
    DEEPEST_NODE = 32
    MOST_NODES = 32768
    LARGEST_INDEXED = 1 << 30

cdef enum:
    # What `build` gives in place of a count.
    DECLINED = 0
    NEEDS_ROOM = -1

# Nodes are numbered in the order of their bytes. Offsets count from the frame's start.
cdef struct Node:
    uint64_t names  # An object's `name_bit`s, which answer most lookups of an absent member.
    uint32_t start
    uint32_t end
    uint32_t name
    uint16_t name_size
    # An array links its elements from the first. An object links its members from the last, which is the one that
    # counts where a name comes twice.
    uint16_t head
    uint16_t link
    uint16_t parent
    unsigned char kind  # The value's first byte.
    unsigned char escaped
    unsigned char marks  # For the reader to use.


cdef inline uint64_t name_bit(cursor name, Py_ssize_t size) noexcept:
    """`name[size]` is not read, but `name[0]` is, even if the name is empty."""
    return <uint64_t>1 << ((name[0] * 5 + name[size >> 1] * 3 + size * 7) & 63)


cdef inline unsigned char peek(cursor* at, cursor stop) noexcept:
    """Passes over white space, and gives the byte after it, or 0 at the end."""
    cdef unsigned char byte
    while at[0] < stop:
        byte = at[0][0]
        if byte > c" " or not (byte == c" " or byte == c"\n" or byte == c"\r" or byte == c"\t"):
            return byte
        at[0] += 1
    return 0


cdef inline int build(cursor base, cursor stop, Node* nodes, int room) noexcept:
    """Fills `nodes`, and gives their count."""
    cdef cursor at = base
    cdef cursor name
    cdef Node* node
    cdef Node* parent = nodes
    cdef int count = ROOT, inside = 0, previous = 0, depth = 0
    cdef unsigned char byte
    cdef bint escaped
    if not 0 < stop - base <= LARGEST_INDEXED or base[0] != c"{":
        return DECLINED
    nodes[0] = Node(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0)
    while True:
        if count == room:
            return NEEDS_ROOM
        node = nodes + count
        node[0] = Node(0, 0, 0, 0, 0, 0, 0, inside, 0, 0, 0)
        if parent.kind == c"{":
            if peek(&at, stop) != c'"':
                return DECLINED
            name = at + 1
            at = special(name, stop)
            if at >= stop or at[0] != c'"' or at - name > 0xFFFF:
                return DECLINED
            node.name, node.name_size = name - base, at - name
            parent.names |= name_bit(name, at - name)
            node.link, parent.head = previous, count
            at += 1
            if peek(&at, stop) != c":":
                return DECLINED
            at += 1
        elif previous:
            nodes[previous].link = count
        elif inside:
            parent.head = count
        byte = node.kind = peek(&at, stop)
        node.start = at - base
        previous = count
        count += 1

        if byte == c'"':
            if (at := string_end(at + 1, stop, &escaped)) == NULL:
                return DECLINED
            at += 1
            node.escaped = escaped
        elif byte == c"{" or byte == c"[":
            at += 1
            if peek(&at, stop) != byte + 2:  # In ASCII, each closing bracket is two after its opening one.
                if depth == DEEPEST_NODE:
                    return DECLINED
                depth += 1
                inside, parent, previous = previous, node, 0
                continue
            at += 1
        elif (at := scalar_end(at, stop)) == NULL:
            return DECLINED
        node.end = at - base

        while True:
            if not inside:
                return count if at == stop else DECLINED
            byte = peek(&at, stop)
            if byte == c",":
                at += 1
                break
            if byte != parent.kind + 2:
                return DECLINED
            at += 1
            parent.end = at - base
            depth -= 1
            previous, inside = inside, parent.parent
            parent = nodes + inside
