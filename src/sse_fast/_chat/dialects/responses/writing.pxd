cimport cython

from sse_fast._chat.dialects.responses.gathering cimport Draft, Gathering
from sse_fast._chat.dialects.responses.outline cimport Cursor, Heading, Mark
from sse_fast._chat.dialects.responses.passage cimport Passage
from sse_fast._chat.dialects.responses.shapes cimport call_item, item_of, outcome_of, part_of, usage_of
from sse_fast._chat.events cimport Done, ExtraDelta, Fragment, ReasoningDelta, TextDelta
from sse_fast._chat.writing.calls cimport Call
from sse_fast._chat.writing.extras cimport is_unit
from sse_fast._chat.writing.output cimport Json, Template
from sse_fast._chat.writing.terms cimport new_id
from sse_fast._chat.writing.writer cimport Writer


@cython.final
cdef class PartKind:
    cdef str name, member, field, item
    cdef Template added, delta, done, part_done


@cython.final
cdef class Item:
    cdef str kind, call_id, sent
    cdef Json id
    cdef object index
    cdef list parts
    cdef dict original
    cdef Passage arguments


@cython.final
cdef class OwnItem:
    cdef Json id
    cdef object index, number
    cdef Py_ssize_t summaries, contents
    cdef PartKind part
    cdef list pieces, annotations, logprobs


cdef PartKind _TEXT, _REFUSAL, _SUMMARY, _REASONING
cdef Template _CREATED, _IN_PROGRESS, _ITEM_ADDED, _ITEM_DONE, _ANNOTATION, _ERROR
cdef dict _PART_KINDS, _ARGUMENT_EVENTS, _ENDINGS, _MODERATED_ENDINGS, _ID_PREFIXES, _MEDIA
cdef tuple _NOTHING

cdef list _elements(object value)


cdef class ResponsesWriter(Writer):
    cdef Json quoted_id, quoted_model, created
    cdef str stem
    cdef list output, annotations, logprobs
    cdef dict places, unclaimed, call_items, cursors, call_headings
    cdef Py_ssize_t thought, refused
    cdef Item item
    cdef PartKind part
    cdef Passage passage
    cdef Gathering gathering
    cdef object moderation

    cdef int start(self, object facts) except -1

    @cython.locals(kind=PartKind, start=Py_ssize_t, size=Py_ssize_t)
    cdef int say(self, Fragment fragment) except -1

    @cython.locals(item=Item)
    cdef Item add_item(self, str kind)

    cdef int open_part(self, PartKind kind, Py_ssize_t start) except -1

    @cython.locals(kind=PartKind, item=Item, passage=Passage)
    cdef int close_part(self) except -1

    @cython.locals(item=Item)
    cdef int close_item(self, str status) except -1

    cdef int finish_item(self, Item item, dict value) except -1
    cdef end_part(self, PartKind kind, object id, object index, object number, dict part, Py_ssize_t noted)
    cdef int correct_text(self, dict correction) except -1

    @cython.locals(item=Item)
    cdef offer_call(self, Call call)

    @cython.locals(item=Item)
    cdef int write_arguments(self, Call call, str text) except -1

    cdef int correct_name(self, Call call, str name) except -1

    @cython.locals(item=Item)
    cdef int correct_arguments(self, Call call) except -1

    cdef str end_arguments(self, Call call, Item item)
    cdef int close_call(self, Call call, Item item) except -1
    cdef write_extra(self, ExtraDelta extra)
    cdef int add_notes(self, str member, list notes) except -1

    @cython.locals(item=Item, draft=Draft)
    cdef take_item(self, dict value)

    @cython.locals(cursor=Cursor, item=OwnItem)
    cdef int say_own(self, PartKind kind, Py_ssize_t start, str text) except -1

    cdef int open_own(self, Draft draft) except -1
    cdef int open_own_part(self, OwnItem item, PartKind kind) except -1
    cdef write_notes(self, OwnItem item, str member, list notes)
    cdef int close_own_part(self, OwnItem item, object final) except -1

    @cython.locals(call=Call, cursor=Cursor, mark=Mark, heading=Heading, item=Item)
    cdef bint open_own_call(self) except -1

    @cython.locals(call_record=Item, item=OwnItem, passage=Passage)
    cdef int close_own(self, Draft draft) except -1

    @cython.locals(draft=Draft)
    cdef write_gathered(self, bint at_end)

    cdef dict place_item(self, dict value)
    cdef int write_whole(self, dict value, str thought, bint is_call) except -1

    @cython.locals(kind=PartKind)
    cdef int write_parts(self, object id, object index, object parts) except -1

    @cython.locals(call=Call)
    cdef int finish(self, Done done) except -1

    cdef int write_error(self, str message, object status, str code, bint retryable) except -1
