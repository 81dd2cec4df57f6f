"""Frames to events: the rules that hold in every dialect.

- The dialect is the first that claims a frame. Until a frame gives something, another may take its place.
- Nothing counts after the end. A healthy stream gives one `Done`, and a failed one none.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from sse_fast._chat.dialect import NO_USAGE, Dialect, is_labelled_error
from sse_fast._chat.dialects import DIALECTS
from sse_fast._chat.events import Done, Usage, done_event
from sse_fast._chat.failures import CLUES, has_failure
from sse_fast._chat.invocation import count_metrics
from sse_fast._chat.outbox import Outbox
from sse_fast._chat.state import new_stream
from sse_fast._chat.think_tags import ThinkTags
from sse_fast._errors import SAMPLE_SIZE, StreamError, TruncatedStreamError, malformed, not_a_stream, provider_error
from sse_fast._framing.receiver import Receiver
from sse_fast._json.frame import Frame, Words
from sse_fast._json.parser import parse, parse_or_text

# An instance of each dialect, which is only ever asked what it claims.
DETECTORS = [(name, kind(new_stream(Outbox(), 0, False))) for name, kind in DIALECTS.items()]
_NOT_JSON = object()
_LARGEST_FOREIGN = 4096
_CLUES = Words(CLUES)
_KEEP_ALIVE = re.compile(
    rb'(?i)|null|\{\s*\}|:.*|(\{\s*"\w+":\s*)?\W?(ping|pong|keep.?alive|heart.?beat)\b.*|\{\s*"ping":.*', re.DOTALL
)


class ChatReader(Receiver):
    """A subclass writes `frame`, which gives `read` the frame in one backing or the other."""

    def open(
        self,
        events: Outbox,
        dialect: str | None,
        lenient: bool,
        limit: int,
        loads: Callable[[bytes], Any] | None,
        think_tags: bool,
    ) -> None:
        if dialect is not None and dialect not in DIALECTS:
            raise ValueError(f"dialect must be None or one of {', '.join(DIALECTS)}, not {dialect!r}")
        self.ended = False
        self.events = ThinkTags(events) if think_tags else events
        self.loads = loads
        self.named = dialect
        self.stream = new_stream(self.events, limit, lenient)
        self.dialect: Dialect | None = None
        self.dialect_name = dialect or "openai"
        self.is_settled = False
        self.metered = NO_USAGE  # Bedrock's own counts, for a payload that has none.
        self.first_skipped: bytes | None = None  # It shows what a body in no known dialect is.
        self.last_skipped: bytes | None = None  # It shows what may have stood in the place of a finish reason.
        self.last_foreign: bytes | None = None  # The last frame, if foreign: the name `error` may follow it.

    def parsed(self, raw: bytes) -> Any:
        if not raw or (raw.startswith(b"{") and not raw.endswith(b"}")):
            return _NOT_JSON
        try:
            return parse(raw, self.loads)
        except (ValueError, RecursionError):
            return _NOT_JSON

    def parse_and_read(self, raw: bytes, bare: bool) -> bool:
        value = self.parsed(raw)
        if value is _NOT_JSON:
            return False
        if type(value) is dict:
            self.read_parsed(value, raw, bare)
        elif raw.startswith(b"{"):
            raise TypeError(f"loads must give a dict for a JSON object, not {type(value).__name__}")
        else:
            self.skipped(raw, True)
        return True

    def read_parsed(self, value: dict[str, Any], raw: bytes, bare: bool) -> None:
        raise NotImplementedError

    def read(self, frame: Frame, bare: bool) -> None:
        outputs = self.stream.outputs
        self.stream.begin_frame(bare)
        is_known = self.dialect is not None and self.dialect.read(frame)
        is_ping = not is_known and frame.equals(frame.get(frame.root, "type"), "ping")
        if not is_known and not is_ping and not self.is_settled and self.detect(frame):
            assert self.dialect is not None
            self.stream.begin_frame(bare)
            is_known = self.dialect.read(frame)
        stream = self.stream
        if not is_known or frame.has_unasked() or frame.get(frame.root, "error"):
            if self.has_error(frame, is_known, stream.outputs > outputs):
                raise provider_error(frame.value(frame.root))
            self.read_invocation(frame, is_known)
        if stream.failure is not None:
            failure, stream.failure = stream.failure, None
            raise failure
        if not is_known:
            stream.repeatable = is_ping
            if not is_ping:
                raw = frame.raw()
                self.skipped(raw, True)
                self.last_foreign = raw[:_LARGEST_FOREIGN]
            return
        self.last_foreign = None
        if not self.is_settled:
            self.is_settled = stream.outputs > 0 or stream.has_finish_reason
        if stream.ended:
            self.end(False)

    def read_invocation(self, frame: Frame, is_known: bool) -> None:
        """Reads what Bedrock adds to the frames in its envelopes."""
        metrics = frame.get(frame.root, "amazon-bedrock-invocationMetrics")
        if metrics and self.stream.usage is None and frame.is_object(metrics):
            self.metered, self.stream.changed = count_metrics(frame.value(metrics)), True
        action = frame.get(frame.root, "amazon-bedrock-guardrailAction")
        if action and is_known and frame.equals(action, "INTERVENED"):
            self.stream.extra_once("amazon-bedrock-guardrailAction", frame, action, 0)

    def detect(self, frame: Frame) -> bool:
        for name, detector in DETECTORS:
            if (self.named is None or self.named == name) and detector.claims(frame):
                if self.dialect is not None:
                    self.stream = new_stream(self.events, self.stream.limit, self.stream.lenient)
                kind = type(detector)
                self.dialect, self.dialect_name = kind.__new__(kind), name
                self.dialect.open(self.stream)
                return True
        return False

    def has_error(self, frame: Frame, is_known: bool, has_output: bool) -> bool:
        root = frame.root
        error = frame.get(root, "error")
        if error and (frame.is_text(error) or (frame.is_object(error) and frame.has_filled_member(error))):
            return True
        if not is_known and is_labelled_error(frame):
            return True
        if has_output:
            return False
        # Without output, any member that the dialect has no use for may tell of one.
        if error and has_failure({"error": frame.value(error)}):
            return True
        if not frame.mentions(root, _CLUES):
            return False
        others = frame.others(root)
        return others is not None and has_failure({name: frame.value(node) for name, node in others.items()})

    # What the framer tells.

    def end_marker(self) -> None:
        if self.dialect is not None and self.dialect.ENDS_AT_MARKER:
            if self.last_skipped is not None and not self.stream.has_finish_reason and not self.stream.lenient:
                raise malformed("the stream ended with no finish reason, after this was skipped", self.last_skipped)
            self.end(False)
        else:
            self.finish(False)

    def failure(self, report: bytes) -> None:
        raise provider_error(parse_or_text(report or self.last_foreign or b"null"))

    def check_for_failure(self, raw: bytes) -> None:
        value = self.parsed(raw)
        if type(value) is dict and (has_failure(value) or "error" in (value.get("type"), value.get("object"))):
            raise provider_error(value)

    def skipped(self, raw: bytes, in_event: bool) -> None:
        raw = raw[: SAMPLE_SIZE + 1]
        if not _KEEP_ALIVE.fullmatch(raw):
            self.first_skipped = self.first_skipped or raw
            if in_event or self.dialect is not None:  # Before the first frame, a saved stream may have HTTP headers.
                self.last_skipped = raw

    def broken(self, problem: str, raw: bytes) -> None:
        if not self.stream.lenient:
            raise malformed(problem, raw)
        self.skipped(raw, True)

    def finish(self, inside_line: bool) -> None:
        if self.dialect is None and self.first_skipped is not None:
            expected = f"the {self.named} dialect" if self.named else "any known dialect"
            raise not_a_stream(f"the body is not a chat event stream in {expected}", self.first_skipped)
        if not self.stream.lenient:
            if self.dialect is None or not self.dialect.is_whole():
                skipped = "" if self.last_skipped is None else f", after this was skipped: {self.last_skipped!r}"
                raise TruncatedStreamError(f"the input ended before the answer did: it has no finish reason{skipped}")
            if inside_line:
                raise TruncatedStreamError("the input ended inside a line")
        if self.dialect is None:
            self.dialect = DIALECTS[self.dialect_name](self.stream)
        self.end(True)

    # The result.

    def end(self, is_interrupted: bool) -> None:
        assert self.dialect is not None
        self.dialect.flush()
        self.stream.close(is_interrupted)
        if self.stream.last_call is not None and not self.stream.lenient:
            self.dialect.check_calls()
        self.events.append(self.done())
        self.ended = True

    def usage(self) -> Usage:
        if self.dialect is None or self.stream.usage is None:
            return self.metered
        if self.loads is not None and type(self.stream.usage) is bytes:
            self.stream.usage = parse(self.stream.usage, self.loads)
        return self.dialect.usage()

    def done(self) -> Done:
        stream = self.stream
        reason = raw = reasons = None
        if stream.first is not None:
            reason, raw = stream.first.finish_reason(), stream.first.raw_reason
            if stream.first.index or stream.by_index is not None:
                reasons = {}
                for choice in stream.choices():
                    reasons[choice.index] = choice.finish_reason()
        usage, name = self.usage(), self.dialect_name
        return done_event(reason, usage, stream.id, stream.model, raw, reasons, name, stream.reasoning_field)

    def fail(self, error: BaseException) -> None:
        """Marks the calls that the fault has cut, and tells the error what no event has carried."""
        if isinstance(error, StreamError) and self.dialect is not None:
            if not self.ended:
                self.stream.judge(True)
            error._progress = self.done()
        self.events.flush()
