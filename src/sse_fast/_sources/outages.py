"""Tells a failure that may pass from one that will not, for every client and without importing any."""

from __future__ import annotations

import errno

from sse_fast._errors import ProviderError, TransportError, add_headers, provider_error
from sse_fast._sources.http import status_of

# Classes, and bases of classes, that Python and the clients raise for a network or a server that is down.
_OUTAGES = {
    *("ConnectionError", "TimeoutError", "gaierror", "SSLEOFError"),
    *("NetworkError", "TimeoutException", "RemoteProtocolError"),  # httpx
    "ClientConnectionError",  # aiohttp
    "MaxRetryError",  # urllib3
}
_NO_ROUTE = (errno.ENETDOWN, errno.ENETUNREACH, errno.EHOSTUNREACH)
_UNTRUSTED = {"SSLCertVerificationError", "ServerFingerprintMismatch"}


def least_wait(error: BaseException) -> float | None:
    """The seconds that must pass before another attempt, or None where another is of no use."""
    if isinstance(error, TransportError):
        return 0
    answer = error if getattr(error, "response", None) is None else error.response  # type: ignore[attr-defined]
    if not isinstance(error, ProviderError) and isinstance(status := status_of(answer), int):  # `raise_for_status`
        error = provider_error(None, status)
        add_headers(error, getattr(answer, "headers", None) or {})
    if isinstance(error, ProviderError):
        return (error.retry_after or 0) if error.retryable else None
    causes = _with_causes(error)
    names = {base.__name__ for cause in causes for base in type(cause).__mro__}
    down = names & _OUTAGES or any(getattr(cause, "errno", None) in _NO_ROUTE for cause in causes)
    return 0 if down and not names & _UNTRUSTED else None


def _with_causes(error: BaseException) -> list[BaseException]:
    """`error` and those that it wraps. Not its context, which may be any error that the caller was handling."""
    causes = [error]
    for cause in causes:
        inner = (cause.__cause__, *cause.args)
        causes += [other for other in inner if isinstance(other, BaseException) and other not in causes]
    return causes
