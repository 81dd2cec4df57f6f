"""Finds where single JSON values end.

Each function reads only below its bound, and gives NULL or None for anything that is invalid or merely unusual:
the JSON parser then has the last word.
"""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.stdint cimport uint64_t
from libc.string cimport memcmp, memcpy

from sse_fast._framing.lines cimport decode

ctypedef const unsigned char* cursor

cdef enum:
    # Parsers have limits of their own on both.
    LONGEST_NUMBER = 32
    DEEPEST = 16


cdef inline uint64_t load(cursor at) noexcept:
    """The next eight bytes, the first lowest."""
    return (
        <uint64_t>at[0] | <uint64_t>at[1] << 8 | <uint64_t>at[2] << 16 | <uint64_t>at[3] << 24
        | <uint64_t>at[4] << 32 | <uint64_t>at[5] << 40 | <uint64_t>at[6] << 48 | <uint64_t>at[7] << 56
    )


cdef extern from *:
    """
    #ifdef __GNUC__
    #define first_byte(top_bits) ((size_t)__builtin_ctzll(top_bits) >> 3)
    #else
    #define first_byte(top_bits) ((size_t)((((top_bits) & (0 - (top_bits))) >> 7) * 0x0001020304050607ULL >> 56))
    #endif
    """
    size_t first_byte(uint64_t top_bits)  # The position of the lowest byte whose top bit is set.


cdef inline cursor special(cursor at, cursor stop) noexcept:
    """The next quote, backslash or control character, or `stop`. No branch depends on where in a word it is."""
    cdef uint64_t ones = 0x0101010101010101ULL
    cdef uint64_t word, found
    while stop - at >= 8:
        word = load(at)
        # Sets the top bit of each such byte. A borrow can set others, but only after the first.
        # With bit 1 flipped, the quote lies just above the control characters, and one subtraction finds them all.
        found = ((word ^ ones * 0x02) - ones * 0x21 | (word ^ ones * 0x5C) - ones) & ~word & ones << 7
        if found:
            return at + first_byte(found)
        at += 8
    while at < stop and at[0] >= 0x20 and at[0] != c'"' and at[0] != c"\\":
        at += 1
    return at


cdef inline cursor spaces_end(cursor at, cursor stop) noexcept:
    while at < stop and (at[0] == c" " or at[0] == c"\t"):
        at += 1
    return at


cdef inline int hex4(cursor at, cursor stop) noexcept:
    cdef int value = 0, i, digit
    if stop - at < 4:
        return -1
    for i in range(4):
        digit = at[i]
        if c"0" <= digit <= c"9":
            value = value * 16 + digit - 0x30
        elif c"a" <= digit | 0x20 <= c"f":
            value = value * 16 + (digit | 0x20) - 0x57
        else:
            return -1
    return value


cdef inline int unescaped(unsigned char letter) noexcept:
    if letter == c'"' or letter == c"\\" or letter == c"/":
        return letter
    if letter == c"n":
        return 10
    if letter == c"t":
        return 9
    if letter == c"r":
        return 13
    if letter == c"b":
        return 8
    return 12 if letter == c"f" else -1


cdef inline cursor string_end(cursor at, cursor stop, bint* escaped) noexcept:
    """From just after a string's opening quote, finds its closing one, and says whether it has escapes."""
    escaped[0] = False
    while True:
        at = special(at, stop)
        if at >= stop:
            return NULL
        if at[0] == c'"':
            return at
        if at[0] < 0x20:
            return NULL
        escaped[0] = True
        if stop - at >= 2 and unescaped(at[1]) >= 0:
            at += 2
        elif stop - at >= 6 and at[1] == c"u" and hex4(at + 2, stop) >= 0:
            at += 6
        else:
            return NULL


cdef inline cursor digits_end(cursor at, cursor stop) noexcept:
    cdef cursor start = at
    cdef uint64_t ones = 0x0101010101010101ULL
    cdef uint64_t others
    while stop - at >= 8:
        # Neither sum sets a digit's top bit. Only what is no digit carries, and only into the bytes after it.
        others = ((load(at) + ones * 0x46) | (load(at) - ones * 0x30)) & ones << 7
        if others:
            at += first_byte(others)
            return at if at > start else NULL
        at += 8
    while at < stop and c"0" <= at[0] <= c"9":
        at += 1
    return at if at > start else NULL


cdef inline cursor number_end(cursor at, cursor stop) noexcept:
    cdef cursor start = at
    cdef cursor exponent
    if at < stop and at[0] == c"-":
        at += 1
    at = at + 1 if at < stop and at[0] == c"0" else digits_end(at, stop)
    if at != NULL and at < stop and at[0] == c".":
        at = digits_end(at + 1, stop)
    if at != NULL and at < stop and at[0] | 0x20 == c"e":
        at += 1
        if at < stop and (at[0] == c"+" or at[0] == c"-"):
            at += 1
        exponent = at
        at = digits_end(at, stop)
        if at != NULL and at - exponent > 2:  # It could round to zero or to infinity.
            return NULL
    return at if at != NULL and at - start <= LONGEST_NUMBER else NULL


