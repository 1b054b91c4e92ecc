"""The signed record of a data set. It grows as parts are finished, so a run that dies loses only those under way.

It says which files each part wrote, with their digests; what was found when a file with that digest was read; and at
last that those very bytes passed verification, so that a later run need only hash them again.
"""

import threading
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...contracts.storage import Bucket, Snapshot
from ...storage import object_store
from ...storage.caches import DATA
from ...storage.signed_cache import Entry
from ...storage.signed_json import signer_name
from .objects import snapshot
from .parts import PartFile
from .pinned_files import Inspection
from .places import key_of


@dataclass(frozen=True)
class BucketManifest:
    """Each home keeps a copy of its manifest in the bucket, so that it can use the data again with no local record.

    An empty object, the seal, says that all parts have passed verification. It needs no signature: it only decides
    whether a run begins by verifying or by mending.
    """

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


class Manifest:
    """One that was edited, or that is of other data, reads as empty."""

    def __init__(
        self, folder: Path, identity: Mapping[str, object], schema: str, in_bucket: BucketManifest | None = None
    ) -> None:
        """`schema` is a digest of the tables' definitions. What was found under another must be found again."""
        self.in_bucket, self.schema = in_bucket, schema
        self.entry, self._lock = Entry(folder / DATA.note, identity), threading.Lock()
        stored = self.entry.read() or {}
        if stored.get("schema", schema) != schema:
            stored |= {"tables": None, "inspections": {}}
        files = stored.get("files", {})
        self.digests = {f"{table}/{file}": digest for table, own in files.items() for file, digest in own.items()}
        self.parts: dict[str, list[str]] = stored.get("parts", {})
        self.tables: dict[str, Any] | None = stored.get("tables")
        self._inspections: dict[str, tuple[str, Inspection]] = stored.get("inspections", {})

    def inspection(self, name: str, digest: str | None) -> Inspection | None:
        inspected, found = self._inspections.get(name, (None, None))
        return found if inspected == digest else None

    def keep_intact_parts(self, found: Mapping[str, str], count: int) -> None:
        """Forget the parts of which a file is missing or changed, and those of a split into another number."""
        self.parts = {
            part: names
            for part, names in self.parts.items()
            if part.endswith(f"/{count}") and all(found.get(name) == self.digests.get(name, "") for name in names)
        }
        self.digests = {name: self.digests[name] for names in self.parts.values() for name in names}
        self.tables = None

    def add_part(self, part: str, files: Iterable[PartFile]) -> None:
        with self._lock:
            self.parts[part] = []
            for file in files:
                self.parts[part].append(file.name)
                self.digests[file.name] = file.sha256
                if file.inspection:
                    self._inspections[file.name] = (file.sha256, file.inspection)
            self._save()

    def add_inspection(self, name: str, digest: str, found: Inspection) -> None:
        with self._lock:
            self._inspections[name] = (digest, found)
            self._save()

    def pass_verification(self, digests: Mapping[str, str], tables: dict[str, Any]) -> None:
        self.digests, self.tables = dict(digests), tables
        self._save()

    def _save(self) -> None:
        files: dict[str, dict[str, str]] = {}
        for name, digest in self.digests.items():
            table, _, file = name.rpartition("/")
            files.setdefault(table, {})[file] = digest
        progress = {"parts": self.parts, "inspections": self._inspections, "tables": self.tables}
        self.entry.write({"schema": self.schema, "files": files, **progress})
        if self.in_bucket:
            self.in_bucket.send(self.entry.file)
