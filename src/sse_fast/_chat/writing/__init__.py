"""Events to frames: what the writers of all dialects share."""
