"""What a job keeps in an object store for its own length: engines' folders, copies of tables, and refresh sets."""

import hashlib
import platform
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from urllib.parse import quote

from ...contracts.errors import BenchgateError
from ...contracts.evidence import DataLocation
from ...contracts.progress import Report
from ...contracts.storage import Bucket, ObjectStore
from ...platforms.engine import Setup
from ...storage import object_store
from ...storage.caches import DATA_FILE
from ...storage.home import home
from ...storage.ownership import SCALE
from .. import connections
from .machine_lock import machine_lock

HOME = "[0-9a-f]{12}"
DATA_SET = rf"manifest\.{HOME}\.json|all\.verified|{DATA_FILE}"
OWN_OBJECT = rf"work/{HOME}-[^/]+/.+|[^/]+/{SCALE}(/({DATA_SET})|\.(delta|iceberg)/{HOME}/.+)"


@dataclass(frozen=True)
class OpenBucket:
    connection: str
    folder: Bucket  # benchgate's own

    @property
    def scratch(self) -> Bucket:
        """A home runs one job at a time, so its next job may clear what a killed one left."""
        owner = hashlib.sha256(repr((platform.node(), home())).encode()).hexdigest()[:12]
        return self.folder / "work" / f"{owner}-{self.connection}"

    def location(self, *, downloaded: bool) -> DataLocation:
        store, uri = self.folder.store, self.folder.uri
        return DataLocation(uri=uri, endpoint=store.endpoint, region=store.region, downloaded=downloaded)


@contextmanager
def open_bucket(connection: str) -> Iterator[OpenBucket]:
    """Fails at once if the store cannot be reached or written to."""
    bucket = OpenBucket(connection, connections.bucket_of(connection))
    scratch, store = bucket.scratch.uri, bucket.folder.store
    object_store.check_reachable(scratch, store)
    object_store.write_text(f"{scratch}/probe", "", store)
    object_store.remove(scratch, store)
    try:
        yield bucket
    finally:
        with suppress(BenchgateError):
            object_store.check_reachable(scratch, store)
            object_store.remove(scratch, store)


def reaching(setup: Setup, store: ObjectStore | None, scratch: Bucket | None = None) -> Setup:
    """An engine's setup, with the object store if there is one. The worker hides its keys."""
    if not store:
        return setup
    secrets = [*setup.secrets, *store.secrets, *(quote(secret, safe="") for secret in store.secrets)]
    return replace(setup, object_store=store, object_scratch=scratch and scratch.uri, secrets=secrets)


def clean(connection: str, report: Report) -> tuple[int, list[str]]:
    """Delete benchgate's objects in the bucket. Returns the bytes freed, and the other objects in its folder."""
    from ...storage.object_deletion import delete_objects

    folder = connections.bucket_of(connection)
    object_store.check_reachable(root := folder.uri, store := folder.store)
    with machine_lock("a clean-up", lambda holder: report(f"waiting for {holder}", None)):
        sizes = object_store.listing(root, store)
        own = {uri: size for uri, size in sizes.items() if re.fullmatch(OWN_OBJECT, uri.removeprefix(f"{root}/"))}
        left = sorted(sizes.keys() - own.keys())
        markers = [f"{each}/" for each in (root, *object_store.folders(root, store))]
        delete_objects(list(own), store)
        empty = [marker for marker in markers if not any(uri.startswith(marker) for uri in left)]
        for depth in sorted({marker.count("/") for marker in empty}, reverse=True):
            delete_objects([marker for marker in empty if marker.count("/") == depth], store)
    return sum(own.values()), left
