from pathlib import Path

import inputs
import pytest


def pytest_addoption(parser):
    parser.addoption("--streams", type=Path, metavar="DIR", help="time the .sse files under DIR, not generated streams")


def pytest_generate_tests(metafunc):
    if "name" in metafunc.fixturenames:
        metafunc.parametrize("name", list(inputs.load(metafunc.config.getoption("streams"))))


@pytest.fixture
def source(request, name):
    return inputs.load(request.config.getoption("streams"))[name]


@pytest.fixture
def label(benchmark):
    """Says where a result goes in the report: its table, row and column, and how many frames one round reads."""

    def set_label(table, row, column, frames):
        benchmark.group = f"{table}: {row}"
        benchmark.extra_info.update(table=table, row=row, column=column, frames=frames)
        return benchmark

    return set_label
