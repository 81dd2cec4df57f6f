"""The ways to read a live stream. Each keeps a read timeout, as the SDKs do.

An async one is a context manager for a function that makes one request and calls `took` with each token. A sync one
gives a function that makes one request and yields its tokens.
"""

import ssl
from contextlib import asynccontextmanager, contextmanager
from datetime import timedelta

import aiohttp
import anthropic
import httpx
import httpx2
import msgspec
import openai
import pytest
import requests

import sse_fast

TIMEOUT = 600
REQUEST = {"model": "m", "messages": [{"role": "user", "content": "Hello"}]}


class Delta(msgspec.Struct):
    content: str | None = None


class Choice(msgspec.Struct):
    delta: Delta


class Chunk(msgspec.Struct):
    choices: list[Choice]


decode = msgspec.json.Decoder(Chunk).decode


def trust(server):
    return ssl.create_default_context(cafile=server.authority)


def client(server, make=httpx2.AsyncClient, http=httpx2):
    limits = http.Limits(max_connections=1000, max_keepalive_connections=1000, keepalive_expiry=60)
    return make(verify=trust(server), trust_env=False, timeout=TIMEOUT, limits=limits)


def async_openai(server, make=httpx2.AsyncClient):
    return openai.AsyncOpenAI(api_key="unused", base_url=server.url, http_client=client(server, make))


@asynccontextmanager
async def openai_sdk(server, make=httpx2.AsyncClient):
    async def read(took):
        async for chunk in await sdk.chat.completions.create(**REQUEST, stream=True):
            if chunk.choices and (text := chunk.choices[0].delta.content):
                took(text)

    async with async_openai(server, make) as sdk:
        yield read


@asynccontextmanager
async def openai_sdk_unstreamed(server):
    async def read(took):
        took((await sdk.chat.completions.create(**REQUEST)).choices[0].message.content)

    async with async_openai(server) as sdk:
        yield read


@asynccontextmanager
async def anthropic_sdk(server):
    async def read(took):
        async for event in await sdk.messages.create(**REQUEST, max_tokens=1, stream=True):
            if event.type == "content_block_delta" and event.delta.type == "text_delta":
                took(event.delta.text)

    async with anthropic.AsyncAnthropic(api_key="unused", base_url=server.url, http_client=client(server)) as sdk:
        yield read


@asynccontextmanager
async def aiter_chat(server, http=httpx2):
    async def read(took):
        async with session.stream("POST", server.url, json=REQUEST) as response:
            async for event in sse_fast.aiter_chat(response):
                if type(event) is sse_fast.TextDelta:
                    took(event.text)

    async with client(server, http.AsyncClient, http) as session:
        yield read


def aiter_chat_on_httpx(server):
    return aiter_chat(server, httpx)


def openai_sdk_on_aiohttp(server):
    return openai_sdk(server, openai.DefaultAioHttpClient)


async def by_hand(next_chunk, took):
    rest = b""
    while chunk := await next_chunk():
        *lines, rest = (rest + chunk).split(b"\n")
        for line in lines:
            if line.startswith(b"data: {") and (choices := decode(line[6:]).choices) and choices[0].delta.content:
                took(choices[0].delta.content)


@asynccontextmanager
async def aiohttp_loop(server):
    async def read(took):
        async with session.post(server.url, json=REQUEST) as response:
            await by_hand(response.content.readany, took)

    connector = aiohttp.TCPConnector(limit=0, ssl=trust(server))
    async with aiohttp.ClientSession(connector=connector, timeout=aiohttp.ClientTimeout(sock_read=TIMEOUT)) as session:
        yield read


@asynccontextmanager
async def pyreqwest_loop(server):
    async def read(took):
        request = session.post(server.url).body_json(REQUEST).streamed_read_buffer_limit(1)  # Or it waits for more.
        async with request.build_streamed() as response:
            await by_hand(response.body_reader.read_chunk, took)

    builder = pytest.importorskip("pyreqwest.client").ClientBuilder().no_proxy()
    builder = builder.add_root_certificate_pem(server.authority.read_bytes()).read_timeout(timedelta(seconds=TIMEOUT))
    async with builder.build() as session:
        yield read


