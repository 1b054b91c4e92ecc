"""Files in S3 or its like, through pyarrow. A failure is raised as an error that holds no secret."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..contracts.errors import PlatformError
from ..contracts.redaction import redacted
from ..contracts.storage import Address, DataFile, ObjectStore

if TYPE_CHECKING:
    import pyarrow.dataset as ds
    from pyarrow.fs import FileInfo

NO_METADATA_SERVICE = {"AWS_EC2_METADATA_DISABLED": "true"}
BLOCK_BYTES = 16 * 2**20
REQUESTS_AT_ONCE = 8
STALL_SECONDS, PROBE_SECONDS = 120, 10
REPLACE = "benchgate connection add NAME --replace"
CAUSES = {
    "NO_SUCH_BUCKET": ("The bucket does not exist, and benchgate creates none.", f"Create it, or run: {REPLACE}"),
    "ACCESS_DENIED|ACCESS_KEY|SIGNATURE|HTTP status 40[13]": (
        "The access key or the secret key is wrong, or may not list, read, write and delete under this prefix.",
        f"Grant those rights, or store other keys: {REPLACE}",
    ),
    "Redirect|AuthorizationHeaderMalformed|HTTP status 301": (
        "The bucket is in another region.",
        f"Store its region: {REPLACE}",
    ),
    "": (
        "The server is down or is not S3, the endpoint is wrong, or the network broke during a transfer.",
        "Check the server and the connection's endpoint, then run again.",
    ),
}


@cache
def filesystem(store: ObjectStore, timeout: int = STALL_SECONDS, attempts: int = 4) -> Any:
    """A pyarrow file system, whose paths are `key(uri)`."""
    os.environ.update(NO_METADATA_SERVICE)  # the AWS library asks it for defaults, even when it is given everything
    from pyarrow import fs

    scheme, _, host = store.endpoint.partition("://")
    return fs.S3FileSystem(  # pyright: ignore[reportPrivateImportUsage]
        access_key=store.access_key,
        secret_key=store.secret_key,
        region=store.region,
        scheme=scheme,
        endpoint_override=host,
        connect_timeout=PROBE_SECONDS,
        request_timeout=timeout,
        retry_strategy=fs.AwsStandardS3RetryStrategy(max_attempts=attempts),  # pyright: ignore[reportPrivateImportUsage]
        background_writes=False,  # or a slow network would keep a whole file in memory
    )


def key(uri: Address) -> str:
    return str(uri).removeprefix("s3://")


def is_remote(address: Address) -> bool:
    return str(address).startswith("s3://")


def as_uri(address: Address) -> str:
    return str(address) if is_remote(address) else Path(address).as_uri()


def storage_options(store: ObjectStore) -> dict[str, str]:
    """For clients built on Rust's object_store, such as Polars and deltalake."""
    return {
        "aws_access_key_id": store.access_key,
        "aws_secret_access_key": store.secret_key,
        "aws_region": store.region,
        "aws_endpoint_url": store.endpoint,
        "aws_allow_http": str(store.endpoint.startswith("http:")).lower(),
    }


def iceberg_properties(store: ObjectStore) -> dict[str, str]:
    os.environ.update(NO_METADATA_SERVICE)
    return {
        "py-io-impl": "pyiceberg.io.pyarrow.PyArrowFileIO",
        "s3.access-key-id": store.access_key,
        "s3.secret-access-key": store.secret_key,
        "s3.region": store.region,
        "s3.endpoint": store.endpoint,
    }


def without_aws_settings(environment: Mapping[str, str]) -> dict[str, str]:
    """For a process whose S3 clients would add a session token, a profile or an endpoint to what they are given."""
    kept = {name: value for name, value in environment.items() if not name.startswith("AWS_")}
    return kept | NO_METADATA_SERVICE | {"AWS_CONFIG_FILE": os.devnull, "AWS_SHARED_CREDENTIALS_FILE": os.devnull}


@contextmanager
def aws_settings_hidden() -> Iterator[None]:
    """For deltalake in this process. It also copies the keys that it is given into the environment."""
    before = dict(os.environ)

    def become(environment: Mapping[str, str]) -> None:
        for name in {*os.environ, "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"}:
            if name.startswith("AWS_"):
                os.environ.pop(name, None)
                os.unsetenv(name)
        os.environ.update({name: value for name, value in environment.items() if name.startswith("AWS_")})

    become(without_aws_settings(before))
    try:
        yield
    finally:
        become(before | NO_METADATA_SERVICE)


def opened(file: Address, store: ObjectStore | None) -> Any:
    """For reading, whether it is local or an object."""
    import pyarrow as pa

    return filesystem(store).open_input_file(key(file)) if store and is_remote(file) else pa.OSFile(str(file))


