cimport cython

from sse_fast._chat.dialect cimport Dialect
from sse_fast._chat.state cimport Call, Lane


@cython.final
cdef class Item:
    cdef object index
    cdef object kind
    cdef Call call
    cdef set given
    cdef Py_ssize_t annotations
    cdef bint closed
    cdef object seal


cdef class Responses(Dialect):
    cdef dict items
    cdef object furthest
    cdef set given

    @cython.locals(lane=Lane, item=Item)
    cdef read(self, dict frame)
    cdef object count(self, dict usage)

    @cython.locals(item=Item)
    cdef Item item(self, dict frame, object id)
    cdef Item new_item(self, object index)
    cdef Call call_of(self, Lane lane, Item item)
    cdef read_text(self, Lane lane, Item item, object channel, object text, object logprobs)
    cdef catch_up(self, Lane lane, Item item, object channel, object text)

    @cython.locals(call=Call)
    cdef open_item(self, Lane lane, Item item, dict value)

    @cython.locals(call=Call)
    cdef close_item(self, Lane lane, Item item, dict value)

    cdef dict close_message(self, Lane lane, Item item, dict value)

    @cython.locals(item=Item, value=dict)
    cdef read_ending(self, Lane lane, dict response, object status)
