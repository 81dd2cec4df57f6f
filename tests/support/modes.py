import asyncio

import pytest

MODES = pytest.mark.parametrize("mode", ["values", "updates", "messages", "debug", "events"])


async def drain(stream):
    """The chunks, and the class of the error or None."""
    chunks = []
    try:
        async for chunk in stream:
            chunks.append(chunk)
    except Exception as error:
        return chunks, type(error)
    return chunks, None


async def leave_when(moment, stream):
    """Reads a stream, and cancels the reader once `moment` has come."""
    reader = asyncio.create_task(drain(stream))
    await moment
    await asyncio.sleep(0.02)
    reader.cancel()
    with pytest.raises(asyncio.CancelledError):
        await reader
