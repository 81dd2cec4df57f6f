import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from support.asgi import serving
from support.frames import END, SAY, START, STOP, text, tool

EXAMPLES = Path(__file__).parents[1] / "examples"
httpx = pytest.importorskip("httpx")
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


@pytest.mark.parametrize(
    ("body", "status", "tokens"),
    [
        (START + b": note\r\n\r\n" + SAY + STOP, 200, 14),
        (b"data: {broken\n\n" + END, 200, None),
        (b'{"error":"m"}', 429, None),
    ],
    ids=["healthy", "broken", "refused"],
)
async def test_the_gateway_forwards_bytes_and_records_usage(server, body, status, tokens):
    reply, records = server.reply([body[:9], body[9:]], status=status, gzip=True), []
    app = runpy.run_path(str(EXAMPLES / "gateway.py"))["gateway"](reply.url, records.append)
    async with serving(app) as url, httpx.AsyncClient() as client:
        response = await client.post(f"{url}/v1/messages?beta=1", json={"a": 1}, headers={"x-api-key": "k"})
    assert (response.status_code, response.content) == (status, body)
    assert (reply.requests, reply.headers[0]["x-api-key"]) == ([{"a": 1}], "k")
    assert [done and done.usage.total_tokens for done in records] == [tokens]


def test_a_pipeline_is_served_and_read_back():
    assert run("serve_pipeline.py") == "Let me check the weather in Zürich.\n{'get_weather': {'city': 'Zürich'}}\n"
