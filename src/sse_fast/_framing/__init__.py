"""Bytes to lines to events, and back, as the WHATWG event-stream format says."""
