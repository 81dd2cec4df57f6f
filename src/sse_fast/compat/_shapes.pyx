"""Splits an indexed frame into its shape, which decides how an SDK builds it, and the values that only pass through.

A shape's key has the names of the members of models, the constants, and the sort of each other value. It has nothing
from inside a mapping or an undeclared member. A name that comes twice is in it twice.

Reading a shape leaves marks: a container that is taken apart is `OPENED`, a constant is `EXACT`, and a slot has none.
"""

from cpython.object cimport PyObject
from libc.stdlib cimport strtoll
from libc.string cimport memchr, memcpy

from sse_fast._json.frame cimport EXACT, OPENED, Frame
from sse_fast._json.index cimport ROOT, Node
from sse_fast._json.scan cimport copy, cursor, digits_end, string_value
from sse_fast.compat._positions cimport HAS_MODELS, HAS_TAGS, TAKES_BOOL, TAKES_FLOAT, TAKES_INT, UNKNOWN, Position

import jiter

cdef extern from "Python.h":
    double PyOS_string_to_double(const char* text, char** end, PyObject* overflow) except? -1

cdef enum:
    EXACT_DIGITS = 15  # A float holds every integer of so many digits.

cdef object from_json = jiter.from_json


cdef inline str text_of(cursor at, cursor end):
    return string_value(at + 1, end - 1, memchr(at, c"\\", end - at) != NULL)


cdef inline bint is_integer(cursor at, cursor end) noexcept:
    return digits_end(at + (at[0] == c"-"), end) == end


cdef int sort_of(Position position, cursor at, cursor end) except -1:
    """The sort of a valid value, but never `UNIFORM`. Whether one type converts to another can depend on the value."""
    cdef int traits = position.traits
    if at[0] == c"n":
        return CONSTANT
    if not traits:
        return ANYTHING
    if traits & UNKNOWN or at[0] == c"{" or at[0] == c"[":
        return UNSORTED
    if at[0] == c'"':
        if traits & HAS_TAGS and text_of(at, end) in position.tags:
            return CONSTANT
        return UNSORTED if traits & (TAKES_BOOL | TAKES_INT | TAKES_FLOAT) else TEXT
    if at[0] == c"t" or at[0] == c"f":
        return CONSTANT
    if traits & TAKES_BOOL:
        return UNSORTED
    if not is_integer(at, end):
        return UNSORTED if traits & TAKES_INT else FRACTION
    if end - at > EXACT_DIGITS:
        return UNSORTED if traits & TAKES_FLOAT else LONG_INTEGER
    return INTEGER


cdef inline bint spell(Shape* shape, cursor text, Py_ssize_t size) noexcept:
    if size > LONGEST_KEY - shape.key_size:
        return False
    memcpy(shape.key + shape.key_size, text, size)
    shape.key_size += size
    return True


cdef inline bint spell_byte(Shape* shape, unsigned char byte) noexcept:
    return spell(shape, &byte, 1)


cdef inline bint add_slot(Shape* shape, int node, Position position, int sort) noexcept:
    shape.slots[shape.slot_count] = Slot(<PyObject*>position, node, sort)
    shape.slot_count += 1
    return spell_byte(shape, sort)


cdef int common_sort(Frame frame, int child, Position position) except -1:
    """The sort that a value and those linked after it share, if they are no constants."""
    cdef int sort, common = UNSORTED
    cdef Node* value
    if not position.traits:
        return ANYTHING
    while child:
        value = frame.nodes + child
        sort = sort_of(position, frame.base + value.start, frame.base + value.end)
        if sort == UNSORTED or sort == CONSTANT or (common != UNSORTED and sort != common):
            return UNSORTED
        common, child = sort, value.link
    return common


cdef bint add_value(Shape* shape, Frame frame, int node, Position position) except -1:
    cdef Node* value = frame.nodes + node
    cdef int sort = sort_of(position, frame.base + value.start, frame.base + value.end)
    shape.parts += 1
    if shape.parts > MOST_PARTS:
        return False
    if sort == CONSTANT:
        value.marks = EXACT
        return spell(shape, frame.base + value.start, value.end - value.start)
    if sort != UNSORTED:
        return add_slot(shape, node, position, sort)
    if position.traits & UNKNOWN or (value.kind != c"{" and value.kind != c"["):
        return False
    return spell_byte(shape, value.kind) and add_container(shape, frame, node, position)


cdef bint add_container(Shape* shape, Frame frame, int node, Position position) except -1:
    cdef Node* value = frame.nodes + node
    cdef int sort, child = value.head
    cdef bint is_list = value.kind == c"["
    cdef Position inner = None
    cdef cursor name
    if child and (is_list or not position.traits & HAS_MODELS):
        inner = position.element() if is_list else position.other_member()
        if (sort := common_sort(frame, child, inner)) != UNSORTED:
            return add_slot(shape, node, position, UNIFORM) and spell_byte(shape, sort)
        if not is_list:
            return False
    value.marks = OPENED
    while child:
        value = frame.nodes + child
        if not is_list:
            name = frame.base + value.name
            inner = position.member(name, value.name_size)
            if not spell(shape, name - 1, value.name_size + 2):
                return False
        if not add_value(shape, frame, child, inner):
            return False
        child = value.link
    return spell_byte(shape, c"]")


cdef bytes find_shape(Frame frame, Position root, Shape* shape):
    """Fills `shape` and gives its key, or None."""
    shape.key_size = shape.parts = shape.slot_count = 0
    return copy(shape.key, shape.key + shape.key_size) if add_value(shape, frame, ROOT, root) else None


cdef object slot_value(cursor at, cursor end):
    """A valid value in a frame, but a container as its bytes, for `fresh`.

    It gives None for text with a lone surrogate, which pydantic refuses, so that the SDK takes another path.
    """
    cdef char* rest
    if at[0] == c'"':
        return text_of(at, end)
    if at[0] == c"{" or at[0] == c"[":
        return copy(at, end)
    if at[0] == c"t" or at[0] == c"f":
        return at[0] == c"t"
    # Both conversions stop at the byte after the number, which the frame always has.
    if not is_integer(at, end):
        return PyOS_string_to_double(<const char*>at, &rest, NULL)
    return strtoll(<const char*>at, NULL, 10) if end - at <= EXACT_DIGITS else int(copy(at, end))


cdef tuple numbers_in(Frame frame, Node* array):
    """An array's elements if all are numbers, or None. Logprobs have many such arrays, too short for the parser."""
    cdef list numbers = []
    cdef Node* element = frame.nodes + array.head
    while element != frame.nodes:
        if not c"-" <= element.kind <= c"9":
            return None
        numbers.append(slot_value(frame.base + element.start, frame.base + element.end))
        element = frame.nodes + element.link
    return tuple(numbers)


cdef list slot_values(Frame frame, Shape* shape):
    """None if a slot has no value. A tuple stands for a list."""
    cdef list values = []
    cdef Node* node
    cdef int slot
    for slot in range(shape.slot_count):
        node = frame.nodes + shape.slots[slot].node
        value = numbers_in(frame, node) if node.kind == c"[" else None
        if value is None and (value := slot_value(frame.base + node.start, frame.base + node.end)) is None:
            return None
        values.append(value)
    return values


cdef object fresh(bytes raw):
    """The parsed value, or None if it is invalid or has a lone surrogate. jiter's cache would keep its strings."""
    try:
        return from_json(raw, cache_mode=False)
    except ValueError:
        return None
