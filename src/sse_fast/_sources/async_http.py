"""The responses of the async clients: their decoded bytes, and their end."""

from __future__ import annotations

import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import suppress
from typing import Any

from sse_fast._errors import StreamError
from sse_fast._sources import http


class AsyncResponse(http.Exchange):
    body: Any
    whole = False  # The stream has ended, so the rest of the body is worth draining.

    def open(self, events_only: bool) -> AsyncIterator[bytes]:
        chunks = self.body = self.open_body()
        refusal = self.refusal(events_only)
        return chunks if refusal is None else _Refusing(self, refusal)

    def open_body(self) -> AsyncIterator[bytes]:
        raise NotImplementedError

    async def release(self) -> None:
        raise NotImplementedError

    async def close_body(self) -> None:
        if hasattr(self.body, "aclose") and not self.is_being_read():
            await self.body.aclose()

    def is_being_read(self) -> bool:
        return getattr(self.body, "ag_running", False)

    def releaser(self) -> AsyncGenerator[None, None]:
        """A started generator that releases the response when it is closed: by the event loop, if it is dropped."""
        releaser = self._release_at_exit()
        next(releaser.asend(None).__await__(), None)
        return releaser

    async def _release_at_exit(self) -> AsyncGenerator[None, None]:
        try:
            yield
        finally:
            await self.release()


class _Refusing:
    """Raises at the first read, once it has the body of an error status."""

    def __init__(self, response: AsyncResponse, refusal: StreamError) -> None:
        self._response = response
        self._refusal = refusal

    def __aiter__(self) -> _Refusing:
        return self

    async def __anext__(self) -> bytes:
        if self._response.status >= 400:
            async for chunk in self._response.body:
                if not self._response.add_to_error_body(chunk):
                    break
        raise self._refusal


class AsyncHttpx(AsyncResponse):
    """httpx and httpx2, on asyncio or trio."""

    def open_body(self) -> AsyncIterator[bytes]:
        chunks: AsyncIterator[bytes] = self.response.aiter_bytes()
        return chunks

    async def release(self) -> None:
        if self.response.is_closed:
            await self.close_body()
            return
        import anyio  # httpx needs it too.

        # httpx shields its tidying up from anyio's cancellations alone, and one of asyncio's that lands there loses
        # the connection for good. A task group passes any cancellation on as anyio's.
        async with anyio.create_task_group() as group:
            group.start_soon(self._finish)

    async def _finish(self) -> None:
        import anyio

        try:
            if (self.whole or "network_stream" in self.response.extensions) and not self.is_being_read():
                # httpx nests generators, and closing one leaves those inside it open. A cancelled read ends them all.
                seconds = http.DRAIN_SECONDS if self.whole else 0
                give_up = time.monotonic() + seconds + http.DRAIN_SECONDS  # In case no read ever has to wait.
                with suppress(Exception), anyio.move_on_after(seconds):
                    async for _ in self.body:
                        if time.monotonic() > give_up:
                            break
        finally:
            with anyio.CancelScope(shield=True), suppress(Exception):  # A failure now costs only the connection.
                await self.response.aclose()
                await self.close_body()


class Aiohttp(AsyncResponse):
    def open_body(self) -> AsyncIterator[bytes]:
        return _read_aiohttp(self.response)

    async def release(self) -> None:
        import asyncio

        try:
            if self.whole and not self.response.content.is_eof():
                with suppress(Exception):
                    async with asyncio.timeout(http.DRAIN_SECONDS):
                        async for _ in self.body:
                            await asyncio.sleep(0)
        finally:
            self.response.release()  # It closes the connection unless the body is at its end.
            await self.close_body()


async def _read_aiohttp(response: Any) -> AsyncIterator[bytes]:
    if response._body is not None:  # The client has read it all, and its `read` refuses once it is released.
        yield response._body
        return
    content = response.content
    try:
        while chunk := await content.readany():
            yield chunk
    except Exception:
        # aiohttp raises for a broken connection ahead of the bytes that came before the break.
        if unread := getattr(content, "_buffer", None):
            chunk = b"".join(unread)[content._buffer_offset :]
            unread.clear()
            yield chunk
        raise
