"""Reads OpenAI chat completions. The methods that give a bool say whether what they read is repeatable."""

from __future__ import annotations

from typing import Any

from sse_fast._chat.counts import number, usage_of
from sse_fast._chat.dialect import Dialect, is_labelled_error
from sse_fast._chat.dialects.openai.calls import CallReader
from sse_fast._chat.events import StopReason, Usage
from sse_fast._chat.reasons import OWN_REASONS
from sse_fast._chat.state import ChoiceState, StreamState
from sse_fast._errors import malformed, provider_error
from sse_fast._json.frame import Frame


class Reader(Dialect):
    NAME = "openai"
    REASONS = {**OWN_REASONS, "function_call": StopReason.tool_calls}
    ENDS_AT_MARKER = True
    KNOWS_CALLS_BY_ID = False  # Their indexes tell them apart, and `collect` gives each an id of its own.

    def open(self, stream: StreamState) -> None:
        self.stream = stream
        self.calls: CallReader | None = None
        self.has_reasoning = False

    def claims(self, frame: Frame) -> bool:
        return frame.is_array(frame.get(frame.root, "choices")) or frame.equals(
            frame.get(frame.root, "object"), "chat.completion.chunk"
        )

    def read(self, frame: Frame) -> bool:
        stream, root = self.stream, frame.root
        choices, groq = frame.get(root, "choices"), frame.get(root, "x_groq")
        if not frame.filled(choices) and is_labelled_error(frame):
            return False
        has_usage = self.read_usage(frame, frame.get(root, "usage")) or self.read_usage(frame, frame.get(groq, "usage"))
        is_known = has_usage or frame.is_array(choices)
        if frame.is_array(choices):
            stream.identify(frame, root, "id", "model")
        repeatable = True
        node = frame.first(choices)
        while node:
            if frame.is_object(node):
                if not has_usage:
                    self.read_usage(frame, frame.get(node, "usage"))  # Moonshot
                repeatable &= self.read_choice(frame, node)
            node = frame.next(node)
        is_known |= (
            self.read_extra(frame, frame.get(root, "citations"), "citations")
            | self.read_extra(frame, frame.get(root, "search_results"), "search_results")
            | self.read_extra(frame, frame.get(root, "images"), "images")
            | self.read_extra(frame, frame.get(root, "videos"), "videos")
            | self.read_extra(frame, frame.get(root, "related_questions"), "related_questions")
            | self.read_extra(frame, frame.get(root, "moderation"), "moderation")
        )
        if frame.is_text(frame.get(groq, "error")):  # Groq says here why it stopped a stream early.
            stream.failure = provider_error(frame.value(groq))
        stream.repeatable = repeatable
        return is_known or self.claims(frame)

    def read_extra(self, frame: Frame, node: int, kind: str) -> bool:
        """A member of the frame itself, which Perplexity repeats on every frame."""
        if node:
            self.stream.extra_once(kind, frame, node, self.stream.choice(0).index)
        return node != 0

    def read_usage(self, frame: Frame, usage: int) -> bool:
        if not usage:
            return False
        prompt = frame.get(usage, "prompt_tokens")
        if not prompt and not frame.members(usage):
            return False
        self.stream.report_usage(frame, usage, frame.filled(prompt))
        return True

    def read_choice(self, frame: Frame, node: int) -> bool:
        stream = self.stream
        choice = stream.choice_at(frame, frame.get(node, "index"))
        delta = frame.get(node, "delta")
        # Beside a delta, Perplexity and Writer send a `message` that repeats it.
        message = 0 if choice.streamed else frame.get(node, "message")
        if frame.is_object(message) and (stream.is_bare or not frame.is_object(delta)):
            stream.ended = stream.is_bare
            self.read_delta(frame, choice, message, True)
            repeatable = False
        elif frame.is_object(delta):
            choice.streamed = True
            repeatable = self.read_delta(frame, choice, delta, False)
        elif frame.filled(frame.get(node, "tool_calls")) or frame.is_array(frame.get(node, "extras")):
            raise malformed("a choice has no delta or message: if this is a saved response, use replay", frame.raw())
        else:
            stream.say(stream.text_of(choice), frame, frame.get(node, "text"))
            repeatable = not message
        if logprobs := frame.get(node, "logprobs"):
            stream.pass_extra("logprobs", frame, logprobs, choice.index)
        # In Bedrock's envelope, Mistral and DeepSeek have only a `stop_reason`.
        reason = frame.text(frame.get(node, "finish_reason") or (0 if delta else frame.get(node, "stop_reason")))
        native = frame.get(node, "native_finish_reason")
        if reason is not None:
            self.finish(choice, reason, frame, frame.get(node, "finish_message"))
        if native and (reason := frame.text(native)) is not None and reason not in ("stop", "tool_calls"):
            stream.changed = True
            self.heed(choice, reason, frame, 0)
        error = frame.get(node, "error")
        if error and stream.is_substantial(frame, error):
            stream.failure = provider_error(frame.value(node))
        return repeatable

    def read_delta(self, frame: Frame, choice: ChoiceState, delta: int, is_whole: bool) -> bool:
        stream = self.stream
        outputs = stream.outputs
        self.read_reasoning(frame, choice, delta)
        content = frame.get(delta, "content")
        if frame.is_text(content):
            stream.say(stream.text_of(choice), frame, content)
        elif frame.is_number(content):  # Cloudflare parses tokens that look like numbers.
            stream.say_text(stream.text_of(choice), frame.spelling(content))
        elif content:
            self.read_parts(frame, choice, content)
        refusal = frame.get(delta, "refusal")
        if frame.is_text(refusal):
            stream.say(stream.refusal_of(choice), frame, refusal)

        repeatable = True
        calls, legacy = frame.get(delta, "tool_calls"), frame.get(delta, "function_call")
        if frame.filled(calls) or frame.filled(legacy) or frame.get(delta, "tool_use_id") or self.calls is not None:
            if self.calls is None:
                self.calls = CallReader(stream)
            repeatable = self.calls.read(frame, choice, delta, is_whole)

        # These are labels, and no extras.
        frame.get(delta, "role")
        frame.get(delta, "name")
        frame.get(delta, "index")
        frame.get(delta, "channel")
        frame.get(delta, "token_id")
        others = frame.others(delta)
        if others is not None:
            beside_fragment = stream.outputs > outputs
            for name, node in others.items():
                if name == "reasoning_field":
                    self.read_reasoning_field(frame, choice, node)
                elif name == "audio" or name == "thinking_blocks" or (frame.is_string(node) and not beside_fragment):
                    # A fragment of something: an equal one is no repetition.
                    stream.pass_extra(self.kind_for(name), frame, node, choice.index)
                else:
                    stream.extra_once(self.kind_for(name), frame, node, choice.index)
        return repeatable

    def read_reasoning(self, frame: Frame, choice: ChoiceState, delta: int) -> None:
        """Servers mirror it under several names. The first that has text counts."""
        stream = self.stream
        reasoning = self.reasoning_in(frame, frame.get(delta, "reasoning_content"), "reasoning_content", 0)
        reasoning = self.reasoning_in(frame, frame.get(delta, "reasoning"), "reasoning", reasoning)
        reasoning = self.reasoning_in(frame, frame.get(delta, "reasoning_text"), "reasoning_text", reasoning)
        reasoning = self.reasoning_in(frame, frame.get(delta, "thinking"), "thinking", reasoning)
        details = frame.get(delta, "reasoning_details")
        if details and frame.first(details):
            self.read_details(frame, choice, details, reasoning)
        elif reasoning:
            stream.say(stream.reasoning_of(choice), frame, reasoning)

    def reasoning_in(self, frame: Frame, node: int, name: str, found: int) -> int:
        if found or not node:
            return found
        if frame.is_object(node):
            node = frame.get(node, "text") or frame.get(node, "content")
        if frame.is_text(node):
            self.name_reasoning(name)
            return node
        if name == "reasoning_content" and frame.is_string(node) and self.stream.reasoning_field is None:
            self.stream.reasoning_field = name  # DeepSeek wants it back even if it is empty.
        return 0

    def name_reasoning(self, field: str) -> None:
        if not self.has_reasoning:
            self.has_reasoning, self.stream.reasoning_field = True, field

    def read_reasoning_field(self, frame: Frame, choice: ChoiceState, node: int) -> None:
        """Our own writer says so where `reasoning_content` stands for reasoning that came as content parts."""
        field = frame.text(node)
        if field == "content" or field == "content.summary":
            self.has_reasoning, self.stream.reasoning_field, self.stream.changed = True, field, True
        else:
            self.stream.extra_once("reasoning_field", frame, node, choice.index)

    def read_parts(self, frame: Frame, choice: ChoiceState, parts: int) -> None:
        """Mistral and Databricks send content as a list of typed parts."""
        stream = self.stream
        part = frame.first(parts)
        while part:
            kind = frame.get(part, "type")
            if not frame.is_object(part):
                stream.say(stream.text_of(choice), frame, part)
            elif frame.equals(kind, "thinking"):
                self.read_thought(frame, choice, part, frame.get(part, "thinking"), "content")
            elif frame.equals(kind, "reasoning"):
                self.read_thought(frame, choice, part, frame.get(part, "summary"), "content.summary")
            elif not kind or frame.equals(kind, "text"):
                stream.say(stream.text_of(choice), frame, frame.get(part, "text"))
            else:
                stream.pass_extra("content", frame, part, choice.index)
            part = frame.next(part)

    def read_thought(self, frame: Frame, choice: ChoiceState, part: int, thought: int, field: str) -> None:
        stream = self.stream
        self.name_reasoning(field)
        stream.say(stream.reasoning_of(choice), frame, thought or frame.get(part, "text"))
        inner = frame.first(thought)
        while inner:
            stream.say(stream.reasoning_of(choice), frame, frame.get(inner, "text"))
            stream.pass_extra("signature", frame, frame.get(inner, "signature"), choice.index)
            inner = frame.next(inner)
        stream.pass_extra("signature", frame, frame.get(part, "signature"), choice.index)

    def text_of_detail(self, frame: Frame, detail: int) -> int:
        node = frame.get(detail, "text")
        if not frame.is_text(node):
            node = frame.get(detail, "summary")
        return node if frame.is_text(node) else 0

    def read_details(self, frame: Frame, choice: ChoiceState, details: int, reasoning: int) -> None:
        """OpenRouter's `reasoning_details`. One given with empty text owns the reasoning that follows it."""
        stream = self.stream
        is_mirror = not reasoning or self.details_say(frame, details, reasoning)
        if not is_mirror and stream.remembered is not None:
            stream.changed |= stream.remembered.pop((choice.index, "reasoning_details"), None) is not None
        detail = frame.first(details)
        while detail:
            text = self.text_of_detail(frame, detail)
            if not frame.is_object(detail):
                pass
            elif not is_mirror:
                stream.extra("reasoning_details", frame.deferred(detail), choice.index)
            elif not text:
                stream.extra_once("reasoning_details", frame, detail, choice.index)
            else:
                source = frame.source_with_blank(detail, text)
                if stream.is_news("reasoning_details", source, choice.index):
                    stream.extra("reasoning_details", source, choice.index)
                stream.say(stream.reasoning_of(choice), frame, text)
            detail = frame.next(detail)
        if not is_mirror:
            stream.say(stream.reasoning_of(choice), frame, reasoning)

    def details_say(self, frame: Frame, details: int, reasoning: int) -> bool:
        detail = frame.first(details)
        if not frame.next(detail):
            return frame.same(reasoning, self.text_of_detail(frame, detail))
        texts = []
        while detail:
            texts.append(frame.text(self.text_of_detail(frame, detail)) or "")
            detail = frame.next(detail)
        return "".join(texts) == frame.text(reasoning)

    @staticmethod
    def count(report: dict[str, Any]) -> Usage:
        return usage_of(
            report,
            number(report, "prompt_tokens"),
            number(report, "completion_tokens"),
            number(report, "total_tokens"),
            number(report, "cache_read_input_tokens")
            or number(report, "prompt_tokens_details", "cached_tokens")
            or number(report, "prompt_cache_hit_tokens")
            or number(report, "cached_tokens")
            or number(report, "num_cached_tokens"),
            number(report, "cache_creation_input_tokens")
            or number(report, "prompt_tokens_details", "cache_write_tokens"),
            number(report, "completion_tokens_details", "reasoning_tokens") or number(report, "reasoning_tokens"),
        )
