"""Runs the README's Python examples as they are written, and the manual's against a loopback server."""

import os
import re
import subprocess
import sys
from contextlib import contextmanager, nullcontext
from pathlib import Path
from subprocess import PIPE, STDOUT

import pytest

ROOT = Path(__file__).parents[1]
README, *MANUAL = PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)


def examples_in(*pages):
    return [
        pytest.param(code, printed, id=f"{page.stem}-{number}")
        for page in pages
        for number, (code, printed) in enumerate(EXAMPLE.findall(page.read_text(encoding="utf-8")))
    ]


def output_of(code, **options):
    assert "https://" not in code
    for module in re.findall(r"(?m)^import (\w+)", code):
        pytest.importorskip(module)
    return subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True, timeout=120, **options).strip()


@contextmanager
def example_server():
    """Starts the server as the README says to, and gives its URL."""
    [script] = re.findall(r"`python (\S+)` running", README.read_text(encoding="utf-8"))
    with subprocess.Popen([sys.executable, script], cwd=ROOT, stdout=PIPE, stderr=STDOUT, text=True) as process:
        try:
            greeting = process.stdout.readline()
            if greeting.startswith("cannot listen"):  # Its port is fixed, and another program has it.
                pytest.skip(greeting)
            yield greeting.removeprefix("serving ").strip()
        finally:
            process.terminate()


@pytest.mark.parametrize(("code", "printed"), examples_in(README))
def test_readme_example_as_written(code, printed):
    urls = re.findall(r'"(http://.*?)"', code)
    with example_server() if urls else nullcontext() as served:
        assert all(url == served for url in urls)
        assert output_of(code) == printed.strip() != ""


@pytest.mark.parametrize(("code", "printed"), examples_in(*MANUAL))
def test_example(server, code, printed):
    model = server.reply((ROOT / "examples/sample.sse").read_bytes())
    resumed = {None: b"retry: 1\nid: 1\ndata: first\n\nid: 2\ndata: la", "1": b"id: 2\ndata: last\n\n"}
    feed = server.reply(lambda _: resumed[feed.headers[-1]["last-event-id"]])
    code = code.replace("https://llm.example", model.url).replace("https://feed.example", feed.url)
    environment = {**os.environ, "PYTHONUTF8": "1", "OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "unused"}
    assert output_of(code, env=environment, encoding="utf-8") == printed.strip() != ""


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_within_the_manual(page):
    links = re.findall(r"\]\((?!https:)([^)#]*)(?:#([^)]*))?\)", page.read_text(encoding="utf-8"))
    for path, anchor in links:
        target = page.parent / (path or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
