cimport cython

from sse_fast._chat.calls cimport Call
from sse_fast._chat.channels cimport TextChannel
from sse_fast._chat.dialect cimport Dialect
from sse_fast._chat.dialects.responses.items cimport Item, ItemText
from sse_fast._chat.state cimport ChoiceState, StreamState
from sse_fast._json.frame cimport Frame

cdef dict _NAMED_CALLS
cdef int TEXT, REFUSAL, REASONING, SUMMARY


cdef class OutputReader(Dialect):
    cdef ChoiceState choice
    cdef list items
    cdef dict by_key
    cdef readonly list marks
    cdef object furthest
    cdef Item speaker
    cdef object tools
    cdef set tool_names

    cdef int open(self, StreamState stream) except -1

    @cython.locals(item=Item)
    cdef Item item_of(self, Frame frame, int id)

    @cython.locals(item=Item)
    cdef Item new_item(self, object key)
    cdef Call call_of(self, Item item)
    cdef ItemText text_of(self, Item item, int field)

    @cython.locals(text=ItemText)
    cdef ItemText new_text(self, Item item, str kind, TextChannel target, ItemText twin)
    cdef int turn_to(self, Item message, bint has_content) except -1
    cdef announce(self, Frame frame, Item item, int value)
    cdef bint is_announced_again(self, Frame frame, Item item, int value) except -1
    cdef bint is_served(self, Frame frame, Item item, int value, str name) except -1

    @cython.locals(kind=str, place=dict, is_news=bint, seal=Py_ssize_t)
    cdef close_item(self, Frame frame, Item item, int value)
    cdef int close_call(self, Frame frame, Call call, int value, int arguments) except -1
    cdef str joined(self, Frame frame, int parts, const char* member)
    cdef bint settle(self, Item item, int field, str final) except -1

    @cython.locals(is_news=bint)
    cdef bint close_reasoning(self, Frame frame, Item item, int value) except -1

    @cython.locals(is_news=bint, count=Py_ssize_t)
    cdef bint close_message(self, Frame frame, Item item, int parts) except -1
    cdef int flush(self) except -1

    @cython.locals(item=Item, each=Item, value=int)
    cdef int read_output(self, Frame frame, int output) except -1
    cdef Item claimed(self, Frame frame, Item item, int value)