@contextmanager
def sync_openai_sdk(server):
    def tokens():
        for chunk in sdk.chat.completions.create(**REQUEST, stream=True):
            if chunk.choices and (text := chunk.choices[0].delta.content):
                yield text

    with openai.OpenAI(api_key="unused", base_url=server.url, http_client=client(server, httpx2.Client)) as sdk:
        yield tokens


@contextmanager
def sync_openai_sdk_unstreamed(server):
    def tokens():
        yield sdk.chat.completions.create(**REQUEST).choices[0].message.content

    with openai.OpenAI(api_key="unused", base_url=server.url, http_client=client(server, httpx2.Client)) as sdk:
        yield tokens


@contextmanager
def iter_chat(server):
    def tokens():
        with session.stream("POST", server.url, json=REQUEST) as response:
            for event in sse_fast.iter_chat(response):
                if type(event) is sse_fast.TextDelta:
                    yield event.text

    with client(server, httpx2.Client) as session:
        yield tokens


@contextmanager
def requests_loop(server):
    def tokens():
        rest = b""
        for chunk in session.post(server.url, json=REQUEST, stream=True, timeout=TIMEOUT).iter_content(None):
            *lines, rest = (rest + chunk).split(b"\n")
            for line in lines:
                if line.startswith(b"data: {") and (choices := decode(line[6:]).choices) and choices[0].delta.content:
                    yield choices[0].delta.content

    with requests.Session() as session:
        session.trust_env, session.verify = False, str(server.authority)
        session.mount("https://", requests.adapters.HTTPAdapter(pool_maxsize=1000))
        yield tokens


@asynccontextmanager
async def langchain(server):
    async def read(took):
        async for chunk in model.astream("Hello"):
            if chunk.content:
                took(chunk.content)

    chat = pytest.importorskip("langchain_openai").ChatOpenAI
    async with client(server) as http:
        model = chat(model="m", api_key="unused", base_url=server.url, http_async_client=http)
        yield read


@asynccontextmanager
async def pydantic_ai(server):
    async def read(took):
        async with agent.run_stream("Hello") as result:
            async for text in result.stream_text(delta=True, debounce_by=None):
                took(text)

    agents, models = pytest.importorskip("pydantic_ai"), pytest.importorskip("pydantic_ai.models.openai")
    async with async_openai(server) as sdk:
        provider = pytest.importorskip("pydantic_ai.providers.openai").OpenAIProvider(openai_client=sdk)
        agent = agents.Agent(models.OpenAIChatModel("m", provider=provider))
        yield read


@asynccontextmanager
async def openai_agents(server):
    async def read(took):
        async for event in agents.Runner.run_streamed(agent, "Hello").stream_events():
            if event.type == "raw_response_event" and event.data.type == "response.output_text.delta":
                took(event.data.delta)

    agents = pytest.importorskip("agents")
    agents.set_tracing_disabled(True)
    async with async_openai(server) as sdk:
        agent = agents.Agent(name="a", model=agents.OpenAIChatCompletionsModel("m", sdk))
        yield read


@asynccontextmanager
async def litellm(server):
    async def read(took):
        async for chunk in await library.acompletion(**{**REQUEST, "model": "openai/m"}, stream=True, client=sdk):
            if chunk.choices and (text := chunk.choices[0].delta.content):
                took(text)

    library = pytest.importorskip("litellm")
    library.telemetry = False
    async with async_openai(server) as sdk:
        yield read


@asynccontextmanager
async def mistralai(server):
    async def read(took):
        async for event in await sdk.chat.stream_async(**REQUEST):
            if event.data.choices and (text := event.data.choices[0].delta.content):
                took(text)

    mistral = pytest.importorskip("mistralai.client").Mistral
    async with client(server) as http:
        sdk = mistral(api_key="unused", server_url=server.url, async_client=http, timeout_ms=TIMEOUT * 1000)
        yield read
