from cpython.object cimport PyObject

from sse_fast._json.frame cimport Frame
from sse_fast._json.scan cimport cursor
from sse_fast.compat._positions cimport Position

cdef enum:
    LONGEST_KEY = 4096
    MOST_PARTS = 400

cdef enum:
    # Sorts of value. An SDK builds all values of one sort at one position in the same way.
    UNSORTED  # Only the SDK can tell.
    CONSTANT  # null, true, false or a declared tag. Each is a sort of its own.
    ANYTHING  # Not null, where nothing is declared.
    TEXT
    INTEGER
    LONG_INTEGER
    FRACTION
    UNIFORM  # A list or a mapping, not empty, whose values are all of one of the sorts from `ANYTHING` to `FRACTION`.

# A value that the shape leaves open.
cdef struct Slot:
    PyObject* position  # Its root keeps it alive.
    int node
    int sort

cdef struct Shape:
    int key_size
    int parts
    int slot_count
    Slot slots[MOST_PARTS]
    unsigned char key[LONGEST_KEY]


cdef bytes find_shape(Frame frame, Position root, Shape* shape)
cdef int sort_of(Position position, cursor at, cursor end) except -1
cdef object slot_value(cursor at, cursor end)
cdef list slot_values(Frame frame, Shape* shape)
cdef object fresh(bytes raw)
