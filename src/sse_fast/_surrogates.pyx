"""Halves of UTF-16 pairs, which JSON's escapes can put in a str and UTF-8 cannot hold."""

cdef extern from "Python.h":
    bint PyUnicode_IS_ASCII(object text)


cpdef bint has_surrogate(str text) except -1:
    cdef Py_UCS4 letter
    if text is not None and not PyUnicode_IS_ASCII(text):
        for letter in text:
            if 0xD800 <= <unsigned int>letter <= 0xDFFF:
                return True
    return False


def join_pairs(str text):
    """Each pair becomes its character, and a lone half U+FFFD."""
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
