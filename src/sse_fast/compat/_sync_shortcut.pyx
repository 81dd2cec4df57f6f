"""The sync form of `_shortcut.async_chunks`. Compiled, `yield from` passes a chunk on without resuming a frame."""

from contextlib import closing

from sse_fast.compat._shortcut import for_sdk


def chunks(stream, begin, stock_loop):
    if (reading := begin(stream)) is None:
        loop = stock_loop(stream)
        del stream  # It owns this generator.
        yield from loop
        return
    del stream
    events, cloner = reading.events, reading.cloner
    with closing(reading.sdk_loop(for_sdk(events, cloner))) as loop:
        for chunk in loop:
            yield cloner.learn(chunk)
            try:
                yield from reading.repeats
                if cloner.missed is None:
                    for event in events:
                        if (clone := cloner.clone(event)) is None:
                            break
                        yield clone
            except GeneratorExit:
                raise
            except BaseException as error:
                loop.throw(error)
                raise
