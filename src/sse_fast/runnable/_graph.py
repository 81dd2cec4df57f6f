"""A compiled LangGraph graph as a step."""

from collections.abc import AsyncGenerator
from contextlib import aclosing
from itertools import count
from typing import Any

from sse_fast.runnable._chunks import Final, NodeEnd, NodeStart, Update, Value
from sse_fast.runnable._core import Chunks, Runnable
from sse_fast.runnable._relay import current_relay

_INTERRUPT = "__interrupt__"


def from_langgraph(graph: Any, config: dict[str, Any] | None = None) -> Runnable[Any, Any]:
    """A compiled LangGraph graph as a step. `config` goes to each run, and `ctx` becomes its runtime context."""
    if not (hasattr(graph, "astream") and hasattr(graph, "output_channels")):
        raise TypeError(f"expected a compiled LangGraph graph, not {type(graph).__name__}: call its compile() first")
    return _Graph(graph, config)


class _Graph(Runnable[Any, Any]):
    def __init__(self, graph: Any, config: Any) -> None:
        self._graph = graph
        self._config = config
        self.name = graph.name

    def _stream(self, input: Any, ctx: Any, config: Any, modes: list[str], keys: Any = None) -> aclosing[Any]:
        return aclosing(self._graph.astream(input, config, context=ctx, stream_mode=modes, output_keys=keys))

    async def _with_values(self, input: Any, ctx: Any, config: Any, other_mode: str) -> AsyncGenerator[Any, None]:
        """The parts of `values` and of another mode. A value is what `ainvoke` would give if the run ended there."""
        interrupts: list[Any] = []
        # The output's keys leave out the graph's private state.
        async with self._stream(input, ctx, config, ["values", other_mode], self._graph.output_channels) as parts:
            async for mode, part in parts:
                if mode == "values":  # LangGraph reports an interrupt in one value, and not in those that follow.
                    state = part if isinstance(part, dict) else {}
                    interrupts = [*interrupts, *state.get(_INTERRUPT, ())]
                    part = {**state, _INTERRUPT: interrupts} if interrupts else part
                yield mode, part

    async def invoke(self, input: Any, ctx: Any = None) -> Any:
        relay = current_relay.get()
        if relay is None:
            return await self._graph.ainvoke(input, self._config, context=ctx)
        from sse_fast.runnable._langchain import watched

        # LangGraph's own `messages` mode makes the models stream, but its queue has no bound. Callbacks can wait.
        output = None
        async with aclosing(self._with_values(input, ctx, watched(self._config, relay), "messages")) as parts:
            async for mode, part in parts:
                if mode == "values":
                    output = part
        return output

    async def _values_mode(self, input: Any, ctx: Any) -> Chunks:
        started = False  # LangGraph also reports the state before any step.
        async with aclosing(self._with_values(input, ctx, self._config, "tasks")) as parts:
            async for mode, part in parts:
                if mode == "tasks":
                    started = True
                elif started:
                    yield Value(part)

    async def _updates_mode(self, input: Any, ctx: Any) -> Chunks:
        async with self._stream(input, ctx, self._config, ["updates"]) as parts:
            async for _, part in parts:
                for node, update in part.items():
                    if node != "__metadata__":
                        yield Update(node, update)

    async def _debug_mode(self, input: Any, ctx: Any) -> Chunks:
        output = None
        steps = count(1)
        running: dict[str, int] = {}
        async with aclosing(self._with_values(input, ctx, self._config, "tasks")) as parts:
            async for mode, part in parts:
                if mode == "values":
                    output = part
                elif "result" not in part:
                    running[part["id"]] = next(steps)
                    yield NodeStart(part["name"], running[part["id"]])
                elif part["error"] is None and part["id"] in running:
                    yield NodeEnd(part["name"], running.pop(part["id"]))
        yield Value(output)
        yield Final()
