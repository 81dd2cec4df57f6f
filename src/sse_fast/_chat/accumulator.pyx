"""Events to a whole response, in linear time: nothing is joined or parsed until it is asked for."""

cimport cython

from sse_fast._chat.events cimport Done, ExtraDelta, Fragment, ReasoningDelta, RefusalDelta, TextDelta, ToolCallDelta

from sse_fast._chat.corrections import corrected, with_own_ids
from sse_fast._chat.response import ChatResponse, Choice, ToolCall
from sse_fast._errors import StreamError, TruncatedStreamError


cdef str joined(list pieces):
    """Joins the pieces, and keeps them joined for the next time."""
    if len(pieces) > 1:
        pieces[:] = ["".join(pieces)]
    return pieces[0] if pieces else ""


cdef dict finish_reasons(Done done):
    return done.finish_reasons


@cython.final
cdef class CallDraft:
    cdef str id, name, namespace
    cdef list arguments
    cdef bint incomplete


@cython.final
cdef class ChoiceDraft:
    cdef Py_ssize_t index
    cdef list text, reasoning, refusal, extras, order
    cdef dict calls
    cdef dict corrections  # By field and start: the end and the new text. None if there are none.
    cdef str run  # The field being added to, and how much it has gained: the entry that `order` still lacks.
    cdef Py_ssize_t gained

    def __cinit__(self, Py_ssize_t index):
        self.index = index
        self.text, self.reasoning, self.refusal, self.extras, self.order = [], [], [], [], []
        self.calls = {}

    cdef inline int grow(self, str field, Py_ssize_t count) except -1:
        if field is not self.run:
            if self.gained:
                self.order.append((self.run, self.gained))
            self.run, self.gained = field, 0
        self.gained += count
        return 0

    cdef int add_call(self, ToolCallDelta delta) except -1:
        cdef CallDraft call = self.calls.get(delta.index)
        if call is None:
            call = self.calls[delta.index] = CallDraft.__new__(CallDraft)
            call.arguments = []
            self.grow("tool_calls", 1)
        if call.id is None:
            call.id = delta.id
        if call.name is None:
            call.name = delta.name
        call.arguments.append(delta.arguments)
        return 0

    cdef CallDraft call_in(self, ExtraDelta marker, str name):
        number = marker.value.get(name) if type(marker.value) is dict else None
        return self.calls.get(number) if type(number) is int else None

    cdef int add_extra(self, ExtraDelta extra) except -1:
        cdef CallDraft call
        if extra.kind == "correction" and self.correct(extra):
            return 0
        if extra.kind == "incomplete" and (call := self.call_in(extra, "tool_call")) is not None:
            call.incomplete = True
        elif extra.kind == "tool_call" and (call := self.call_in(extra, "index")) is not None:
            if type(namespace := extra.value.get("namespace")) is str:
                call.namespace = namespace
        self.extras.append(extra)
        return self.grow("extras", 1)

    cdef bint correct(self, ExtraDelta extra) except -1:
        cdef CallDraft call = self.call_in(extra, "tool_call")
        value = extra.value
        if call is not None:
            call.name = value.get("name", call.name)
            if "arguments" in value:
                call.arguments = [value["arguments"]]
        elif type(value) is dict and value.keys() == {"field", "start", "end", "text"}:
            if self.corrections is None:
                self.corrections = {}
            self.corrections.setdefault(value["field"], {})[value["start"]] = value["end"], value["text"]
        else:
            return False
        return True

    cdef object build(self, object finish_reason, Done done):
        cdef CallDraft call
        calls = [
            ToolCall(call.id, call.name, joined(call.arguments), call.incomplete, call.namespace)
            for call in self.calls.values()
        ]
        order = [*self.order, (self.run, self.gained)] if self.gained else []
        choice = Choice(
            joined(self.text), joined(self.reasoning), joined(self.refusal),
            with_own_ids(calls, done.id, self.index) if calls and done.dialect == "openai" else calls,
            list(self.extras), finish_reason, self.index, order,
        )
        return choice if self.corrections is None else corrected(choice, self.corrections)


cdef class ChatAccumulator:
    """ChatAccumulator()\n--\n
    Builds a `ChatResponse` from events. `response` can be read at any time.
    """

    cdef dict drafts
    cdef ChoiceDraft current
    cdef Done done

    def __cinit__(self):
        self.drafts = {}

    cdef inline ChoiceDraft draft(self, Py_ssize_t index):
        if self.current is None or self.current.index != index:
            if index not in self.drafts:
                self.drafts[index] = ChoiceDraft(index)
            self.current = self.drafts[index]
        return self.current

    @cython.critical_section
    def add(self, event):
        """Adds the next event to the response."""
        self.take(event)

    @cython.final
    cdef inline int take(self, object event) except -1:
        cdef ChoiceDraft draft
        cdef str text
        if type(event) is TextDelta or type(event) is ReasoningDelta or type(event) is RefusalDelta:
            draft = self.draft((<Fragment>event).choice)
            text = (<Fragment>event).text
            if type(event) is TextDelta:
                draft.grow("text", len(text))
                draft.text.append(text)
            elif type(event) is ReasoningDelta:
                draft.grow("reasoning", len(text))
                draft.reasoning.append(text)
            else:
                draft.grow("refusal", len(text))
                draft.refusal.append(text)
        elif type(event) is ToolCallDelta:
            self.draft((<ToolCallDelta>event).choice).add_call(<ToolCallDelta>event)
        elif type(event) is ExtraDelta:
            self.draft((<ExtraDelta>event).choice).add_extra(<ExtraDelta>event)
        elif type(event) is Done:
            self.done = <Done>event
        else:
            raise TypeError(f"expected a chat event, not {type(event).__name__}")
        return 0

    @property
    def response(self):
        """The response so far. Its id, model, usage and finish reasons come with `Done`."""
        cdef Done done
        with cython.critical_section(self):
            done = Done() if self.done is None else self.done
            reasons = finish_reasons(done) if self.done is not None or not self.drafts else {}
            indexes = sorted({*self.drafts, *reasons})
            choices = [self.draft(index).build(reasons.get(index), done) for index in indexes]
        return ChatResponse(
            done.id, done.model, done.usage, choices, done.raw_finish_reason, done.dialect, done.reasoning_field
        )

    def _result(self):
        """The whole response. Without a `Done`, it raises `TruncatedStreamError`."""
        if self.done is None:
            raise self._blame(TruncatedStreamError("the events ended without Done"))
        return self.response

    def _blame(self, error):
        """Sets `partial` on a `StreamError` to the response so far, and returns the error."""
        progress = error._progress
        if progress is not None:
            self.add(progress)
        error.partial = self.response
        return error


def collect(events):
    """Reads the events to their end, and returns the `ChatResponse`.

    If the stream fails, the `StreamError` has the response so far as its `partial`.
    """
    cdef ChatAccumulator accumulator = ChatAccumulator()
    try:
        for event in events:
            accumulator.take(event)
    except StreamError as error:
        accumulator._blame(error)
        raise
    return accumulator._result()


async def acollect(events):
    """`collect` for an async iterable of events."""
    cdef ChatAccumulator accumulator = ChatAccumulator()
    try:
        async for event in events:
            accumulator.take(event)
    except StreamError as error:
        accumulator._blame(error)
        raise
    return accumulator._result()
