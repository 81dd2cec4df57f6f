"""Puts the compiled decoder under libraries that a program already uses, and takes it out again."""

import threading
import warnings
from importlib.util import find_spec
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sse_fast.compat._seams import Patch

_lock = threading.Lock()
_originals: "dict[str, list[Patch]]" = {}


def install(*names: str) -> list[str]:
    """Speeds up every client of "openai", "anthropic" and "httpx2" in this process; returns the names sped up.

    A named library that is missing raises `ImportError`, one that no longer fits raises `RuntimeError`, and then
    nothing is changed. With no names, it takes each one that is installed, and warns of one that does not fit.
    """
    from sse_fast.compat._seams import SEAMS

    if unknown := [name for name in names if name not in SEAMS]:
        raise ValueError(f"install() knows {', '.join(SEAMS)}, and not {unknown[0]!r}")
    with _lock:
        planned: dict[str, list[Patch]] = {}
        for name in names or [name for name in SEAMS if find_spec(name)]:
            if find_spec(name) is None:
                raise ModuleNotFoundError(f"install() cannot speed up {name}: it is not installed", name=name)
            try:
                planned[name] = [] if name in _originals else SEAMS[name](name)
            except Exception as error:
                problem = f"sse-fast does not fit this version of {name}, and leaves it as it is: {error}"
                if names:
                    raise RuntimeError(problem) from error
                warnings.warn(problem, RuntimeWarning, stacklevel=2)
        for name, patches in planned.items():
            for owner, attribute, replacement in patches:
                _originals.setdefault(name, []).append((owner, attribute, vars(owner)[attribute]))
                setattr(owner, attribute, replacement)
        return list(planned)


def uninstall() -> None:
    """Restores all that `install` replaced. Streams that are being read go on unharmed."""
    with _lock:
        while _originals:
            for owner, attribute, original in _originals.popitem()[1]:
                setattr(owner, attribute, original)
