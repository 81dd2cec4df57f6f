"""Fixtures that open streaming requests with each real client."""

from contextlib import AsyncExitStack, ExitStack, asynccontextmanager

import pytest


@pytest.fixture(params=["httpx", "httpx2", "requests", "urllib3", "openai", "anthropic"])
def get(request):
    """Opens a streaming request, always on one connection pool."""
    module = pytest.importorskip(request.param)
    with ExitStack() as stack:
        if request.param == "requests":
            session = stack.enter_context(module.Session())
            yield lambda url: session.get(url, stream=True)
        elif request.param == "urllib3":
            pool = stack.enter_context(module.PoolManager(retries=False))
            yield lambda url: pool.request("GET", url, preload_content=False)
        elif request.param.startswith("httpx"):
            client = stack.enter_context(module.Client(timeout=60))
            yield lambda url: client.send(client.build_request("GET", url), stream=True)
        else:
            sdk = stack.enter_context(
                (module.OpenAI if request.param == "openai" else module.Anthropic)(api_key="unused")
            )

            def call(url):
                client = sdk.with_options(base_url=url).with_streaming_response
                resource = client.chat.completions if request.param == "openai" else client.messages
                return stack.enter_context(resource.create(model="m", messages=[], max_tokens=1, stream=True))

            call.is_sdk = True
            yield call


@pytest.fixture(params=["httpx", "httpx2", "aiohttp", "openai"])
def async_client(request):
    """An async context manager for a function that opens a streaming request."""
    module = pytest.importorskip(request.param)

    @asynccontextmanager
    async def connect():
        async with AsyncExitStack() as stack:
            if request.param == "aiohttp":
                yield (await stack.enter_async_context(module.ClientSession())).get
            elif request.param == "openai":
                sdk = await stack.enter_async_context(module.AsyncOpenAI(api_key="unused"))
                yield lambda url: stack.enter_async_context(
                    sdk.with_options(base_url=url).with_streaming_response.chat.completions.create(
                        model="m", messages=[], stream=True
                    )
                )
            else:
                http = await stack.enter_async_context(module.AsyncClient(timeout=60))
                yield lambda url: http.send(http.build_request("GET", url), stream=True)

    connect.is_sdk = request.param == "openai"
    return connect
