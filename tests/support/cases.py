"""Small inputs after faults that users of other decoders reported: CASES[group][name] = (body, expected)."""

import json
from unittest.mock import ANY

from support.frames import DONE, END, PART, SAY, START, STOP, USAGE, WRITE, delta, finish, frame, text, tool, typed


def messages(*data):
    return {"events": [["message", item, ""] for item in data]}


CASES = {
    "framing": {
        "CRLF split between reads is one line end": (b"data: p\r\ndata: q\r\n\r\n", messages("p\nq")),
        "CR alone ends a line": (b"data: p\r\r", messages("p")),
        "U+2028 and U+0085 end no line": ("data: p\u2028q\x85r\x0cs\n\n".encode(), messages("p\u2028q\x85r\x0cs")),
        "invalid UTF-8 is replaced": (b"data: p\xff\n\n", messages("p\ufffd")),
        "retry alone is no event": (b"retry: 50\n\ndata: p\n\n", messages("p")),
        "comment after an id is no event": (b"id: 7\ndata: p\n\n: hb\n\n", {"events": [["message", "p", "7"]]}),
        "a 3 MiB line": (b"data: " + b"x" * (3 << 20) + b"\n\n", messages("x" * (3 << 20))),
        "end inside an event": (b"data: p\n\ndata: q", {**messages("p"), "error": "TruncatedStreamError"}),
    },
    "chat": {
        "no blank line between chunks": (text("p")[:-1] + text("q")[:-1] + END, {"text": ["pq"]}),
        "JSON over two data lines": (
            b'data: {"choices":[{"delta":\ndata: {"content":"p"}}]}\n\n' + END,
            {"text": ["p"]},
        ),
        "no final line end": (text("p") + finish()[:-2], {"text": ["p"], "finish": ["stop"]}),
        "sentinel without line end": (text("p") + b"data: [DONE]", {"text": ["p"], "finish": [None]}),
        "nothing counts after the sentinel": (text("p") + END + text("q") + DONE, {"text": ["p"]}),
        "sentinel as content": (text("[DONE]") + END, {"text": ["[DONE]"]}),
        "keep-alives sent as data": (b"data:\n\ndata: : hb\n\ndata: null\n\n" + text("p") + END, {"text": ["p"]}),
        "a foreign named event": (frame({"step": 1}, "progress") + text("p") + END, {"text": ["p"]}),
        "no choices": (frame({"id": "", "choices": []}) + text("p") + END, {"text": ["p"]}),
        "choice without delta after the finish": (
            text("p") + finish() + frame({"choices": [{"index": 0, "finish_reason": None}]}) + DONE,
            {"finish": ["stop"]},
        ),
        "null is absent": (
            frame(
                {
                    "error": None,
                    "usage": None,
                    "choices": [{"index": None, "delta": {"content": "p", "tool_calls": None}}],
                }
            )
            + END,
            {"text": ["p"]},
        ),
        "content as parts": (
            delta(
                content=[
                    {"type": "thinking", "thinking": [{"type": "text", "text": "r"}]},
                    {"type": "text", "text": "p"},
                ]
            )
            + END,
            {"text": ["p"], "reasoning": ["r"]},
        ),
        "content as a number": (b'data: {"choices":[{"delta":{"content":2.50}}]}\n\n' + END, {"text": ["2.50"]}),
        "mirrored reasoning counts once": (delta(reasoning="r", reasoning_content="r") + END, {"reasoning": ["r"]}),
        "reasoning beside text": (delta(reasoning_content="r", content="p") + END, {"text": ["p"], "reasoning": ["r"]}),
        "refusal": (delta(refusal="no") + END, {"text": [""], "refusal": ["no"]}),
        "choices stay apart": (
            text("a") + text("x", 1) + text("b") + finish() + finish("length", 1) + DONE,
            {"text": ["ab", "x"], "finish": ["stop", "length"]},
        ),
        "surrogate pair over two chunks": (text("\ud83c") + text("\udf89") + END, {"text": ["\U0001f389"]}),
        "-Infinity in logprobs": (
            frame({"choices": [{"delta": {"content": "p"}, "logprobs": {"x": float("-inf")}}]}) + END,
            {"text": ["p"]},
        ),
        "calls without index or id": (
            tool(None, "", "f", "{}") + tool(None, "", "g", "{}") + END,
            {"calls": [[[ANY, "f", {}], [ANY, "g", {}]]], "finish": ["tool_calls"]},
        ),
        "two calls at index 0": (
            tool(0, "a", "f", "{}") + tool(0, "b", "f", "{}") + END,
            {"calls": [[["a", "f", {}], ["b", "f", {}]]]},
        ),
        "fresh id on each fragment": (
            tool(0, "a", "f", "{") + tool(0, "b", None, "}") + END,
            {"calls": [[["a", "f", {}]]]},
        ),
        "id and name repeated": (tool(0, "a", "f", "{") + tool(0, "a", "f", "}") + END, {"calls": [[["a", "f", {}]]]}),
        "index starts at 1": (tool(1, "a", "f", "{}") + END, {"calls": [[["a", "f", {}]]]}),
        "arguments as an object": (tool(0, "a", "f", {"k": 1}) + END, {"calls": [[["a", "f", {"k": 1}]]]}),
        "usage after the finish": (finish() + frame({"choices": [], "usage": USAGE}) + DONE, {"usage": [3, 2, 0]}),
        "usage under x_groq": (
            finish() + frame({"choices": [], "x_groq": {"usage": USAGE}}) + DONE,
            {"usage": [3, 2, 0]},
        ),
        "usage inside the choice": (frame({"choices": [{"delta": {}, "usage": USAGE}]}) + END, {"usage": [3, 2, 0]}),
        "unknown finish reason": (text("p") + finish("eos"), {"finish": ["eos"]}),
        "end with neither finish nor sentinel": (
            text("p") + finish(""),
            {"text": ["p"], "error": "TruncatedStreamError"},
        ),
        "end inside a chunk": (text("p") + text("q")[:-9], {"text": ["p"], "error": "TruncatedStreamError"}),
        "empty body": (b"", {"error": "TruncatedStreamError"}),
        "broken chunk": (text("p") + b'data: {"choices":[\n\n' + END, {"text": ["p"], "error": "MalformedStreamError"}),
        "HTML body": (b"<html>\n<h1>Bad gateway</h1>\n</html>\n", {"error": "MalformedStreamError"}),
        "completion sent unstreamed": (
            json.dumps({"choices": [{"message": {"content": "p"}, "finish_reason": "stop"}], "usage": USAGE}).encode(),
            {"text": ["p"], "finish": ["stop"], "usage": [3, 2, 0]},
        ),
        "error with a numeric code": (
            text("p") + frame({"error": {"code": 429, "message": "m"}}) + DONE,
            {"text": ["p"], "error": "ProviderError", "message": "m", "status": 429},
        ),
        "error with a string code": (
            frame({"error": {"code": "insufficient_quota", "message": "m"}}),
            {"error": "ProviderError", "message": "m", "status": None},
        ),
        "error as a string": (frame({"error": "m"}) + DONE, {"error": "ProviderError", "message": "m"}),
        "error as a field": (
            b'error: {"code":400,"message":"m"}\n\n' + DONE,
            {"error": "ProviderError", "status": 400},
        ),
        "error as an event": (frame({"message": "m"}, "error"), {"error": "ProviderError", "message": "m"}),
        "error as a finish reason": (text("p") + finish("error") + DONE, {"text": ["p"], "error": "ProviderError"}),
        "error unframed after a chunk": (
            text("p") + b'{\n "error": {"code": 503, "message": "m"}\n}\n',
            {"text": ["p"], "error": "ProviderError", "status": 503},
        ),
    },
    "anthropic": {
        "usage is replaced, not summed": (START + SAY + STOP, {"text": ["p"], "usage": [5, 9, 0], "finish": ["stop"]}),
        "cut short": (START + SAY, {"text": ["p"], "error": "TruncatedStreamError"}),
        "overloaded": (
            START + SAY + typed("error", error={"type": "overloaded_error", "message": "m"}),
            {"text": ["p"], "error": "ProviderError", "message": "m"},
        ),
        "tool without arguments": (
            START
            + typed(
                "content_block_start", index=0, content_block={"type": "tool_use", "id": "a", "name": "f", "input": {}}
            )
            + STOP,
            {"calls": [[["a", "f", {}]]]},
        ),
    },
    "responses": {
        "failed": (
            WRITE + typed("response.failed", response={"error": {"message": "m"}}),
            {"text": ["p"], "error": "ProviderError", "message": "m"},
        ),
        "completed with null output": (
            WRITE + typed("response.completed", response={"output": None}),
            {"text": ["p"], "finish": ["stop"]},
        ),
        "cut short": (WRITE, {"text": ["p"], "error": "TruncatedStreamError"}),
    },
    "gemini": {
        "cut short": (PART, {"text": ["p"], "error": "TruncatedStreamError"}),
        "prompt blocked": (frame({"promptFeedback": {"blockReason": "SAFETY"}}), {"finish": ["content_filter"]}),
    },
    "other": {
        "an unknown dialect is no empty success": (frame({"response": "p"}) + DONE, {"error": "MalformedStreamError"}),
    },
}
