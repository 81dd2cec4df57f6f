import gzip
import json
import os
import signal
import subprocess
import sys

import pytest
from support.frames import DONE, END, USAGE, delta, finish, frame, text, tool

from sse_fast import ProviderError, collect, iter_chat
from sse_fast._cli import main

COMMAND = [sys.executable, "-m", "sse_fast"]
PIPES = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
BODY = (
    delta(reasoning="hm")
    + text("Hé")
    + text("llo")
    + tool(0, "a", "f", '{\n"k":1}')
    + finish()
    + frame({"usage": USAGE})
    + DONE
)
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and pipes")


def run(body, *options):
    done = subprocess.run([*COMMAND, *options], input=body, capture_output=True)
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def test_the_answer_goes_to_stdout_and_the_rest_to_stderr(tmp_path):
    rest = 'hm\ntool call: f({ "k":1}) [a]\nfinish: tool_calls\nusage: 3 prompt + 2 completion tokens\n'
    (tmp_path / "saved.sse").write_bytes(BODY)
    assert run(BODY) == run(b"", str(tmp_path / "saved.sse")) == (0, "Héllo\n", rest)


def test_other_choices_are_not_mixed_in():
    _, out, err = run(text("a") + text("x", 1) + text("b") + DONE)
    assert (out, err) == ("ab\n", 'choice 1 text: "x"\n')


def test_json_forms():
    events = [json.loads(line) for line in run(BODY, "--events")[1].splitlines()]
    assert events[1] == {"type": "TextDelta", "text": "Hé", "choice": 0}
    assert events[-1]["usage"]["total_tokens"] == 5
    assert json.loads(run(b"event: e\ndata: x\n\n", "--raw")[1]) == {"event": "e", "data": "x", "id": "", "retry": None}
    (choice,) = json.loads(run(BODY, "--json")[1])["choices"]
    assert (choice["text"], choice["tool_calls"][0]["name"]) == ("Héllo", "f")


@pytest.mark.parametrize("options", [(), ("--events",), ("--raw",), ("--json",), ("--to", "openai")])
def test_control_characters_are_escaped(options):
    evil = "\x1b]0;x\x07\x9b\x7f\rz"
    body = text(evil) + delta(reasoning=evil) + tool(0, evil, evil, evil) + finish(evil) + frame({"error": evil})
    _, out, err = run(body.replace(b"\\u009b", "\x9b".encode()), *options)
    assert (out + err).replace("\n", "").isprintable() and "u001b" in out


def test_line_ends_survive_and_a_file_gets_the_exact_text(tmp_path):
    assert run(text("a\r") + text("\nb\t\r\n") + END)[1] == "a\r\nb\t\r\n"
    with (tmp_path / "answer").open("wb") as file:
        subprocess.run(COMMAND, input=text("\x1b[1m\rx\n") + END, stdout=file, check=True)
    assert (tmp_path / "answer").read_bytes() == b"\x1b[1m\rx\n"


def test_a_fault_prints_what_arrived_and_one_line():
    code, out, err = run(text("p") + text("q")[:-9])
    assert (code, out, err) == (1, "p\n", "sse-fast: TruncatedStreamError: the input ended inside a frame\n")
    assert json.loads(run(text("p"), "--json")[1])["choices"][0]["text"] == "p"
    assert run(text("p"), "--lenient")[0] == 0
    assert "max_event_size=9" in run(BODY, "--max-event-size", "9")[2]
    code, _, err = run(b"", "no such file")
    assert (code, err.count("\n")) == (1, 1)


REPORT = b'{\n  "error": {"message": "slow down"}\n}\n'
FOREIGN = {
    "UTF-16": (BODY.decode().encode("utf-16"), "it is UTF-16"),
    "UTF-16 without a mark": (BODY.decode().encode("utf-16-le"), "it is UTF-16"),
    "gzip": (gzip.compress(BODY), "it is compressed with gzip"),
    "stored gzip": (gzip.compress(BODY, 0), "it is compressed with gzip"),
    "curl -i": (b"HTTP/1.1 100 Continue\r\n\r\nHTTP/2 429 \r\nvia: x\r\n\r\n" + REPORT, "status 429: slow down"),
    "curl -i of text": (b"HTTP/1.1 502 Bad Gateway\r\n\r\nno upstream", "HTTP error with status 502: no upstream"),
    "an error's body": (REPORT, "ProviderError: slow down"),
    "HTML": (b"<h1>Bad gateway</h1>", "<h1>Bad gateway"),
}


@pytest.fixture
def run_here(tmp_path, capfd):
    """`run`, without the time that a new process takes."""

    def run_on_a_file(body, *options):
        (tmp_path / "saved").write_bytes(body)
        code = main([str(tmp_path / "saved"), *options])
        sys.stderr.flush()
        return code, *capfd.readouterr()

    return run_on_a_file


@pytest.mark.parametrize(
    "options", [(), ("--events",), ("--raw",), ("--json",), ("--lenient",), ("--to", "openai")], ids=str
)
@pytest.mark.parametrize(("body", "cause"), FOREIGN.values(), ids=FOREIGN)
def test_what_is_no_stream_is_named(run_here, body, cause, options):
    code, out, err = run_here(body, *options)
    assert (code, err.count("\n")) == (1, 1) and cause in err and "llo" not in out


@pytest.mark.parametrize("dialect", ["openai", "anthropic", "responses"])
def test_translating(run_here, dialect):
    code, out, err = run_here(BODY, "--to", dialect)
    response = collect(iter_chat(out.encode()))
    assert (code, err, response.dialect, response.text) == (0, "", dialect, "Héllo")
    assert (response.tool_calls[0].json(), response.usage.total_tokens) == ({"k": 1}, 5)


def test_translating_a_failed_stream():
    code, out, err = run(text("p") + frame({"error": {"code": 429, "message": "m"}}), "--to", "anthropic")
    with pytest.raises(ProviderError) as caught:
        collect(iter_chat(out.encode()))
    assert (code, err, caught.value.partial.text) == (1, "sse-fast: ProviderError: m (429)\n", "p")


def test_think_tags(run_here):
    assert run_here(text("<think>hm</th") + text("ink>p") + END, "--think-tags") == (0, "p\n", "hm\nfinish: stop\n")


def test_saved_headers_and_streams_without_events_are_no_fault(run_here):
    assert run_here(b"HTTP/1.1 307 Moved\r\n\r\nHTTP/1.1 200 OK\r\n\r\n" + text("p") + END)[:2] == (0, "p\n")
    for quiet in (b"", b"\xef\xbb\xbf: hb\r\n\r\nretry: 5\n\n"):
        assert run_here(quiet, "--raw") == (0, "", "")


@posix
def test_output_is_live_and_an_interrupt_is_quiet():
    with subprocess.Popen(
        COMMAND, **PIPES, bufsize=0, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        process.stdin.write(text("p"))
        assert process.stdout.read(1) == b"p"
        process.send_signal(signal.SIGINT)
        assert (process.wait(), process.stderr.read()) == (130, b"")


@posix
def test_a_closed_pipe_is_quiet():
    with subprocess.Popen(COMMAND, **PIPES) as process:
        process.stdout.close()
        process.stdin.write(text("p") + END)
        process.stdin.close()
        assert (process.wait(), process.stderr.read()) == (141, b"")
