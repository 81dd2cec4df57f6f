import asyncio
import inspect

import pytest
from hypothesis import HealthCheck, settings
from support.clients import async_client, get  # noqa: F401
from support.server import Server

import sse_fast
from sse_fast import reference

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(params=[sse_fast, reference], ids=["compiled", "reference"])
def decoders(request):
    """The module that has `SSEDecoder` and `ChatDecoder`."""
    return request.param


@pytest.fixture
def server():
    with Server() as running:
        yield running


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem):
    """Runs an async test, and fails it if it hangs or leaves a task behind."""
    if not inspect.iscoroutinefunction(pyfuncitem.obj):
        return None

    async def run():
        async with asyncio.timeout(120):
            await pyfuncitem.obj(
                **{name: pyfuncitem.funcargs[name] for name in inspect.signature(pyfuncitem.obj).parameters}
            )
        if others := asyncio.all_tasks() - {asyncio.current_task()}:
            assert not (await asyncio.wait(others, timeout=2))[1]

    asyncio.run(run())
    return True
