"""Imports the Python source of modules that are also compiled, beside the compiled ones and without touching them."""

import builtins
from collections.abc import Sequence
from functools import cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

_ROOT = Path(__file__).parent.parent
_DIALECT_TABLE = "sse_fast._chat.dialects"  # It is not compiled, but it holds classes that are.


def _source_of(name: str) -> Path | None:
    if not name.startswith("sse_fast."):
        return None
    path = _ROOT.joinpath(*name.split("."))
    if name == _DIALECT_TABLE:
        return path / "__init__.py"
    is_compiled = any(other.suffix in (".so", ".pyd") for other in path.parent.glob(f"{path.name}.*"))
    return path.with_suffix(".py") if is_compiled and path.with_suffix(".py").exists() else None


def _import(name: str, globals: Any = None, locals: Any = None, fromlist: Sequence[str] = (), level: int = 0) -> Any:
    if fromlist and _source_of(name) is not None:
        return import_uncompiled(name)
    return builtins.__import__(name, globals, locals, fromlist, level)


@cache
def import_uncompiled(name: str) -> ModuleType:
    """The module, run from its source. What it imports with `from … import` is uncompiled too, where it can be."""
    module = ModuleType(name)
    module.__file__ = str(_source_of(name))
    vars(module)["__builtins__"] = {**vars(builtins), "__import__": _import}
    SourceFileLoader(name, module.__file__).exec_module(module)
    return module
