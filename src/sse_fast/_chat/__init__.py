"""Frames to provider-neutral events, and events to a whole response."""
