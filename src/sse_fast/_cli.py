"""The `sse-fast` command."""

import argparse
import io
import json
import logging
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from typing import Any, BinaryIO, Self

import sse_fast
from sse_fast import ChatEvent, ChatResponse, MalformedStreamError, StreamError, TransportError
from sse_fast._chat.dialects import DIALECTS
from sse_fast._chat.names import WritableDialect
from sse_fast._chat.plain import fields_of
from sse_fast._chat.writing.targets import TARGETS
from sse_fast._errors import foreign_content, not_a_stream, provider_error
from sse_fast._json.parser import parse_or_text
from sse_fast._sources.adapters import Source

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")
_CONTROL_OR_LINE_END = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_NO_FIELD = re.compile(rb"(?m)^(?!(\xef\xbb\xbf)?(:|(data|event|id|retry)\b|\s*$))")
_NO_STREAM = "the input is not an event stream"
_HEAD_SIZE = 64 * 1024
_JSON = json.JSONEncoder(ensure_ascii=False, check_circular=False, default=fields_of)


def main(argv: list[str] | None = None) -> int:
    options = _parser().parse_args(argv)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", newline="", write_through=False)
    try:
        try:
            with (
                nullcontext(sys.stdin.buffer) if options.file == "-" else open(options.file, "rb") as file,
                _Input(file) as given,
            ):
                _run(given, options)
        finally:
            sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except (StreamError, OSError, RecursionError) as error:
        if isinstance(error.__cause__ or error, BrokenPipeError):
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it exits.
            return 141
        _note(f"sse-fast: {type(error).__name__}: {str(error)[:2000]}")
        return 1
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="sse-fast",
        description="Prints the answer in an LLM's event stream as it arrives. "
        "Reasoning, tool calls, the finish reason and usage go to standard error.",
        epilog="example: curl -N ... | sse-fast",
    )
    parser.add_argument("file", nargs="?", default="-", metavar="FILE", help="a saved stream (default: standard input)")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--events", action="store_true", help="print the chat events as JSON Lines")
    output.add_argument("--raw", action="store_true", help="print the SSE events, of any stream, as JSON Lines")
    output.add_argument("--json", action="store_true", help="print the whole response as JSON")
    output.add_argument("--to", choices=list(TARGETS), help="print the stream as this provider would send it")
    parser.add_argument("--dialect", choices=list(DIALECTS), help="the provider's format (default: detected)")
    parser.add_argument("--lenient", action="store_true", help="skip broken frames, and accept an early end")
    parser.add_argument("--think-tags", action="store_true", help="read a leading <think>...</think> as reasoning")
    parser.add_argument("--max-event-size", type=size, default=64 << 20, metavar="BYTES", help="default: 64 MiB")
    return parser


def size(text: str) -> int:
    if not 0 < int(text) <= sys.maxsize:
        raise ValueError(text)
    return int(text)


class _Input:
    """The chunks of a file. It keeps the first of them, to name the cause if they turn out to be no event stream."""

    def __init__(self, file: BinaryIO) -> None:
        self._chunks = Source(file).chunks
        self.head = b""

    def __iter__(self) -> Iterator[bytes]:
        for chunk in self._chunks:
            if not self.head and not chunk.startswith(b"HTTP/") and foreign_content(chunk):
                raise not_a_stream(_NO_STREAM, chunk[:16])  # Parts of it could pass for events.
            self.head += chunk[: _HEAD_SIZE - len(self.head)]
            yield chunk
            # Output is shown before each wait for input, which is live without a write for each token.
            sys.stderr.flush()
            sys.stdout.flush()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if (error is None or isinstance(error, StreamError)) and (cause := foreign_content(self.head)):
            body = re.split(rb"\r?\n\r?\n(?!HTTP/)", self.head, maxsplit=1)[1:] if self.head[:5] == b"HTTP/" else []
            said = "".join(f": {provider_error(parse_or_text(text))}" for text in body if text.strip())
            raise MalformedStreamError(f"{_NO_STREAM}: it is {cause}{said}")


def _print_raw(given: _Input, max_event_size: int) -> None:
    event = None
    for event in sse_fast.iter_sse(given, max_event_size=max_event_size):
        _print_json(fields_of(event))
    if event is None and _NO_FIELD.search(given.head):
        with suppress(MalformedStreamError, TransportError):
            sse_fast.collect(sse_fast.iter_chat(given.head))  # It raises the error that a provider's body reports.
        raise not_a_stream(_NO_STREAM, given.head)


