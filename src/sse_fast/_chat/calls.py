"""One tool call, as its pieces arrive."""

from __future__ import annotations

from typing import Any

from sse_fast._chat.channels import Channel, Outlet
from sse_fast._chat.events import ExtraDelta, call_event
from sse_fast._chat.transcript import Transcript
from sse_fast._errors import MalformedStreamError
from sse_fast._json.parser import canonical, parse_or_text


class Call(Channel):
    """The channel of its arguments.

    After a whole object, servers send another for two reasons: the first was a placeholder, or they say it again.
    A second one that differs is passed on, which leaves arguments that do not parse.
    """

    def open(self, number: int, choice: int) -> None:
        self.half = None
        self.number = number
        self.choice = choice
        self.slot: object = None  # Its index on the wire.
        self.id: str | None = None
        self.name: str | None = None
        self.is_json = True  # A custom tool takes free text.
        self.closed = False  # The provider has gone on to something else, so it was not cut short here.
        self.incomplete = False  # It must not run,
        self.is_withdrawn = False  # and not only because it was cut short.
        self.given = Transcript.__new__(Transcript)
        self.second: Transcript | None = None  # An object after a whole one, until it is whole too.
        self.has_two = False
        # Where the arguments so far end, as JSON.
        self.marks = 0  # How many characters are not white space.
        self.depth = 0
        self.in_string = False
        self.escaped = False

    def is_started(self) -> bool:
        return self.marks > 0

    def is_whole(self) -> bool:
        """Whether the arguments so far close all that they open."""
        return self.is_json and self.marks > 0 and self.depth <= 0 and not self.in_string

    def is_placeholder(self) -> bool:
        return self.marks == 2 and self.is_whole() and "".join(self.given.text().split()) == "{}"

    def is_opened_again(self, id: str | None, name: str | None) -> bool:
        """Whether an opening in this call's place only repeats the call's own."""
        return id is not None and id == self.id and name == self.name and not (self.is_started() or self.incomplete)

    def take(self, outlet: Outlet, text: str) -> Any:
        outlet.last_call = self
        if self.second is None and self.is_whole() and not self.has_two and text.lstrip().startswith("{"):
            if self.is_placeholder():
                self.replace(outlet, "")
            else:
                self.second = Transcript()
                outlet.await_flush(self)
        self.follow(text)
        if self.second is not None:
            outlet.keep(len(text))
            self.second.add(text, True)
            if not self.is_whole():
                return None
            text = self.take_second(outlet)
            if not text:
                return None
        self.given.add(text, outlet.may_copy(len(text)))
        return call_event(self.number, None, None, text, self.choice)

    def follow(self, text: str) -> None:
        for letter in text:
            if letter > " ":
                self.marks += 1
            if self.escaped:
                self.escaped = False
            elif letter == '"':
                self.in_string = not self.in_string
            elif self.in_string:
                self.escaped = letter == "\\"
            elif letter in "{[":
                self.depth += 1
            elif letter in "}]":
                self.depth -= 1

    def take_second(self, outlet: Outlet) -> str:
        """The second object's text, or nothing if it is empty or says the first again."""
        assert self.second is not None
        second, self.second = self.second, None
        outlet.keep(-second.length)
        value = parse_or_text(second.text().encode())
        if value == {}:
            return ""
        if not self.given.has_gap and value == parse_or_text(self.given.text().encode()):
            if second.length < self.given.length:  # So that no later comparison costs more than reading this one did.
                self.given = second
            return ""
        self.has_two = True
        return second.text()

    def flush(self, outlet: Outlet) -> None:
        Channel.flush(self, outlet)
        if self.second is not None:
            text = self.take_second(outlet)
            if text:
                outlet.give(call_event(self.number, None, None, text, self.choice))

    def replace(self, outlet: Outlet, arguments: str) -> None:
        outlet.correct(self.choice, {"tool_call": self.number, "arguments": arguments})
        self.given.erase(False)
        self.given.add(arguments, outlet.may_copy(len(arguments)))
        self.marks = self.depth = 0
        self.in_string = self.escaped = self.has_two = False
        self.follow(arguments)

    def settle(self, outlet: Outlet, final: str) -> None:
        """Takes the provider's last word on the arguments."""
        final = self.mended(final)
        self.flush(outlet)
        tail = self.given.tail_of(final, False)
        if tail is None or self.has_two:
            if final != "{}":
                self.replace(outlet, final)
        elif tail:
            self.put(outlet, tail)

    def rename(self, outlet: Outlet, name: str) -> None:
        """Takes a name that comes again: the same, a longer form, or the next piece."""
        assert self.name is not None
        if name != self.name:
            name = name if name.startswith(self.name) else self.name + name
            outlet.keep(len(name))  # All of it counts, since each correction holds all of it.
            self.name = name
            outlet.correct(self.choice, {"tool_call": self.number, "name": name})

    def withdraw(self, outlet: Outlet) -> None:
        self.is_withdrawn = True
        self.cut(outlet)

    def cut(self, outlet: Outlet) -> None:
        if not self.incomplete:
            self.incomplete = True
            outlet.give(ExtraDelta("incomplete", {"tool_call": self.number}, self.choice))


def refuse_repeats(calls: list[Call]) -> None:
    """Some proxies send a whole call twice, which must run once. Some servers give one id to calls that must all run.

    Only their arguments tell those apart, so calls that share an id and a name must each have their own.
    """
    namesakes: dict[tuple[str, str | None], list[Call]] = {}
    for call in calls:
        if call.id is not None and not call.incomplete and not call.given.has_gap:
            namesakes.setdefault((call.id, call.name), []).append(call)
    for group in namesakes.values():
        if len(group) > 1:
            seen = {""}
            for call in group:
                arguments = canonical(call.given.text().strip())
                if arguments in seen:
                    raise MalformedStreamError(f"the server sent the tool call {call.id!r:.80} twice")
                seen.add(arguments)
