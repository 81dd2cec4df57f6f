"""Speeds up libraries that a program already uses: all of their clients, or one."""

import sys
import threading
import warnings
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any, TypeVar

from sse_fast.compat._libraries import DISTRIBUTIONS, HTTP_CLIENTS, SDKS, sdk_package
from sse_fast.compat._on_import import ImportWatcher

if TYPE_CHECKING:
    from sse_fast._seam_checks import Patch

_Client = TypeVar("_Client")

_lock = threading.Lock()  # Nothing is imported while it is held, because an import may ask for it.
_installed: set[str] = set()
_originals: dict[tuple[type, str], object] = {}


def _is_present(package: str) -> bool:
    try:
        return find_spec(package) is not None
    except ModuleNotFoundError:  # Its parent is missing.
        return False


def _misfit(name: str, error: Exception) -> str:
    return f"sse-fast does not fit this version of {name}, and leaves it as it is: {error}"


def _plan(package: str) -> "list[Patch]":
    if package in _installed:
        return []
    if package not in HTTP_CLIENTS:
        from sse_fast.compat._sdks import SDK

        return SDK(package).patches()
    from sse_fast._transport.clients import transport_patches
    from sse_fast.compat._httpx2 import event_source_patches

    return transport_patches(package) + (event_source_patches(package) if package == "httpx2" else [])


def _apply(plans: "dict[str, list[Patch]]") -> None:
    with _lock:
        _installed.update(plans)
        for patches in plans.values():
            for owner, attribute, replacement in patches:
                if (owner, attribute) not in _originals:
                    _originals[owner, attribute] = vars(owner)[attribute]
                    setattr(owner, attribute, replacement)


def _install_or_warn(package: str) -> bool:
    try:
        plan = _plan(package)
    except Exception as error:
        warnings.warn(_misfit(package, error), RuntimeWarning, stacklevel=3)
        return False
    _apply({package: plan})
    return True


_watcher = ImportWatcher(_install_or_warn)


def install(*names: str) -> list[str]:
    """Speeds up every client of the named libraries in this process, and returns the names that it took.

    A name is "httpx", "httpx2" or the package of any SDK that is generated like openai's. One that is missing raises
    `ImportError`, one that no longer fits raises `RuntimeError`, and then nothing is changed.

    With no names, it takes each library that it knows and that is installed, and warns of one that does not fit. It
    imports none of them: one that the program imports later is sped up then.
    """
    if not names:
        taken = []
        for package in (*SDKS, *HTTP_CLIENTS):
            if sys.modules.get(package) is not None:
                taken += [package] * _install_or_warn(package)
            elif _is_present(package):
                _watcher.watch(package)
                taken.append(package)
        return taken
    plans = {}
    for name in names:
        package = DISTRIBUTIONS.get(name, name.replace("-", "_"))
        if not _is_present(package):
            raise ModuleNotFoundError(f"install() cannot speed up {name}: it is not installed", name=package)
        if package not in HTTP_CLIENTS + SDKS and not _is_present(f"{package}._base_client"):
            raise ValueError(f"install() takes httpx, httpx2 and SDKs that are generated like openai's, not {name!r}")
        try:
            plans[package] = _plan(package)
        except Exception as error:
            raise RuntimeError(_misfit(name, error)) from error
    _apply(plans)
    return list(dict.fromkeys(names))


def uninstall() -> None:
    """Restores all that `install` replaced. Streams that are being read go on unharmed."""
    _watcher.stop()
    with _lock:
        _installed.clear()
        while _originals:
            (owner, attribute), original = _originals.popitem()
            setattr(owner, attribute, original)


def _httpx_of(client: Any) -> str | None:
    for module in filter(None, map(sys.modules.get, HTTP_CLIENTS)):
        if isinstance(client, module.Client | module.AsyncClient):
            return module.__name__
    return None


def accelerate(client: _Client) -> _Client:
    """Does for one httpx, httpx2 or SDK client what `install` does for all, and returns that client.

    Nothing global changes. For an SDK's client it covers the HTTP client inside it, and its `with_options` copies. It
    raises `TypeError` for any other object, and `RuntimeError` if the library no longer fits.
    """
    package = next(filter(None, map(sdk_package, type(client).__mro__)), None)
    http = client if _httpx_of(client) or package is None else getattr(client, "_client", None)
    if (httpx := _httpx_of(http)) is None:
        raise TypeError(f"accelerate() takes an httpx, httpx2 or SDK client, not {type(client).__name__}")
    from sse_fast._transport.clients import shorten_client
    from sse_fast.compat._sdks import SDK

    name = httpx
    try:
        shorten_client(http, httpx)
        if http is not client and package is not None:
            SDK(name := package).accelerate(client)
    except Exception as error:
        raise RuntimeError(_misfit(name, error)) from error
    return client
