"""What is read from a provider's report of a failure."""

import gzip
import pickle
import time
from email.utils import formatdate

import pytest

from sse_fast import ProviderError, ServerSentEvent, StreamTimeoutError, TransportError, TruncatedStreamError
from sse_fast._errors import add_headers, foreign_content, provider_error
from sse_fast.runnable import from_sse, to_sse

SPEND_LIMIT = {
    "type": "error",
    "error": {"type": "rate_limit_error", "message": "m", "details": {"error_code": "enforced_spend_limit_reached"}},
    "request_id": "req_1",
}


@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        ({"choices": None, "base_resp": {"status_code": 1002, "status_msg": "m"}}, 1002, None),
        ({"error_type": "bad_request", "error_message": "m"}, None, "bad_request"),
        ({"errorCode": "Busy", "errorMessage": "m", "httpStatus": 503}, 503, "Busy"),
        ({"Code": 20015, "Msg": "m", "statusCode": 400}, 400, "20015"),
        ({"header": {"code": 10013, "message": "m"}}, 10013, None),
        ({"errors": [{"code": "gone", "message": "m"}], "status_code": 404}, 404, "gone"),
        ({"errors": ["m"]}, None, None),
        ({"detail": [{"msg": "m", "type": "missing"}]}, None, "missing"),
        ({"error": "m", "error_description": "longer"}, None, None),
        ({"type": "response.failed", "response": {"error": {"code": "c", "message": "m"}}}, None, "c"),
        ({"error": {"message": "m"}, "message": "outer", "status": 502}, 502, None),
        ({"type": "throttlingException", "message": "m"}, None, "throttlingException"),
        (SPEND_LIMIT, None, "rate_limit_error"),
        ("m", None, None),
    ],
)
def test_members_are_found_whatever_they_are_called(body, status, code):
    error = provider_error(body)
    assert (error.message, error.status, error.code, error.body) == ("m", status, code, body)


def test_a_bare_code():
    error = provider_error({"code": 429})
    assert (error.message, error.status, error.retryable) == (
        "the provider reported an error: {'code': 429}",
        429,
        True,
    )


def test_a_huge_or_deep_report_is_read_only_in_part():
    deep = {"code": 500}
    for _ in range(100_000):
        deep = {"cause": deep}
    error = provider_error({"message": "m", "wide": [{"n": n} for n in range(100_000)], "cause": deep})
    assert (error.message, error.status) == ("m", None)


@pytest.mark.parametrize(
    ("report", "retryable"),
    [
        ({"status": 429, "type": "insufficient_quota", "code": "credit_balance_exhausted"}, False),
        ({"status": 429, "type": "insufficient_quota", "code": "other"}, False),
        ({"status": 429, "type": "exceeded_current_quota_error"}, False),
        ({"status": 429, "code": "billing_hard_limit_reached"}, False),
        (SPEND_LIMIT["error"], False),
        ({"type": "rate_limit_error", "details": {"error_code": "ramp_limit_exceeded"}}, True),
        ({"type": "rate_limit_error", "code": "other"}, True),
        ({"type": "server_error", "code": "other"}, True),
        ({"status": 429, "code": "token_quota_exceeded"}, True),
        ({"status": 498, "code": "capacity_exceeded"}, True),
        ({"status": 502, "code": "load_balancer_error"}, True),
        ({"status": 404, "code": "model_unavailable"}, False),
        ({"type": "invalid_request_error"}, False),
        *[({"type": f"{name}Exception"}, True) for name in ("throttling", "internalServer", "serviceUnavailable")],
        *[({"type": f"{name}Exception"}, True) for name in ("modelTimeout", "modelStreamError", "ModelNotReady")],
        *[({"type": f"{name}Exception"}, False) for name in ("validation", "accessDenied", "serviceQuotaExceeded")],
        *[({"status": name}, True) for name in ("UNAVAILABLE", "RESOURCE_EXHAUSTED", "INTERNAL", "DEADLINE_EXCEEDED")],
        *[({"status": name}, False) for name in ("INVALID_ARGUMENT", "FAILED_PRECONDITION", "PERMISSION_DENIED")],
        *[({"code": name}, True) for name in ("network_error", "insufficient_system_resource")],
    ],
    ids=str,
)
def test_retryable(report, retryable):
    assert provider_error({"error": report}).retryable is provider_error(report).retryable is retryable