cdef inline cursor scalar_end(cursor at, cursor stop) noexcept:
    """Finds the first byte after a string, a number, null, true or false."""
    cdef bint escaped
    if at >= stop:
        return NULL
    if at[0] == c'"':
        at = string_end(at + 1, stop, &escaped)
        return at if at == NULL else <cursor>(at + 1)
    return literal_end(at, stop)


cdef inline cursor literal_end(cursor at, cursor stop) noexcept:
    """The same for what is no string. It starts before `stop`."""
    if at[0] <= c"9":
        return number_end(at, stop)
    if stop - at >= 4 and (memcmp(at, b"null", 4) == 0 or memcmp(at, b"true", 4) == 0):
        return at + 4
    if stop - at >= 5 and memcmp(at, b"false", 5) == 0:
        return at + 5
    return NULL


cdef inline cursor value_end(cursor at, cursor stop, int depth) noexcept:
    """Finds the first byte after any value."""
    cdef bint escaped
    cdef unsigned char closer
    if at >= stop or (at[0] != c"{" and at[0] != c"["):
        return scalar_end(at, stop)
    closer = c"}" if at[0] == c"{" else c"]"
    at = spaces_end(at + 1, stop)
    if at < stop and at[0] == closer:
        return at + 1
    while depth < DEEPEST:
        if closer == c"}":
            if at >= stop or at[0] != c'"' or (at := string_end(at + 1, stop, &escaped)) == NULL:
                break
            at = spaces_end(at + 1, stop)
            if at >= stop or at[0] != c":":
                break
            at = spaces_end(at + 1, stop)
        if (at := value_end(at, stop, depth + 1)) == NULL or (at := spaces_end(at, stop)) >= stop:
            break
        if at[0] == closer:
            return at + 1
        if at[0] != c",":
            break
        at = spaces_end(at + 1, stop)
    return NULL


cdef inline bint is_filled(cursor at, cursor end) noexcept:
    """Whether the valid value between these is true in Python."""
    if at[0] == c'"':
        return end - at > 2
    if at[0] == c"{" or at[0] == c"[":
        at += 1
        while at < end and at[0] <= c" ":
            at += 1
        return end - at > 1
    if at[0] > c"9":
        return at[0] == c"t"
    while at < end and at[0] | 0x20 != c"e":
        if c"1" <= at[0] <= c"9":
            return True
        at += 1
    return False


cdef inline unsigned char* put_utf8(unsigned char* out, int point) noexcept:
    cdef int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000)
    out[0] = point if more == 0 else ((0xFF80 >> more) & 0xFF) | (point >> (6 * more))
    while more:
        more -= 1
        out += 1
        out[0] = 0x80 | ((point >> (6 * more)) & 0x3F)
    return out + 1


cdef inline str string_value(cursor at, cursor end, bint escaped):
    """The text between a string's quotes; None if it has a lone surrogate."""
    cdef unsigned char[256] room
    cdef bytes more_room
    if not escaped:
        return decode(<const char*>at, end - at)
    if end - at <= <Py_ssize_t>sizeof(room):  # No escape is shorter than what it stands for.
        return unescape(at, end, room)
    more_room = PyBytes_FromStringAndSize(NULL, end - at)
    return unescape(at, end, <unsigned char*>PyBytes_AS_STRING(more_room))


cdef inline str unescape(cursor at, cursor end, unsigned char* room):
    cdef unsigned char* out = room
    cdef Py_ssize_t run
    cdef int point, low
    while at < end:
        if at[0] != c"\\" or end - at < 2:
            run = max(special(at, end) - at, 1)
            memcpy(out, at, run)
            out += run
            at += run
            continue
        if at[1] != c"u":
            point = unescaped(at[1])
            at += 2
        else:
            point = hex4(at + 2, end)
            if point >= 0:
                at += 6
            if 0xD800 <= point <= 0xDBFF and end - at >= 6 and at[0] == c"\\" and at[1] == c"u":
                low = hex4(at + 2, end)
                if 0xDC00 <= low <= 0xDFFF:
                    point = 0x10000 + ((point - 0xD800) << 10) + (low - 0xDC00)
                    at += 6
        if point < 0 or 0xD800 <= point <= 0xDFFF:
            return None
        out = put_utf8(out, point)
    return decode(<char*>room, out - room)


cdef inline bytes copy(cursor at, cursor end):
    return PyBytes_FromStringAndSize(<const char*>at, end - at)
