"""Drives a decoder from an iterable, a file or an HTTP response."""
