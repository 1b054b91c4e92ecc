"""Delete objects and write none. After each deletion pyarrow writes an empty object that marks the parent folder."""

import hashlib
import hmac
import ssl
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import reduce
from urllib.parse import quote

import httpx

from ..contracts.storage import ObjectStore
from .object_store import REQUESTS_AT_ONCE, STALL_SECONDS, key, reaching

NO_BODY = hashlib.sha256().hexdigest()


def delete_objects(uris: Sequence[str], store: ObjectStore) -> None:
    """A URI that ends in a slash is a folder's marker."""

    def delete(uri: str) -> None:
        with reaching(store, f"delete {uri}"):
            url = httpx.URL(f"{store.endpoint}/{quote(key(uri))}")
            try:
                status = client.delete(url, headers=_signed_headers(url, store)).status_code
            except httpx.HTTPError as error:
                raise OSError(str(error)) from None
            if status not in (200, 204, 404):
                raise OSError(f"HTTP status {status}")

    transport = httpx.HTTPTransport(verify=ssl.create_default_context(), retries=3)
    client = httpx.Client(transport=transport, timeout=STALL_SECONDS, trust_env=False)
    with client, ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        list(pool.map(delete, uris))


def _signed_headers(url: httpx.URL, store: ObjectStore) -> dict[str, str]:
    """AWS Signature Version 4, for a DELETE."""
    now = f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
    headers = {"host": url.netloc.decode(), "x-amz-content-sha256": NO_BODY, "x-amz-date": now}
    names, scope = ";".join(headers), f"{now[:8]}/{store.region}/s3/aws4_request"
    request = "\n".join(["DELETE", url.raw_path.decode(), "", *map(":".join, headers.items()), "", names, NO_BODY])
    text = "\n".join(["AWS4-HMAC-SHA256", now, scope, hashlib.sha256(request.encode()).hexdigest()])
    secret = f"AWS4{store.secret_key}".encode()
    signature = reduce(lambda key, part: hmac.digest(key, part.encode(), "sha256"), [*scope.split("/"), text], secret)
    fields = f"Credential={store.access_key}/{scope}, SignedHeaders={names}, Signature={signature.hex()}"
    return headers | {"authorization": f"AWS4-HMAC-SHA256 {fields}"}
