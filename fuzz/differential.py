"""Coverage-guided fuzzing of the compiled decoders against the reference: `make fuzz`.

An input is two bytes of options, then a stream in which 0x01 and a count repeat the line before them, so that
the fast path is reached. Its length seeds the cuts.
"""

import json
import random
import re
import sys
from contextlib import suppress
from pathlib import Path

import atheris
from support import streams
from support.decoding import check_agreement

import sse_fast

LIMITS = [1 << 20, 1 << 20, 1 << 20, 300, 40]
DIALECTS = [None, None, None, None, "openai", "anthropic", "responses", "gemini"]
REPEAT = re.compile(rb"([^\r\n\x01]{1,600}[\r\n]{1,4})\x01(.)", re.DOTALL)


def check(data: bytes) -> None:
    flags, limit = data[:2].ljust(2, b"\0")
    body = REPEAT.sub(lambda run: run[1] * (2 + run[2][0] % 4), data[2:])
    options = {"lenient": flags & 8 > 0, "dialect": DIALECTS[flags & 7], "max_event_size": LIMITS[limit % len(LIMITS)]}
    check_agreement(body, random.Random(len(data)).choices(range(len(body) + 1), k=flags >> 4), **options)
    try:
        response = sse_fast.collect(sse_fast.iter_chat([bytearray(body)], **options))
    except sse_fast.StreamError as error:
        assert error.partial is not None
        response = error.partial
    with suppress(json.JSONDecodeError, RecursionError):  # Cut-off arguments, and nesting too deep to copy.
        response.to_messages()


def mutate(data: bytes, most: int, seed: int) -> bytes:
    """Half of the time, changes one frame's JSON and leaves it valid, which changing bytes seldom does."""
    rng = random.Random(seed)
    frames = list(re.finditer(rb"\{[^\r\n]*\}", data))
    if frames and rng.random() < 0.5:
        frame = rng.choice(frames)
        with suppress(ValueError, RecursionError):
            value = json.loads(frame[0])
            streams.change(rng, [value])
            new = json.dumps(value, separators=(",", ":")).encode()
            runs = [new, new + b"\n\n\x01\x00data: " + frame[0], frame[0] + b"\n\n\x01\x00data: " + new]
            return (data[: frame.start()] + rng.choice(runs) + data[frame.end() :])[:most]
    return atheris.Mutate(data, most)


def main() -> None:
    if not (corpus := Path(sys.argv[1])).exists():
        corpus.mkdir(parents=True)
        for number in range(150):
            rng = random.Random(number)
            (corpus / f"seed-{number}").write_bytes(b"\x30\0" + streams.encode(rng, streams.values(rng)))
    atheris.Setup(sys.argv, check, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
