"""Inputs that fuzzing found."""

from support.decoding import read
from support.frames import candidate, frame, typed


def test_a_content_part_that_is_no_object():
    message = {"type": "message", "content": ["a", {"type": "output_text", "text": "p"}]}
    assert read(typed("response.completed", response={"output": [message]})).text == "p"


def test_signed_text_after_a_part_whose_text_is_no_string():
    parts = [{"text": 1, "other": 1}, {"text": "\ud83c", "thoughtSignature": "s"}]
    assert read(candidate(*parts, finishReason="STOP")).to_messages()[0]["parts"][0] == parts[0]


def test_a_look_at_whether_an_object_is_empty_hides_none_of_its_members():
    start = {"contentBlockStart": {"start": {"toolResult": {"toolUseId": "s"}}}}
    both = {"contentBlockDelta": {"delta": {"toolResult": [{"text": "a"}], "toolUse": {"input": "b"}}}}
    response = read(frame(start) + frame(both) + frame({"messageStop": {"stopReason": "end_turn"}}))
    assert response.extras[-1].value["toolResult"]["content"] == [{"text": "a"}]
