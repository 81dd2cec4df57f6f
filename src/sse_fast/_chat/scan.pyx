"""Recognises single JSON scalars for the fast path.

Each function reads only below its bound, and gives NULL or None for anything that is invalid or merely unusual:
the JSON parser then has the last word.
"""

from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport uint64_t
from libc.string cimport memcmp, memcpy

from sse_fast._framing.lines cimport Buffer

cdef enum:
    LONGEST_NUMBER = 32  # Parsers have limits of their own on long ones.

cdef uint64_t ONES = 0x0101010101010101ULL


cdef inline bint has_special(cursor at) noexcept:
    """Whether any of eight bytes is a quote, a backslash or a control character."""
    cdef uint64_t word, quote, slash
    memcpy(&word, at, 8)
    quote = word ^ (ONES * 0x22)
    slash = word ^ (ONES * 0x5C)
    return (((quote - ONES) & ~quote) | ((slash - ONES) & ~slash) | ((word - ONES * 0x20) & ~word)) & (ONES << 7) != 0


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


cdef cursor string_end(cursor at, cursor stop, bint* escaped) noexcept:
    """From just after a string's opening quote, finds its closing one."""
    escaped[0] = False
    while True:
        while stop - at >= 8 and not has_special(at):
            at += 8
        while at < stop and at[0] >= 0x20 and at[0] != c'"' and at[0] != c"\\":
            at += 1
        if at >= stop or at[0] < 0x20:
            return NULL
        if at[0] == c'"':
            return at
        escaped[0] = True
        if stop - at >= 2 and unescaped(at[1]) >= 0:
            at += 2
        elif stop - at >= 6 and at[1] == c"u" and hex4(at + 2, stop) >= 0:
            at += 6
        else:
            return NULL


cdef inline cursor digits_end(cursor at, cursor stop) noexcept:
    cdef cursor start = at
    while at < stop and c"0" <= at[0] <= c"9":
        at += 1
    return at if at > start else NULL


cdef cursor number_end(cursor at, cursor stop) noexcept:
    cdef cursor start = at
    if at < stop and at[0] == c"-":
        at += 1
    at = at + 1 if at < stop and at[0] == c"0" else digits_end(at, stop)
    if at != NULL and at < stop and at[0] == c".":
        at = digits_end(at + 1, stop)
    if at != NULL and at < stop and at[0] | 0x20 == c"e":
        at += 1
        if at < stop and (at[0] == c"+" or at[0] == c"-"):
            at += 1
        at = digits_end(at, stop)
    return at if at != NULL and at - start <= LONGEST_NUMBER else NULL


cdef cursor scalar_end(cursor at, cursor stop) noexcept:
    """Finds the first byte after a string, a number, null, true or false."""
    cdef bint escaped
    if at >= stop:
        return NULL
    if at[0] == c'"':
        at = string_end(at + 1, stop, &escaped)
        return at if at == NULL else <cursor>(at + 1)
    if stop - at >= 4 and (memcmp(at, b"null", 4) == 0 or memcmp(at, b"true", 4) == 0):
        return at + 4
    if stop - at >= 5 and memcmp(at, b"false", 5) == 0:
        return at + 5
    return number_end(at, stop)


cdef inline unsigned char* put_utf8(unsigned char* out, int point) noexcept:
    cdef int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000)
    out[0] = point if more == 0 else ((0xFF80 >> more) & 0xFF) | (point >> (6 * more))
    while more:
        more -= 1
        out += 1
        out[0] = 0x80 | ((point >> (6 * more)) & 0x3F)
    return out + 1


cdef str string_value(cursor at, cursor end, bint escaped, Buffer scratch):
    """The text between a string's quotes; None if it has a lone surrogate."""
    cdef unsigned char* out
    cdef int point, low
    if not escaped:
        return PyUnicode_DecodeUTF8(<const char*>at, end - at, "replace")
    scratch.reserve(end - at)  # No escape is shorter than what it stands for.
    out = <unsigned char*>scratch.data
    while at < end:
        if at[0] != c"\\" or end - at < 2:
            out[0] = at[0]
            out += 1
            at += 1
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
            scratch.clear()
            return None
        out = put_utf8(out, point)
    text = PyUnicode_DecodeUTF8(scratch.data, <char*>out - scratch.data, "replace")
    scratch.clear()
    return text
