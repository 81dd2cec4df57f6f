"""What a type checker must accept and refuse. mypy and pyright both report an `ignore` that is not needed."""

import asyncio
import http.client
import io
import sys
from typing import assert_type

import aiohttp
import anthropic
import httpx
import httpx2
import openai
import requests
import urllib3

from sse_fast import ChatEvent, ServerSentEvent, Usage, afollow, aiter_chat, aiter_sse, follow, iter_chat, iter_sse


def sync_sources(
    source: bytes | list[bytes] | io.FileIO | httpx.Response | httpx2.Response | requests.Response,
    lower: urllib3.BaseHTTPResponse | http.client.HTTPResponse,
    sdk: openai.Stream[object] | anthropic.APIResponse[object],
) -> None:
    assert_type(next(iter_chat(source, dialect="openai", idle_timeout=1)), ChatEvent)
    assert_type(next(iter_sse(lower)), ServerSentEvent)
    assert_type(iter_chat(sdk).usage, Usage)
    assert_type(iter_sse(sys.stdin.buffer).last_event_id, str)


async def async_sources(
    source: list[bytes] | asyncio.StreamReader | httpx.Response | aiohttp.ClientResponse | openai.AsyncStream[object],
) -> None:
    assert_type(await anext(aiter_chat(source)), ChatEvent)
    assert_type(aiter_chat(source).model, str | None)
    assert_type(aiter_sse(source).retry, int | None)


def feeds(url: str, client: httpx.AsyncClient, session: aiohttp.ClientSession) -> None:
    follow(lambda headers: httpx.stream("GET", url, headers=headers))
    follow(lambda headers: requests.get(url, headers=headers, stream=True))
    afollow(lambda headers: client.stream("GET", url, headers=headers))
    afollow(lambda headers: session.get(url, headers=headers))


def mistakes(response: aiohttp.ClientResponse) -> object:
    iter_chat(42)  # type: ignore[arg-type]
    aiter_chat(42)  # type: ignore[arg-type]
    iter_sse("data: p\n\n")  # type: ignore[arg-type]
    iter_sse(io.StringIO())  # type: ignore[arg-type]
    iter_chat(response)  # type: ignore[arg-type]
    return (
        iter_chat(b"").last_event_id,  # type: ignore[misc]
        aiter_sse(b"").usage,  # type: ignore[misc]
    )
