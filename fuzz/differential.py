"""Coverage-guided fuzzing of the compiled decoders against the reference: `make fuzz`.

An input is two bytes of options, then a stream in which 0x01 and a count repeat the line before them, so that
the fast path is reached. Its length seeds the cuts. No mutation would get past AWS's checksums, so the options can ask
for each line to be sent as an AWS message, or for the checksums of messages to be mended.
"""

import json
import random
import re
import sys
from contextlib import suppress
from pathlib import Path

import atheris
from support import aws, streams
from support.decoding import check_agreement

import sse_fast

LIMITS = [1 << 20, 1 << 20, 1 << 20, 300, 40]
DIALECTS = [None] * 8 + [*streams.DIALECTS]
REPEAT = re.compile(rb"([^\r\n\x01]{1,600}[\r\n]{1,4})\x01(.)", re.DOTALL)


def as_events(body: bytes) -> bytes:
    return b"".join(aws.event(name.decode(), payload) for name, payload in re.findall(rb'\{"(\w{1,40})":(.*)\}', body))


def as_chunks(body: bytes) -> bytes:
    return b"".join(map(aws.chunk, re.findall(rb"\{.*\}|\[DONE\]", body)))


def with_checksums(body: bytes) -> bytes:
    messages = []
    while len(body) >= 16 and 16 <= (size := int.from_bytes(body[:4])) <= len(body):
        messages.append(aws.sealed(body[:8], body[12 : size - 4]))
        body = body[size:]
    return b"".join(messages) + body


FRAMINGS = [bytes, bytes, bytes, bytes, bytes, as_events, as_chunks, with_checksums]


def check(data: bytes) -> None:
    flags, more = data[:2].ljust(2, b"\0")
    framing, limit = FRAMINGS[more & 7], LIMITS[(more >> 4) % len(LIMITS)]
    body = data[2:] if data[2:3] == b"\0" else REPEAT.sub(lambda run: run[1] * (2 + run[2][0] % 4), data[2:])
    body = framing(body)
    options = {"lenient": more & 8 > 0, "dialect": DIALECTS[flags & 15], "max_event_size": limit}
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
            again = b"\n\n\x01\x00" + b"data: " * data.endswith(b"data: ", 0, frame.start())
            runs = [new, new + again + frame[0], frame[0] + again + new]
            return (data[: frame.start()] + rng.choice(runs) + data[frame.end() :])[:most]
    return atheris.Mutate(data, most)


def seed_input(rng: random.Random) -> bytes:
    framing = rng.choice(FRAMINGS)
    if framing is bytes:
        body = streams.stream(rng)
    elif framing is with_checksums:
        body = streams.aws_events(rng, streams.values(rng, "bedrock"))
    else:
        body = streams.json_lines(rng, streams.values(rng, "bedrock" if framing is as_events else None))
    return bytes([0x30, FRAMINGS.index(framing)]) + body


def main() -> None:
    if not (corpus := Path(sys.argv[1])).exists():
        corpus.mkdir(parents=True)
        for number in range(300):
            (corpus / f"seed-{number}").write_bytes(seed_input(random.Random(number)))
    atheris.Setup(sys.argv, check, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main()
