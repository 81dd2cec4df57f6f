"""A gateway that serves OpenAI and Anthropic clients from any upstream, and records what each answer used.

pip install httpx starlette uvicorn
python examples/gateway.py https://api.anthropic.com/v1/messages https://api.openai.com/v1/chat/completions

The first URL is tried first, with the key in ANTHROPIC_API_KEY or OPENAI_API_KEY. The gateway listens on loopback, and
does not check its own callers.

sse-fast translates answers, and not requests. A request goes on as it came unless an `Upstream` has its own `adapt`.
"""

import asyncio
import os
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import httpx
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from sse_fast import (
    ChatDecoder,
    ChatEncoder,
    Done,
    ProviderError,
    StreamError,
    TransportError,
    Usage,
    acollect,
    aencode_chat,
    aiter_chat,
)

DIALECTS = {"/chat/completions": "openai", "/messages": "anthropic", "/responses": "responses"}
FIRST_EVENT_SECONDS = 120


@dataclass
class Upstream:
    url: str
    dialect: str
    headers: dict[str, str] = field(default_factory=dict)
    adapt: Callable[[dict[str, Any], str], dict[str, Any]] = lambda request, client_dialect: request


class Record(NamedTuple):
    """What one upstream had reported when the exchange with it ended, for whatever reason."""

    url: str
    model: str | None
    usage: Usage
    whole: bool


class Exchange:
    """One request to one upstream."""

    def __init__(self, upstream: Upstream) -> None:
        self.upstream = upstream
        self.meter: Any = ChatDecoder()  # The decoder or iterator that has read the most.
        self.whole = False

    async def begin(self, client: httpx.AsyncClient, body: dict[str, Any], cleanup: AsyncExitStack) -> None:
        """Reads up to the first event. Until then nothing has gone to the client, so another upstream may answer."""
        body = {**body, "stream": True}
        if self.upstream.dialect == "openai":
            body["stream_options"] = {"include_usage": True}
        self.opening = []
        try:
            async with asyncio.timeout(FIRST_EVENT_SECONDS):
                request = client.stream("POST", self.upstream.url, json=body, headers=self.upstream.headers)
                response = await cleanup.enter_async_context(request)
                if not response.is_success:
                    await acollect(aiter_chat(response))  # This raises the provider's error.
                self.rest = response.aiter_bytes()
                async for chunk in self.rest:
                    self.opening.append(chunk)
                    if next(self.meter.feed(chunk), None) is not None:
                        return
                list(self.meter.finish())
        except (httpx.HTTPError, TimeoutError) as error:
            raise TransportError(f"the upstream did not answer: {error!r}") from error

    async def chunks(self) -> AsyncIterator[bytes]:
        yield b"".join(self.opening)
        try:
            async for chunk in self.rest:
                yield chunk
        except httpx.HTTPError as error:
            raise TransportError(f"the upstream broke off: {error!r}") from error

    async def passed_through(self) -> AsyncIterator[bytes]:
        """The upstream's own bytes. If they stop short, an error event follows, or an SDK would see a whole answer."""
        self.meter = ChatDecoder()
        try:
            async for chunk in self.chunks():
                self.whole |= any(type(event) is Done for event in self.meter.feed(chunk))
                yield chunk
            list(self.meter.finish())
            self.whole = True
        except StreamError as error:
            if not self.whole:
                yield b"\n\n" + ChatEncoder(self.upstream.dialect).fail(error)

    async def translated(self, dialect: str, include_usage: bool) -> AsyncIterator[bytes]:
        self.meter = aiter_chat(self.chunks())
        async with aencode_chat(self.meter, dialect, include_usage=include_usage) as parts:
            async for part in parts:
                self.whole = parts.ended and parts.error is None
                yield part

    async def unstreamed(self, dialect: str) -> dict[str, Any]:
        self.meter = aiter_chat(self.chunks())
        response = await acollect(self.meter)
        self.whole = True
        return response.to_body(dialect)

    def record(self) -> Record:
        return Record(self.upstream.url, self.meter.model, self.meter.usage, self.whole)


class EventStream(StreamingResponse):
    """It cleans up also when the client leaves."""

    def __init__(self, parts: Any, cleanup: AsyncExitStack) -> None:
        super().__init__(parts, media_type="text/event-stream", headers={"cache-control": "no-cache"})
        self.cleanup = cleanup
        cleanup.push_async_callback(parts.aclose)

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        async with self.cleanup:
            await super().__call__(scope, receive, send)


def refusal(status: int, code: str) -> Response:
    """Both SDKs read this. An upstream's own text could hold the gateway's key, so it is not sent."""
    error = {"type": code, "code": code, "message": f"the gateway has no answer: {code}"}
    return JSONResponse({"type": "error", "error": error}, status)


def gateway(upstreams: list[Upstream], record: Callable[[Record], None]) -> Starlette:
    client = httpx.AsyncClient(timeout=600)

    async def answer(upstream: Upstream, dialect: str, body: dict[str, Any]) -> Response:
        exchange = Exchange(upstream)
        async with AsyncExitStack() as cleanup:
            cleanup.callback(lambda: record(exchange.record()))
            await exchange.begin(client, upstream.adapt(body, dialect), cleanup)
            if not body.get("stream"):
                return JSONResponse(await exchange.unstreamed(dialect))
            # The gateway always asks for the usage chunk, which an OpenAI client gets only if it asked too.
            include_usage = dialect != "openai" or body.get("stream_options") == {"include_usage": True}
            if dialect == upstream.dialect and include_usage:
                return EventStream(exchange.passed_through(), cleanup.pop_all())
            return EventStream(exchange.translated(dialect, include_usage), cleanup.pop_all())

    async def serve(request: Request) -> Response:
        try:
            body = await request.json()
        except ValueError:
            body = None
        # A web page cannot send this content type to another site, and so cannot spend the gateway's keys.
        if not isinstance(body, dict) or not request.headers.get("content-type", "").startswith("application/json"):
            return refusal(400, "invalid_request_error")
        failure = refusal(502, "api_error")
        for upstream in upstreams:
            try:
                return await answer(upstream, dialect_of(request.url.path), body)
            except ProviderError as error:
                failure = refusal(error.status if error.status in range(400, 600) else 502, error.code or "api_error")
                if not error.retryable:
                    break
            except StreamError as error:
                failure = refusal(502, type(error).__name__)
        return failure

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        async with client:
            yield

    return Starlette(routes=[Route(f"/v1{path}", serve, methods=["POST"]) for path in DIALECTS], lifespan=lifespan)


def dialect_of(url: str) -> str:
    return next((dialect for path, dialect in DIALECTS.items() if url.endswith(path)), "openai")


def upstream_at(url: str) -> Upstream:
    if dialect_of(url) == "anthropic":
        headers = {"x-api-key": os.environ.get("ANTHROPIC_API_KEY", "none"), "anthropic-version": "2023-06-01"}
    else:
        headers = {"authorization": f"Bearer {os.environ.get('OPENAI_API_KEY', 'none')}"}
    return Upstream(url, dialect_of(url), headers)


def log(record: Record) -> None:
    ending = "whole" if record.whole else "not whole"
    print(f"{record.url} {record.model!r}: {record.usage.total_tokens} tokens, {ending}", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    uvicorn.run(gateway([upstream_at(url) for url in sys.argv[1:]], log))
