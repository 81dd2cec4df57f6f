"""Watches a step, a pipeline, a model or a graph in five stream modes, in process and over SSE."""

from sse_fast.runnable._chunks import (
    Chunk,
    Final,
    Finished,
    Message,
    NodeEnd,
    NodeStart,
    Started,
    StreamMode,
    Update,
    Value,
)
from sse_fast.runnable._core import Pipeline, Runnable
from sse_fast.runnable._graph import from_langgraph
from sse_fast.runnable._model import ChatModel
from sse_fast.runnable._wire import from_sse, to_sse

__all__ = [
    "ChatModel",
    "Chunk",
    "Final",
    "Finished",
    "Message",
    "NodeEnd",
    "NodeStart",
    "Pipeline",
    "Runnable",
    "Started",
    "StreamMode",
    "Update",
    "Value",
    "from_langgraph",
    "from_sse",
    "to_sse",
]
