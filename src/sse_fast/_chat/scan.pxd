from sse_fast._framing.lines cimport Buffer

ctypedef const unsigned char* cursor

cdef cursor string_end(cursor at, cursor stop, bint* escaped) noexcept
cdef cursor number_end(cursor at, cursor stop) noexcept
cdef cursor scalar_end(cursor at, cursor stop) noexcept
cdef str string_value(cursor at, cursor end, bint escaped, Buffer scratch)
