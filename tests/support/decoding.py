"""Runs a decoder, and says what came of it."""

import random
from itertools import pairwise

import sse_fast
from sse_fast import reference


def cut(body, cuts):
    return [body[a:b] for a, b in pairwise([0, *sorted(cuts), len(body)])]


def every_way(body):
    """The body whole, in tiny reads, and in seeded random ones."""
    step = 1 if len(body) < 4000 else 997
    yield [body]
    yield cut(body, range(step, len(body), step))
    yield cut(body, random.Random(len(body)).choices(range(len(body) + 1), k=min(len(body) // 20 + 2, 500)))


def events_of(decoder, chunks):
    for chunk in chunks:
        yield from decoder.feed(chunk)
    yield from decoder.finish()


def until_error(events):
    """The events, and the `StreamError` or None."""
    seen = []
    try:
        seen.extend(events)
    except sse_fast.StreamError as error:
        return seen, error
    return seen, None


def outcome(events):
    """All that a user can see, as text: `repr` tells 1 from True and 1.0, and NaN equals itself."""
    seen, error = until_error(events)
    return ascii(seen), type(error), str(error), ascii(error and sorted(vars(error).items()))


def check_agreement(body, cuts=(), **options):
    """The compiled decoders, fed and iterated, give for any cuts what the reference gives for the whole."""
    chunks = cut(body, cuts)
    expected = outcome(events_of(reference.ChatDecoder(**options), [body]))
    assert outcome(events_of(sse_fast.ChatDecoder(**options), chunks)) == expected
    assert outcome(sse_fast.iter_chat(chunks, **options)) == expected
    assert outcome(events_of(reference.ChatDecoder(**options), chunks)) == expected

    limit = {name: value for name, value in options.items() if name == "max_event_size"}
    ours, theirs = sse_fast.SSEDecoder(**limit), reference.SSEDecoder(**limit)
    expected = outcome(events_of(theirs, [body]))
    assert outcome(events_of(ours, chunks)) == expected
    assert outcome(sse_fast.iter_sse(chunks, **limit)) == expected
    assert (ours.last_event_id, ours.retry) == (theirs.last_event_id, theirs.retry)


def read(body, **options):
    """The response, once the compiled and the reference decoder are seen to agree on it."""
    check_agreement(body, range(7, len(body), 7), **options)
    return sse_fast.collect(sse_fast.iter_chat([body], **options))
