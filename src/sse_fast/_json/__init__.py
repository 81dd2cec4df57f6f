"""One JSON frame to values: by an index over its bytes, by a parser, or as a repetition of an earlier frame."""
