"""Where data files are kept: in a folder, or in a bucket. A file's name is TABLE/FILE.parquet in both."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol
from urllib.parse import unquote

from ...contracts.storage import Bucket
from ...storage import object_store
from ...storage.digests import sha256_once
from ...storage.ownership import MARKER


class Destination(Protocol):
    def put(self, file: Path, name: str) -> None:
        """Keep a finished file, which is about to be deleted."""


@dataclass(frozen=True)
class FolderPlace:
    folder: Path

    def address(self, name: str) -> Path:
        return self.folder / name

    def put(self, file: Path, name: str) -> None:
        with file.open("rb") as written:
            os.fsync(written.fileno())  # so that it outlasts a power cut, as the manifest that lists it does
        self.address(name).parent.mkdir(exist_ok=True)
        self.address(name).unlink(missing_ok=True)
        self.address(name).hardlink_to(file)

    def fetch(self, name: str, scratch: Path) -> Path:
        return self.address(name)

    def sha256(self, name: str) -> str:
        return sha256_once(self.address(name))

    def sizes(self) -> dict[str, int]:
        return {f"{file.parent.name}/{file.name}": file.stat().st_size for file in self.folder.glob("*/*.parquet")}

    def keep_copy(self, name: str, outside_tables: str) -> None:
        os.link(self.address(name), self.folder / outside_tables, follow_symlinks=False)

    def remove(self, name: str) -> None:
        self.address(name).unlink()


@dataclass(frozen=True)
class BucketPlace:
    bucket: Bucket

    def address(self, name: str) -> str:
        table, slash, file = name.partition("/")
        return f"{self.bucket.uri}/{key_of(table)}{slash}{_with_start(file, table, key_of(table))}"

    def put(self, file: Path, name: str) -> None:
        object_store.upload(file, self.address(name), self.bucket.store)

    def fetch(self, name: str, scratch: Path) -> Path:
        object_store.download(self.address(name), scratch / name, self.bucket.store)
        return scratch / name

    def sha256(self, name: str) -> str:
        return object_store.digest(self.address(name), self.bucket.store).sha256

    def sizes(self) -> dict[str, int]:
        sizes = {}
        for uri, size in object_store.listing(self.bucket.uri, self.bucket.store).items():
            folder, slash, file = uri.removeprefix(f"{self.bucket.uri}/").partition("/")
            table = unquote(folder.replace("!", "%"))
            if slash and key_of(table) == folder:
                sizes[f"{table}/{_with_start(file, folder, table)}"] = size
        return sizes

    def keep_copy(self, name: str, outside_tables: str) -> None:
        object_store.copy(self.address(name), (self.bucket / outside_tables).uri, self.bucket.store)

    def remove(self, name: str) -> None:
        object_store.remove_object(self.address(name), self.bucket.store)


Place = FolderPlace | BucketPlace


def table_of(name: str) -> str:
    return name.partition("/")[0]


def bucket_folder(bucket: Bucket, cache_folder: Path) -> Bucket:
    """Named like the folder that would hold the data on this machine, such as tpch/sf1."""
    return bucket / cache_folder.parent.name / cache_folder.name.replace(MARKER, "")


def key_of(table: str) -> str:
    """Engines take some characters in a key for wildcards or escapes, and skip a name that starts with _."""
    return re.sub(r"^_|[^A-Za-z0-9_-]", lambda odd: "".join(f"!{byte:02X}" for byte in odd[0].encode()), table)


def _with_start(file: str, old: str, new: str) -> str:
    return new + file.removeprefix(old) if file.startswith(f"{old}.") else file
