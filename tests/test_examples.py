import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.frames import END, text, tool

EXAMPLES = Path(__file__).parents[1] / "examples"
pytest.importorskip("httpx")
pytest.importorskip("starlette")


def run(name, *arguments, typed=""):
    environment = {**os.environ, "OPENAI_API_KEY": "unused", "PYTHONUTF8": "1"}
    return subprocess.check_output(
        [sys.executable, EXAMPLES / name, *arguments], input=typed, encoding="utf-8", env=environment
    )


def test_chat_runs_a_tool_and_sends_the_turn_back(server):
    def model(request):
        last = request["messages"][-1]
        return (
            text(f"It is {last['content']}") if last["role"] == "tool" else tool(0, "c", "add", '{"a":1,"b":2}')
        ) + END

    reply = server.reply(model)
    assert "It is 3\n" in run("chat.py", "m", reply.url, typed="1 + 2?\n")
    _, turn, result = reply.requests[1]["messages"]
    assert turn["tool_calls"][0]["id"] == result["tool_call_id"] == "c"


def test_a_pipeline_is_served_and_read_back():
    assert run("serve_pipeline.py") == "Let me check the weather in Zürich.\n{'get_weather': {'city': 'Zürich'}}\n"
