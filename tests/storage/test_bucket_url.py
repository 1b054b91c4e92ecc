"""Connections that are not a platform's: S3 and Dask."""

import pytest

from benchgate.contracts.errors import ClientError
from benchgate.contracts.request import RunRequest
from benchgate.contracts.storage import ObjectStore
from benchgate.runtime.connections import platform_of
from benchgate.runtime.plans.benchmark import make_plan
from benchgate.runtime.request_parsing import parse
from benchgate.storage.bucket_url import parse_bucket


@pytest.mark.parametrize("secret", ["hush/hush+1", "hush%2Fhush%2B1"])
def test_a_secret_key_may_be_pasted_as_it_is_or_encoded(secret):
    bucket = parse_bucket(f"s3://KEY:{secret}@lake/team/a/?region=eu-west-1")
    assert bucket.uri == "s3://lake/team/a/benchgate"
    assert bucket.store == ObjectStore("https://s3.eu-west-1.amazonaws.com", "eu-west-1", "KEY", "hush/hush+1")
    assert "hush" not in repr(bucket)


@pytest.mark.parametrize(
    ("url", "complaint"),
    [
        ("s3://lake/hush?region=x", "no access key"),
        ("s3://KEY:hush@lake", "no region"),
        ("s3://KEY:hush@127.0.0.1:8333/lake?region=x", "goes in endpoint"),
        ("s3://KEY:hush@lake/../other?region=x", "prefix"),
        ("s3://KEY:hush@lake/a*?region=x", "prefix"),
        ("s3://KEY:hush@lake?endpoint=127.0.0.1:8333", "endpoint that is not"),
        ("s3://KEY:hush@lake?endpoint=http://127.0.0.1:99999", "endpoint that is not"),
        ("s3://KEY:hush@lake?region=x&token=hush", "option other than"),
    ],
)
def test_a_bad_url_is_refused_and_not_repeated(url, complaint):
    with pytest.raises(ClientError, match=complaint) as caught:
        platform_of(url)
    assert "hush" not in str(caught.value.as_dict())


def test_each_url_is_for_its_own_option():
    urls = ["S3://K:S@lake?endpoint=http://127.0.0.1:1", "tcp://127.0.0.1:8786", "tls://127.0.0.1:8786"]
    assert list(map(platform_of, urls)) == ["--data", "--dask", "--dask"]


def test_a_request_names_the_connection_and_never_holds_its_url():
    assert parse(RunRequest, {"platform": "polars:data=Lake"}).data == "lake"
    with pytest.raises(ClientError, match="connection add") as caught:
        parse(RunRequest, {"data": "s3://KEY:hush@lake"})
    assert "hush" not in str(caught.value.as_dict())


def test_an_engine_with_no_s3_client_is_refused_in_place_and_those_that_have_one_are_named():
    with pytest.raises(ClientError, match=r"These platforms can: .*polars.*trino"):
        make_plan({"platform": "duckdb", "storage": "parquet", "data": "lake"})
