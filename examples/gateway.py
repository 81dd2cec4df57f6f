"""A gateway that forwards a provider's bytes untouched and records what each answer used, in any dialect.

pip install httpx starlette uvicorn
python examples/gateway.py https://api.openai.com
"""

import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

import httpx
import uvicorn
from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.requests import Request
from starlette.responses import Response, StreamingResponse
from starlette.routing import Route

from sse_fast import ChatDecoder, Done, StreamError

# These describe one connection or one encoding of the body, and not the message.
NOT_FORWARDED = {
    "host",
    "connection",
    "keep-alive",
    "transfer-encoding",
    "content-length",
    "accept-encoding",
    "content-encoding",
}
Record = Callable[[Done | None], None]


async def metered(upstream: httpx.Response, record: Record) -> AsyncIterator[bytes]:
    """The body as it is. `record` gets its `Done`, or None if it did not end well."""
    decoder, last = ChatDecoder(), None
    try:
        async for chunk in upstream.aiter_bytes():
            with suppress(StreamError):  # The client judges the stream for itself.
                for event in decoder.feed(chunk):
                    last = event
            yield chunk
        with suppress(StreamError):
            for event in decoder.finish():
                last = event
    finally:
        record(last if isinstance(last, Done) else None)
        await upstream.aclose()


def gateway(base_url: str, record: Record) -> Starlette:
    client = httpx.AsyncClient(timeout=600)
    base = httpx.URL(base_url)

    async def forward(request: Request) -> Response:
        # Only the path comes from the caller, so no request can choose another host.
        path = base.raw_path.rstrip(b"/") + request.scope["raw_path"]
        url = base.copy_with(raw_path=path + b"?" + query if (query := request.scope["query_string"]) else path)
        headers = [(name, value) for name, value in request.headers.items() if name not in NOT_FORWARDED]
        upstream = await client.send(
            httpx.Request("POST", url, headers=headers, content=await request.body()), stream=True
        )
        return StreamingResponse(
            metered(upstream, record),
            upstream.status_code,
            {name: value for name, value in upstream.headers.items() if name not in NOT_FORWARDED | {"date", "server"}},
            background=BackgroundTask(upstream.aclose),
        )

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with client:
            yield

    return Starlette(routes=[Route("/{path:path}", forward, methods=["POST"])], lifespan=lifespan)


def log(done: Done | None) -> None:
    print(f"{done.model!r}: {done.usage.total_tokens} tokens" if done else "no whole answer", flush=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    uvicorn.run(gateway(sys.argv[1], log))
