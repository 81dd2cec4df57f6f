"""Serves a pipeline over SSE with uvicorn, and reads it back. It needs no key: a saved stream plays the model.

pip install httpx starlette uvicorn
python examples/serve_pipeline.py
"""

import asyncio
import socket
from pathlib import Path

import httpx
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from sse_fast import ChatResponse, TextDelta
from sse_fast.runnable import ChatModel, Message, Value, from_sse, to_sse

SAMPLE = Path(__file__).with_name("sample.sse").read_bytes()


def prompt(question: str) -> list[dict[str, str]]:
    return [{"role": "user", "content": question}]


def request_model(messages: list[dict[str, str]]) -> list[bytes]:
    """For a real model: `return client.stream("POST", url, json={"messages": messages, "stream": True, ...})`."""
    return SAMPLE.splitlines(keepends=True)


def parse(response: ChatResponse) -> dict[str, object]:
    return {str(call.name): call.json() for call in response.tool_calls}


pipeline = prompt | ChatModel(request_model) | parse


async def ask(request: Request) -> Response:
    try:
        chunks = pipeline.stream(request.query_params.get("q", ""), request.query_params.get("mode", "messages"))
    except ValueError as error:
        return PlainTextResponse(str(error), 400)
    return StreamingResponse(to_sse(chunks), media_type="text/event-stream")


app = Starlette(routes=[Route("/ask", ask)])


async def main() -> None:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/ask"
        server = uvicorn.Server(uvicorn.Config(app, log_level="warning"))
        serving = asyncio.create_task(server.serve([listener]))
        async with httpx.AsyncClient() as client, client.stream("GET", url, params={"q": "Weather?"}) as response:
            async for chunk in from_sse(response):
                match chunk:
                    case Message(TextDelta(text)):
                        print(text, end="", flush=True)
                    case Value(value):
                        print(f"\n{value}")
        server.should_exit = True
        await serving


if __name__ == "__main__":
    asyncio.run(main())
