"""Inputs that fuzzing found."""

from support.decoding import read
from support.frames import candidate, typed


def test_a_content_part_that_is_no_object():
    message = {"type": "message", "content": ["a", {"type": "output_text", "text": "p"}]}
    assert read(typed("response.completed", response={"output": [message]})).text == "p"


def test_signed_text_after_a_part_whose_text_is_no_string():
    parts = [{"text": 1, "other": 1}, {"text": "\ud83c", "thoughtSignature": "s"}]
    assert read(candidate(*parts, finishReason="STOP")).to_messages()[0]["parts"][0] == parts[0]
