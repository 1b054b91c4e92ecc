"""Read the URL of a connection to S3 or its like. No message repeats any of it, since it holds a secret."""

import re
from contextlib import suppress
from urllib.parse import parse_qsl, unquote, urlsplit

from ..contracts.errors import ClientError, invalid
from ..contracts.storage import Bucket, ObjectStore

FORM = "s3://KEY:SECRET@BUCKET/PREFIX?region=REGION&endpoint=URL"
OWN_FOLDER = "benchgate"  # under the user's prefix. Nothing outside it is written or deleted
BUCKET = r"[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]"
FOLDER = r"[A-Za-z0-9_-][A-Za-z0-9_.-]*"  # engines read other characters as wildcards, escapes or partitions


def parse_bucket(url: str) -> Bucket:
    # AWS's secret keys often hold a slash, which urlsplit would take for the end of the host.
    credentials, _, place = url.partition("://")[2].rpartition("@")
    access_key, _, secret_key = map(unquote, credentials.partition(":"))
    if not (access_key and secret_key):
        raise _refused("has no access key and secret key; benchgate looks for them nowhere else")
    if not re.fullmatch(r"[!-~]+", access_key + secret_key):
        raise _refused("has a key with a blank, or a character that is not ASCII")
    path, _, query = place.partition("?")
    bucket, *folders = path.rstrip("/").split("/")
    if not re.fullmatch(BUCKET, bucket):
        raise _refused("has no bucket's name after the @; a server's address goes in endpoint")
    if not all(re.fullmatch(FOLDER, folder) for folder in folders):
        raise _refused("has a prefix with more than letters, digits, _ . - and single slashes")
    options = dict(parse_qsl(query, keep_blank_values=True))
    if options.keys() - {"region", "endpoint"}:
        raise _refused("has an option other than region and endpoint")
    region = options.get("region", "us-east-1" if "endpoint" in options else "")
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,40}", region):
        raise _refused("names no region, such as eu-west-1")
    endpoint = _endpoint(options.get("endpoint", f"https://s3.{region}.amazonaws.com"))
    return Bucket(
        ObjectStore(endpoint, region, access_key, secret_key), "/".join(["s3:/", bucket, *folders, OWN_FOLDER])
    )


def _endpoint(given: str) -> str:
    endpoint = given.rstrip("/").lower()
    with suppress(ValueError):
        if re.fullmatch(r"https?://([a-z0-9_.-]+|\[[0-9a-f:]+\])(:\d+)?", endpoint) and urlsplit(endpoint).port != 0:
            return endpoint
    raise _refused("has an endpoint that is not https://HOST[:PORT] or http://HOST[:PORT]")


def _refused(problem: str) -> ClientError:
    return invalid("connection", f"The S3 URL {problem}.", f"Give {FORM}. For AWS, leave the endpoint out.")
