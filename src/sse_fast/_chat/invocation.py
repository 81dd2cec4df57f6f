"""What Bedrock's InvokeModelWithResponseStream adds to a frame of any dialect."""

from typing import Any

from sse_fast._chat.counts import number, usage_of
from sse_fast._chat.events import Usage


def count_metrics(metrics: dict[str, Any]) -> Usage:
    read, written = number(metrics, "cacheReadInputTokenCount"), number(metrics, "cacheWriteInputTokenCount")
    prompt, completion = number(metrics, "inputTokenCount"), number(metrics, "outputTokenCount")
    return usage_of(metrics, prompt + read + written, completion, 0, read, written)
