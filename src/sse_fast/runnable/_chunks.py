"""The stream modes, and the chunks that they give."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Generic, NoReturn, TypeAlias, TypeVar

from sse_fast import ChatEvent

Output = TypeVar("Output", covariant=True)


class StreamMode(StrEnum):
    """What `Runnable.stream` reports. docs/stream-modes.md has the chunks of each mode."""

    values = "values"
    updates = "updates"
    messages = "messages"
    debug = "debug"
    events = "events"

    @classmethod
    def _missing_(cls, value: object) -> NoReturn:
        raise ValueError(f"the stream mode must be one of {', '.join(cls)}, not {value!r}")


class _Marker(Generic[Output]):
    @property
    def output(self) -> None:
        """None: only a `Value` or an `Update` has an output."""
        return None


@dataclass(frozen=True)
class Value(Generic[Output]):
    """The output so far."""

    value: Output

    @property
    def output(self) -> Output:
        """The same as `value`. Every chunk has an `output`."""
        return self.value


@dataclass(frozen=True)
class Update(Generic[Output]):
    """What one step gave."""

    node: str
    value: Output

    @property
    def output(self) -> Output:
        """The same as `value`. Every chunk has an `output`."""
        return self.value


@dataclass(frozen=True)
class Message(_Marker[Output]):
    """A model's chat event. `node` tells apart models that run at the same time."""

    delta: ChatEvent
    node: str | None = field(default=None, compare=False)


@dataclass(frozen=True)
class NodeStart(_Marker[Output]):
    """In `debug` mode: the step named `node` has started. `step` counts the starts from 1."""

    node: str
    step: int


@dataclass(frozen=True)
class NodeEnd(_Marker[Output]):
    """In `debug` mode: the step with this `node` and `step` has ended."""

    node: str
    step: int


@dataclass(frozen=True)
class Final(_Marker[Output]):
    """The last chunk in `debug` mode."""


@dataclass(frozen=True)
class Started(_Marker[Output]):
    """The first chunk in `events` mode."""

    name: str


@dataclass(frozen=True)
class Finished(_Marker[Output]):
    """The last chunk in `events` mode. If `ok` is false, the step's exception is raised next."""

    name: str
    ok: bool


Chunk: TypeAlias = (
    Value[Output]
    | Update[Output]
    | Message[Output]
    | NodeStart[Output]
    | NodeEnd[Output]
    | Final[Output]
    | Started[Output]
    | Finished[Output]
)
"""Anything that `Runnable.stream` gives."""
