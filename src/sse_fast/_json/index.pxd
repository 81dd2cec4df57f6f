from libc.stdint cimport uint16_t, uint32_t, uint64_t

from sse_fast._json.scan cimport cursor

cdef enum:
    ROOT = 1  # Node 0 stands for a value that is absent.
    DEEPEST_NODE = 32
    HINTS = 128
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
    unsigned char kind  # The value's first byte.
    unsigned char escaped
    uint16_t parent
    # For the reader to use. Writing it delays reads of the same four bytes, so it lies beside what is seldom read.
    uint16_t marks


cdef inline uint32_t name_hash(cursor name, size_t size) noexcept:
    """`name[size]` is not read, but `name[0]` is, even if the name is empty."""
    return (name[0] | name[size >> 1] << 8 | <uint32_t>size << 16) * <uint32_t>0x9E3779B1U


cdef inline uint64_t name_bit(uint32_t hash) noexcept:
    return <uint64_t>1 << (hash >> 26)


cdef inline size_t hint_for(size_t parent, uint32_t hash) noexcept:
    return ((hash >> 19) + parent) & (HINTS - 1)


cdef int build(cursor base, cursor stop, Node* nodes, int room, uint16_t* hints) noexcept
