"""The stream modes, and the chunks that they give."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Generic, NoReturn, TypeAlias, TypeVar

from sse_fast import ChatEvent

Output = TypeVar("Output", covariant=True)


class StreamMode(StrEnum):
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
        return None


@dataclass(frozen=True)
class Value(Generic[Output]):
    """The output so far."""

    value: Output

    @property
    def output(self) -> Output:
        return self.value


@dataclass(frozen=True)
class Update(Generic[Output]):
    """What one step gave."""

    node: str
    value: Output

    @property
    def output(self) -> Output:
        return self.value


@dataclass(frozen=True)
class Message(_Marker[Output]):
    """A model's chat event. `node` tells apart models that run at the same time."""

    delta: ChatEvent
    node: str | None = field(default=None, compare=False)


@dataclass(frozen=True)
class NodeStart(_Marker[Output]):
    node: str
    step: int


@dataclass(frozen=True)
class NodeEnd(_Marker[Output]):
    node: str
    step: int


@dataclass(frozen=True)
class Final(_Marker[Output]):
    """The last chunk in `debug` mode."""


@dataclass(frozen=True)
class Started(_Marker[Output]):
    name: str


@dataclass(frozen=True)
class Finished(_Marker[Output]):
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
