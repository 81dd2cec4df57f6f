"""Runs each Python example in the manual against a loopback server."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(r"```python\n(.*?)```\n(?:\n```text\n(.*?)```)?", re.DOTALL)
EXAMPLES = [
    pytest.param(code, printed, id=f"{page.stem}-{number}")
    for page in PAGES
    for number, (code, printed) in enumerate(EXAMPLE.findall(page.read_text(encoding="utf-8")))
]


@pytest.mark.parametrize(("code", "printed"), EXAMPLES)
def test_example(server, code, printed):
    for module in re.findall(r"(?m)^import (\w+)", code):
        pytest.importorskip(module)
    model = server.reply((ROOT / "examples/sample.sse").read_bytes())
    resumed = {None: b"retry: 1\nid: 1\ndata: first\n\nid: 2\ndata: la", "1": b"id: 2\ndata: last\n\n"}
    feed = server.reply(lambda _: resumed[feed.headers[-1]["last-event-id"]])
    code = code.replace("https://llm.example", model.url).replace("https://feed.example", feed.url)
    assert "https://" not in code
    environment = {**os.environ, "PYTHONUTF8": "1", "OPENAI_BASE_URL": model.url, "OPENAI_API_KEY": "unused"}
    output = subprocess.check_output(
        [sys.executable, "-c", code], cwd=ROOT, env=environment, encoding="utf-8", timeout=120
    )
    assert output.strip() == printed.strip() != ""


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_within_the_manual(page):
    links = re.findall(r"\]\((?!https:)([^)#]*)(?:#([^)]*))?\)", page.read_text(encoding="utf-8"))
    for path, anchor in links:
        target = page.parent / (path or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]
