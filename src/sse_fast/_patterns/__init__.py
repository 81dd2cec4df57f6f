"""Recognises a JSON frame as a repetition of an earlier one, by its bytes."""
