"""The index against the standard `json` module, and patterns against what a dialect reads."""

import importlib
import json
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.frames import END, frame

from sse_fast import ChatDecoder, collect
from sse_fast._chat import reader

SOURCE = Path(__file__).parents[1] / "src"
BUILD = f"""
from Cython.Build import cythonize
from setuptools import Extension, setup
probe = Extension("probe", ["probe.pyx"], extra_compile_args={[] if sys.platform == "win32" else ["-O0"]})
directives = {{"c_string_encoding": "ascii", "freethreading_compatible": True}}
setup(ext_modules=cythonize(probe, include_path=[{str(SOURCE)!r}], compiler_directives=directives))
"""


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    pytest.importorskip("Cython")
    if not SOURCE.exists():
        pytest.skip("it compiles against the source")
    folder = tmp_path_factory.mktemp("probe")
    shutil.copy(Path(__file__).with_name("support") / "probe.pyx", folder)
    subprocess.run([sys.executable, "-c", BUILD, "--quiet", "build_ext", "--inplace"], cwd=folder, check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return importlib.import_module("probe")


def without_nulls(value):
    if isinstance(value, dict):
        return {name: without_nulls(member) for name, member in value.items() if member is not None}
    return list(map(without_nulls, value)) if isinstance(value, list) else value


def check(probe, raw):
    """Whatever the index takes, `json` takes too, with the same values. It gives whether the index took it."""
    found = probe.indexed(raw)
    if found is not None:
        value = without_nulls(json.loads(raw.decode("utf-8", "replace")))
        assert ascii(found) == ascii((value, value.get("a")))
    return found is not None


names = st.text("abé_ ", max_size=10)
numbers = st.integers(-(10**30), 10**30) | st.floats(-1e9, 1e9).map(lambda number: round(number, 6))
values = st.recursive(
    st.none() | st.booleans() | numbers | st.text(max_size=30),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(names, inner, max_size=4),
    max_leaves=15,
)
objects = st.dictionaries(names, values, max_size=5)
styles = st.sampled_from([{}, {"separators": (",", ":")}, {"indent": 1}, {"separators": (" ,\t", "\r\n: ")}])


@settings(max_examples=300)
@given(objects, styles)
def test_usual_json_is_indexed(probe, value, style):
    assert check(probe, json.dumps(value, ensure_ascii=False, **style).encode())


def test_any_damage(probe):
    rng = random.Random(1)
    whole = rb'{"a": [0, -1.5e3, {"b":"\u00e9\n\ud83c", "":{}}, [ ]], "b":null,"a" :{"a":true, "c":"1234567890"} }'
    pieces = [b"", b"\xff", b"\0", b"\n", b"null", b"false", *(bytes([byte]) for byte in b'"\\{}[],: 0-.eua')]
    taken = 0
    for _ in range(60_000):
        raw = whole
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(raw) + 1)
            raw = raw[:at] + rng.choice(pieces) + raw[at + rng.choice([0, 1, 1, 9, 99]) :]
        taken += check(probe, raw if rng.random() < 0.5 else raw + b"}")
    assert 1000 < taken < 30_000


def test_large_frames_and_names_that_come_twice(probe):
    members = ",".join(f'"{name}":{number}' for number in range(400) for name in ("a", f"k{number}"))
    assert check(probe, f"{{{members}}}".encode())


@pytest.mark.parametrize(
    "value",
    [
        *(b"NaN", b"-Infinity", b"1e400", b"1e-400", b"1" * 40, b'{"\\u0061":1}'),
        *(b"[" * 40 + b"]" * 40, b"[" + b"0," * 40_000 + b"0]"),
    ],
    ids=range(8),
)
def test_what_the_index_declines_is_parsed(probe, value):
    assert probe.indexed(b'{"a":%b}' % value) is None
    decoder = ChatDecoder()
    (extra,) = decoder.feed(b'data: {"choices":[{"delta":{"audio":[%b]}}]}\n\n' % value)
    assert ascii(extra.value) == ascii([json.loads(value)])


@pytest.fixture
def curious(probe, monkeypatch):
    detector = probe.Curious(dict(reader.DETECTORS)["openai"].stream)
    monkeypatch.setattr(reader, "DETECTORS", [("openai", detector)])


def says(word, **members):
    return frame({**members, "choices": [{"delta": {"content": word}}]})


@pytest.mark.parametrize("loads", [None, json.loads])
def test_a_dialect_that_reads_one_more_member_stays_right(curious, loads):
    frames = [says(str(n % 10), meta={"muted": "yes" if n == 25 else "no", "n": n}) for n in range(30)]
    decoder = ChatDecoder(loads=loads)
    assert collect(decoder.feed(b"".join(frames) + END)).text == "0123456789" * 2 + "012346789"
    assert decoder._repeated_lines > 20


def test_a_dialect_that_counts_frames_sees_them_all(curious):
    assert collect(ChatDecoder().feed(says("w", tick=1) * 30 + END)).model == "30"