def arrow_dataset(files: Sequence[Address], store: ObjectStore | None) -> "ds.Dataset":
    """Of Parquet files, which are all local or all objects."""
    import pyarrow as pa
    import pyarrow.dataset as ds
    from pyarrow.fs import LocalFileSystem

    system, paths = filesystem(store) if store and is_remote(files[0]) else None, list(map(key, files))
    found = ds.dataset(paths[0], format="parquet", filesystem=system).schema
    plain = {pa.string_view(): pa.string()}  # pyarrow cannot filter views of text
    schema = pa.schema(field.with_type(plain.get(field.type, field.type)) for field in found)
    return ds.FileSystemDataset.from_paths(paths, schema, ds.ParquetFileFormat(), system or LocalFileSystem())


@contextmanager
def reaching(store: ObjectStore, what: str) -> Iterator[None]:
    """Errors of the local disk have a number, and pass unchanged."""
    try:
        yield
    except OSError as error:
        if error.errno and not isinstance(error, FileNotFoundError):
            raise
        said = redacted(" ".join(str(error).split()), None, store.secrets)
        said = said.partition("AWS Error ")[2] or said
        cause, action = next(advice for signs, advice in CAUSES.items() if re.search(signs, said))
        message = f"Cannot {what} at {store.endpoint}: {said[:300].rstrip('.')}."
        raise PlatformError("OBJECT_STORE_FAILED", message, cause, action) from None


def check_reachable(folder: str, store: ObjectStore) -> None:
    from pyarrow.fs import FileSelector

    with reaching(store, f"list {folder}"), suppress(FileNotFoundError):  # which an empty folder raises
        filesystem(store, PROBE_SECONDS, 1).get_file_info(FileSelector(key(folder)))


def upload(path: Path, uri: str, store: ObjectStore) -> DataFile:
    """The digest is the local file's. An upload that fails may leave a part of it, so compare before use."""
    hashed = hashlib.sha256()
    with reaching(store, f"write {uri}"), path.open("rb") as file:
        with filesystem(store).open_output_stream(key(uri), compression=None) as stream:
            while block := file.read(BLOCK_BYTES):
                hashed.update(block)
                stream.write(block)
        return DataFile(uri, file.tell(), hashed.hexdigest())


def download(uri: str, path: Path, store: ObjectStore) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.writelines(_blocks(uri, store))


def digest(uri: str, store: ObjectStore) -> DataFile:
    hashed, size = hashlib.sha256(), 0
    for block in _blocks(uri, store):
        hashed.update(block)
        size += len(block)
    return DataFile(uri, size, hashed.hexdigest())


def _blocks(uri: str, store: ObjectStore) -> Iterator[bytes]:
    with reaching(store, f"read {uri}"), filesystem(store).open_input_file(key(uri)) as stream:
        while block := stream.read(BLOCK_BYTES):
            yield block


def read_text(uri: str, store: ObjectStore) -> str | None:
    """None if there is no such object."""
    with reaching(store, f"read {uri}"), suppress(FileNotFoundError):
        return filesystem(store).open_input_file(key(uri)).read(4 * BLOCK_BYTES).decode(errors="replace")


def write_text(uri: str, text: str, store: ObjectStore) -> None:
    with reaching(store, f"write {uri}"), filesystem(store).open_output_stream(key(uri), compression=None) as stream:
        stream.write(text.encode())


def listing(folder: str, store: ObjectStore) -> dict[str, int]:
    """The size of every object under a folder, by its URI."""
    return {f"s3://{info.path}": info.size for info in _files(folder, store)}


def versions(folder: str, store: ObjectStore) -> dict[str, str]:
    """For every object under a folder, a text that changes whenever it is written: its size, time and ETag."""

    def version(info: "FileInfo") -> str:
        with suppress(FileNotFoundError), filesystem(store).open_input_file(info.path) as stream:
            return f"{info.size} {info.mtime_ns} {stream.metadata().get('ETag', b'').decode()}"
        return "deleted"

    files = _files(folder, store)
    with reaching(store, f"check {folder}"), ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
        return dict(zip((f"s3://{info.path}" for info in files), pool.map(version, files), strict=True))


def folders(folder: str, store: ObjectStore) -> list[str]:
    """The URI of every folder under one, whether or not an empty object marks it."""
    return [f"s3://{info.path}" for info in _entries(folder, store) if not info.is_file]


def _files(folder: str, store: ObjectStore) -> "list[FileInfo]":
    return [info for info in _entries(folder, store) if info.is_file]


def _entries(folder: str, store: ObjectStore) -> "list[FileInfo]":
    from pyarrow.fs import FileSelector

    with reaching(store, f"list {folder}"):
        return filesystem(store).get_file_info(FileSelector(key(folder), allow_not_found=True, recursive=True))


def copy(source: str, target: str, store: ObjectStore) -> None:
    """One object, within the server."""
    with reaching(store, f"copy {source}"):
        filesystem(store).copy_file(key(source), key(target))


def remove_object(uri: str, store: ObjectStore) -> None:
    with reaching(store, f"delete {uri}"), suppress(FileNotFoundError):
        filesystem(store).delete_file(key(uri))


def remove(folder: str, store: ObjectStore) -> None:
    """With all that is under it. It leaves a marker for its parent, so that must be benchgate's folder too."""
    with reaching(store, f"delete {folder}"), suppress(FileNotFoundError):
        filesystem(store).delete_dir(key(folder))