def with_headers(headers, body="m", status=429):
    error = provider_error(body, status)
    add_headers(error, headers)
    return error


def test_the_servers_verdict_wins():
    assert with_headers({"X-Should-Retry": "false"}).retryable is False
    assert with_headers({"x-should-retry": "true"}, status=400).retryable is True
    assert with_headers({"x-should-retry": "perhaps"}).retryable is True


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "7"}, 7),
        ({"retry-after": "0"}, 0),
        ({"retry-after": "7", "retry-after-ms": "1500"}, 1.5),
        ({"retry-after": "7", "retry-after-ms": "soon"}, 7),
        ({"retry-after": "Wed, 21 Oct 2015 07:28:00 GMT"}, 0),
        *[({"retry-after": odd}, None) for odd in ("", "soon", "-1", "nan", "inf", "1 Jan 99999999999 00:00:00 GMT")],
    ],
    ids=str,
)
def test_retry_after(headers, seconds):
    assert with_headers(headers).retry_after == seconds


def test_retry_after_as_a_date_and_in_the_body():
    assert 500 < with_headers({"retry-after": formatdate(time.time() + 600, usegmt=True)}).retry_after <= 600
    gemini = {"error": {"code": 429, "details": [{"@type": "type.googleapis.com/RetryInfo", "retryDelay": "34s"}]}}
    assert (with_headers({}, gemini).retry_after, provider_error(gemini).code) == (34, None)
    assert with_headers({"retry-after": "2"}, gemini).retry_after == 2


def test_request_ids():
    assert with_headers({}, SPEND_LIMIT).request_id == "req_1"
    assert with_headers({"apim-request-id": "proxy", "X-Request-Id": "own"}, SPEND_LIMIT).request_id == "own"
    assert with_headers({"x-amzn-RequestId": "aws"}).request_id == "aws"
    assert with_headers({}).request_id is None


def test_errors_are_pickled_whole():
    pending = ServerSentEvent(data="p")
    told = with_headers({"x-should-retry": "false", "retry-after": "3"}, {"message": "m", "request_id": "r"})
    for error in (told, TruncatedStreamError("m", pending), StreamTimeoutError("m")):
        again = pickle.loads(pickle.dumps(error))
        assert (type(again), str(again), vars(again)) == (type(error), str(error), vars(error))
    assert isinstance(again, TransportError) and isinstance(again, TimeoutError)


def test_an_error_that_the_first_release_pickled():
    error = pickle.loads(
        b"csse_fast._errors\nProviderError\n(Vm\ntR(dVmessage\nVm\nsVstatus\nI503\nsVcode\nNsVbody\nNsb."
    )
    assert (str(error), error.retryable, error.retry_after, error.request_id) == ("m (503)", True, None, None)


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (provider_error(SPEND_LIMIT, 429), (False, None)),
        (with_headers({"x-should-retry": "true", "retry-after": "3"}, status=400), (True, 3)),
        (TimeoutError(), (False, None)),
    ],
)
async def test_whether_to_retry_survives_the_wire(error, expected):
    async def failing():
        raise error
        yield

    with pytest.raises(ProviderError) as caught:
        await anext(from_sse(to_sse(failing())))
    assert (caught.value.retryable, caught.value.retry_after) == expected


def test_foreign_content_is_named():
    stream = "data: p\n\n"
    assert "gzip" in foreign_content(gzip.compress(stream.encode()))
    assert all("UTF-16" in foreign_content(stream.encode(name)) for name in ("utf-16", "utf-16-le", "utf-16-be"))
    assert "HTTP error" in foreign_content(b"HTTP/1.1 100 Continue\r\n\r\nHTTP/2 429 \r\n")
    for healthy in (b"", stream.encode(), b"HTTP/1.1 200 OK\r\n", b"data: HTTP/1.1 500\n", b"\0\0\0\x95\0\0\0R"):
        assert foreign_content(healthy) is None