def _print_translated(events: Iterable[ChatEvent], dialect: WritableDialect) -> None:
    # The encoder logs a failure with its traceback, and the command reports it in one line.
    logging.getLogger("sse_fast").addHandler(logging.NullHandler())
    with sse_fast.encode_chat(events, dialect) as parts:
        for part in parts:
            if part.isascii() and 0x7F not in part:
                sys.stdout.buffer.write(part)
            else:  # JSON lets some control characters stand in a string, where their escapes mean the same.
                sys.stdout.buffer.write(_CONTROL.sub(_escape, part.decode()).encode())
    if parts.error is not None:
        raise parts.error


def _run(chunks: _Input, options: argparse.Namespace) -> None:
    if options.raw:
        _print_raw(chunks, options.max_event_size)
        return
    events = sse_fast.iter_chat(
        chunks,
        dialect=options.dialect,
        lenient=options.lenient,
        think_tags=options.think_tags,
        max_event_size=options.max_event_size,
    )
    if options.to:
        _print_translated(events, options.to)
        return
    if options.events:
        for event in events:
            _print_json({"type": type(event).__name__, **fields_of(event)})
        return
    report = _print_response if options.json else _summarise
    try:
        response = sse_fast.collect(events if options.json else _shown(events))
    except StreamError as error:
        if error.partial is not None:
            report(error.partial)
        raise
    report(response)


def _shown(events: Iterable[ChatEvent]) -> Iterator[ChatEvent]:
    # A pipe may well end in a terminal, so only a file gets control characters as they are.
    answer = _Live(sys.stdout, exact=stat.S_ISREG(os.fstat(sys.stdout.fileno()).st_mode))
    reasoning = _Live(sys.stderr, exact=False)
    try:
        for event in events:
            if isinstance(event, (sse_fast.TextDelta, sse_fast.RefusalDelta)) and event.choice == 0:
                reasoning.end_line()
                answer.write(event.text)
            elif isinstance(event, sse_fast.ReasoningDelta) and event.choice == 0:
                reasoning.write(event.text)
            yield event
    finally:
        reasoning.end_line()
        answer.end_line()


class _Live:
    """Writes fragments of one text."""

    def __init__(self, stream: Any, exact: bool) -> None:
        self._stream = stream
        self._exact = exact
        self._held = ""  # A CR, until it is known whether an LF follows.
        self._mid_line = False

    def write(self, text: str) -> None:
        self._mid_line = not text.endswith("\n")
        if not self._exact and (self._held or not text.isprintable()):
            text = self._held + text
            self._held = "\r" if text.endswith("\r") else ""
            text = _CONTROL.sub(_escape, text.removesuffix("\r"))
        self._stream.write(text)

    def end_line(self) -> None:
        if self._mid_line:
            self.write("\n")
            self._stream.flush()


def _escape(control: re.Match[str]) -> str:
    return f"\\u{ord(control[0]):04x}"


def _one_line(text: str) -> str:
    return text if text.isprintable() else _CONTROL_OR_LINE_END.sub(_escape, text)


def _note(line: str) -> None:
    print(_one_line(line), file=sys.stderr)


def _print_json(value: object) -> None:
    sys.stdout.write(_one_line(_JSON.encode(value)) + "\n")


def _print_response(response: ChatResponse) -> None:
    _print_json(response.to_dict())


def _summarise(response: ChatResponse) -> None:
    sys.stdout.flush()
    for choice in response.choices:
        label = f"choice {choice.index} " if len(response.choices) > 1 else ""
        if choice.index and (choice.text or choice.refusal):
            _note(f"{label}text: {_JSON.encode(choice.text or choice.refusal)}")
        for call in choice.tool_calls:
            arguments = re.sub(r"[\r\n]+\s*", " ", call.arguments)
            _note(f"{label}tool call: {call.name}({arguments})" + (f" [{call.id}]" if call.id else ""))
        if choice.finish_reason:
            _note(f"{label}finish: {choice.finish_reason}" + (" (a refusal)" if choice.refusal else ""))
    usage = response.usage
    if usage.raw is not None:
        cached = f" ({usage.cache_read_tokens} cached)" if usage.cache_read_tokens else ""
        _note(f"usage: {usage.prompt_tokens} prompt{cached} + {usage.completion_tokens} completion tokens")
