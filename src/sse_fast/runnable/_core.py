"""Steps and pipelines."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Awaitable, Callable
from contextlib import aclosing, suppress
from typing import Any, Generic, TypeAlias, TypeVar

from sse_fast.runnable._chunks import (
    Chunk,
    Final,
    Finished,
    NodeEnd,
    NodeStart,
    Output,
    Started,
    StreamMode,
    Update,
    Value,
)
from sse_fast.runnable._relay import Relay

Input = TypeVar("Input", contravariant=True)
Other = TypeVar("Other")
Chunks: TypeAlias = AsyncGenerator[Chunk[Any], None]


class _ClassName:
    def __get__(self, instance: object, owner: type) -> str:
        return owner.__name__


class Runnable(ABC, Generic[Input, Output]):
    """A step. A subclass writes `invoke`, and may set `name`."""

    name: str = _ClassName()  # type: ignore[assignment]

    @abstractmethod
    async def invoke(self, input: Input, ctx: Any = None) -> Output:
        """Runs the step, and returns its output. `ctx` is your own object, which is passed down to every step."""

    def stream(self, input: Input, mode: StreamMode | str, ctx: Any = None) -> AsyncGenerator[Chunk[Output], None]:
        """Runs the step, and gives the chunks of `mode` as it goes.

        It runs only as far as the reader asks. Closing the generator cancels the step in progress.
        """
        name = f"_{StreamMode(mode)}_mode"
        owner = next(base for base in type(self).__mro__ if name in vars(base))
        # A class's own way to stream does what its `invoke` does, and so would skip one that overrides it.
        chunks: Chunks = getattr(owner if self._invokes_as(owner) else Runnable, name)(self, input, ctx)
        return chunks

    def _invokes_as(self, base: Any) -> bool:
        return getattr(self.invoke, "__func__", None) is base.invoke

    def __or__(self, step: Runnable[Output, Other] | Callable[..., Awaitable[Other] | Other]) -> Pipeline[Input, Other]:
        return Pipeline(self, step)

    def __ror__(self, step: Callable[[Other], Any]) -> Pipeline[Other, Output]:
        return Pipeline(step, self)

    async def _values_mode(self, input: Input, ctx: Any) -> Chunks:
        yield Value(await self.invoke(input, ctx))

    async def _updates_mode(self, input: Input, ctx: Any) -> Chunks:
        yield Update(self.name, await self.invoke(input, ctx))

    async def _messages_mode(self, input: Input, ctx: Any) -> Chunks:
        async with aclosing(Relay().run(lambda: self.invoke(input, ctx))) as chunks:
            async for chunk in chunks:
                yield chunk

    async def _debug_mode(self, input: Input, ctx: Any) -> Chunks:
        yield NodeStart(self.name, 1)
        yield Value(await self.invoke(input, ctx))
        yield NodeEnd(self.name, 1)
        yield Final()

    async def _events_mode(self, input: Input, ctx: Any) -> Chunks:
        yield Started(self.name)
        try:
            output = await self.invoke(input, ctx)
        except Exception:
            yield Finished(self.name, False)
            raise
        yield Value(output)
        yield Finished(self.name, True)


def caller(function: Callable[..., Any]) -> Callable[[Any, Any], Awaitable[Any]]:
    """Calls a sync or async function with the input, and with `ctx` if it names it or needs a second argument."""
    if not callable(function):
        raise TypeError(f"expected a Runnable or a function, not {type(function).__name__}")
    others: list[inspect.Parameter] = []
    with suppress(ValueError):  # Some built-ins have no signature.
        others = list(inspect.signature(function).parameters.values())[1:]
    by_name = any(other.name == "ctx" and other.kind is not other.POSITIONAL_ONLY for other in others)
    by_place = any(other.default is other.empty and other.kind < other.VAR_POSITIONAL for other in others[:1])

    async def call(input: Any, ctx: Any) -> Any:
        result = function(input, ctx=ctx) if by_name else function(input, ctx) if by_place else function(input)
        return await result if inspect.isawaitable(result) else result

    return call


class _Function(Runnable[Any, Any]):
    def __init__(self, function: Callable[..., Any]) -> None:
        self._call = caller(function)
        self.name = getattr(function, "__name__", type(function).__name__)

    async def invoke(self, input: Any, ctx: Any = None) -> Any:
        return await self._call(input, ctx)


class Pipeline(Runnable[Input, Output]):
    """Steps in a row, each taking the last one's output. `a | b` makes one."""

    def __init__(self, first: Runnable[Any, Any] | Callable[..., Any], *rest: Runnable[Any, Any] | Callable[..., Any]):
        steps: list[Runnable[Any, Any]] = []
        for step in (first, *rest):
            if isinstance(step, Pipeline) and step._invokes_as(Pipeline):
                steps += step.steps
            else:
                steps.append(step if isinstance(step, Runnable) else _Function(step))
        self.steps: tuple[Runnable[Any, Any], ...] = tuple(steps)

    async def invoke(self, input: Any, ctx: Any = None) -> Any:
        """Runs each step in turn, and returns the last one's output."""
        for step in self.steps:
            input = await step.invoke(input, ctx)
        return input

    async def _values_mode(self, input: Any, ctx: Any) -> Chunks:
        for step in self.steps:
            input = await step.invoke(input, ctx)
            yield Value(input)

    async def _updates_mode(self, input: Any, ctx: Any) -> Chunks:
        for step in self.steps:
            input = await step.invoke(input, ctx)
            yield Update(step.name, input)

    async def _messages_mode(self, input: Any, ctx: Any) -> Chunks:
        for step in self.steps:
            async with aclosing(step.stream(input, StreamMode.messages, ctx)) as chunks:
                async for chunk in chunks:
                    if type(chunk) is Value:
                        input = chunk.value
                    else:
                        yield chunk
        yield Value(input)

    async def _debug_mode(self, input: Any, ctx: Any) -> Chunks:
        for number, step in enumerate(self.steps, 1):
            yield NodeStart(step.name, number)
            input = await step.invoke(input, ctx)
            yield NodeEnd(step.name, number)
        yield Value(input)
        yield Final()
