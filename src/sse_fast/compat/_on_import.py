"""Calls a function when the program has imported a package."""

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class ImportWatcher:
    """A finder for `sys.meta_path`. It finds nothing itself, and leaves no trace in the modules that it watches."""

    def __init__(self, on_import: Callable[[str], object]) -> None:
        self._names: set[str] = set()
        self._on_import = on_import

    def watch(self, name: str) -> None:
        self._names.add(name)
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def stop(self) -> None:
        self._names.clear()
        if self in sys.meta_path:
            sys.meta_path = [finder for finder in sys.meta_path if finder is not self]  # An import may be walking it.

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self._names:
            return None
        finders = sys.meta_path
        for finder in finders[finders.index(self) + 1 :] if self in finders else ():
            if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, path, target)) is not None:
                if spec.loader is not None:
                    spec.loader = _Loader(spec.loader, self, name)  # type: ignore[assignment]
                return spec
        return None

    def imported(self, name: str) -> None:
        if name in self._names:
            self._names.discard(name)
            self._on_import(name)


class _Loader:
    def __init__(self, loader: Any, watcher: ImportWatcher, name: str) -> None:
        self._loader, self._watcher, self._name = loader, watcher, name

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        if module.__spec__.loader is self:
            module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._watcher.imported(self._name)
