"""What a bucket says about a data set in it, so that a home with no local record can use the data again.

Each home keeps a copy of its signed manifest there. An empty object, the seal, says that all parts have passed
verification. It needs no signature: it only decides whether a run begins by verifying or by mending.
"""

from dataclasses import dataclass
from pathlib import Path

from ...contracts.storage import Bucket, Snapshot
from ...storage import object_store
from ...storage.signed_json import signer_name
from .objects import snapshot
from .places import key_of


@dataclass(frozen=True)
class BucketManifest:
    folder: Bucket

    @property
    def _uri(self) -> str:
        return f"{self.folder.uri}/manifest.{signer_name()}.json"

    @property
    def _seal(self) -> str:
        return f"{self.folder.uri}/all.verified"

    def fetch(self, file: Path) -> None:
        """Its signature is checked when it is read from the file."""
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(object_store.read_text(self._uri, self.folder.store) or "")

    def send(self, file: Path) -> None:
        object_store.write_text(self._uri, file.read_text(), self.folder.store)

    def is_sealed(self) -> bool:
        return object_store.read_text(self._seal, self.folder.store) is not None

    def seal(self) -> None:
        object_store.write_text(self._seal, "", self.folder.store)

    def unseal(self, *, keep_parts: bool) -> None:
        for uri in (self._seal,) if keep_parts else (self._seal, self._uri):
            object_store.remove_object(uri, self.folder.store)

    def snapshot(self, table: str) -> Snapshot:
        return snapshot(self.folder / key_of(table), self._seal)
