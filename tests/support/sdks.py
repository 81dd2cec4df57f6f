"""Reads streams through the real SDKs, stock and sped up."""

import asyncio
import importlib
from contextlib import contextmanager

import pytest

import sse_fast

CALLS = {
    "openai": ("openai", lambda c: c.chat.completions.create(model="m", messages=[], stream=True)),
    "responses": ("openai", lambda c: c.responses.create(model="m", input="", stream=True)),
    "anthropic": ("anthropic", lambda c: c.messages.create(model="m", messages=[], max_tokens=1, stream=True)),
}


@contextmanager
def installed(*names):
    sse_fast.install(*names)
    try:
        yield
    finally:
        sse_fast.uninstall()


def make_client(name, url, kind="", **options):
    module = pytest.importorskip(name)
    return getattr(module, kind + ("OpenAI" if name == "openai" else name.partition(".")[0].title()))(
        api_key="unused", base_url=url, max_retries=0, **options
    )


def anatomy(value, mutable):
    """Everything about a chunk that can be seen. The ids of its mutable parts are added to `mutable`."""
    if isinstance(value, list | dict | set):
        mutable.append(id(value))
        if isinstance(value, dict):
            return [(key, anatomy(member, mutable)) for key, member in value.items()]
        return sorted(value) if isinstance(value, set) else tuple(anatomy(member, mutable) for member in value)
    if hasattr(value, "model_fields_set"):
        parts = (vars(value), value.model_extra, value.model_fields_set, value.__pydantic_private__)
        return type(value), *(anatomy(part, mutable) for part in parts)
    return ascii(value)


def observe(stream):
    """The chunks of a stream and its error, once no two chunks are seen to share a mutable part."""
    chunks, failure, mutable = [], None, []

    async def read_async(opening):
        async for chunk in await opening:
            chunks.append(chunk)

    try:
        asyncio.run(read_async(stream)) if asyncio.iscoroutine(stream) else chunks.extend(stream)
    except Exception as error:
        failure = type(error), str(error)
    seen = [anatomy(chunk, mutable) for chunk in chunks]
    assert len(set(mutable)) == len(mutable)
    return seen, failure


def glance(stream):
    """The same as `observe` gives, to a reader that keeps no chunk, so that later ones are made out of earlier ones."""
    seen = []
    try:
        for chunk in stream:
            seen.append(anatomy(chunk, []))
    except Exception as error:
        return seen, (type(error), str(error))
    return seen, None


def check_same_chunks(dialect, client):
    name, create = CALLS[dialect]
    stock = observe(create(client))
    with installed(name):
        assert observe(create(client)) == stock
    return stock


@contextmanager
def counting_builds(name):
    """Counts the chunks that the SDK builds itself."""
    base, built = importlib.import_module(f"{name}._base_client").BaseClient, []
    stock = base._process_response_data

    def counted(self, *, data, cast_to, response):
        built.append(data)
        return stock(self, data=data, cast_to=cast_to, response=response)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(base, "_process_response_data", counted)
        yield built
