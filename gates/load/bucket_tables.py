"""The tables that an engine reads in place in an object store: write them, keep them there, and copy them."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from ...contracts.errors import BenchgateError
from ...contracts.evidence import InPlace, TableEvidence, VerifiedData
from ...contracts.progress import Report
from ...contracts.storage import Bucket, ObjectStore, Snapshot, StoredTable, TableFormat
from ...contracts.tables import Table
from ...reference.benchmark import DataSource
from ...storage import object_store
from ...storage.caches import ready_work_folder
from ...storage.signed_json import signer_name
from ..data.objects import snapshot
from ..data.places import bucket_folder, key_of
from .in_place import bad_table, check_rows, difference_of, layout, table_entry
from .table_formats import new_iceberg_table, rows_of


def tables_in_bucket(
    source: DataSource, data: VerifiedData, format: TableFormat, bucket: Bucket, report: Report
) -> VerifiedData:
    """As Parquet they are the verified objects. Each home writes its own Delta and Iceberg tables, and signs them."""
    tables, snapshots, parquet = {}, list(data.snapshots), bucket_folder(bucket, source.cache_folder(data.scale_factor))
    for done, table in enumerate(source.tables):
        report(f"{table.name} as {format}", done / len(source.tables))
        held = data.tables[table.name]
        if format == "parquet":
            stored = StoredTable(format, (parquet / key_of(table.name)).uri, tuple(map(str, held.files)))
        else:
            folder = Bucket(bucket.store, f"{parquet.uri}.{format}") / signer_name() / key_of(table.name)
            stored, found = _kept(format, table, data, folder)
            snapshots.append(found)
        tables[table.name] = stored
    storage = layout(format, tables.values(), bucket.store)
    if source.has_own_files:
        whose = {"own_files": [], "converted": dict.fromkeys(tables, "the run reads it from an object store")}
        storage = storage.model_copy(update=whose)
    in_place = InPlace(tables=tables, digests={}, storage=storage)
    return data.model_copy(update={"in_place": in_place, "snapshots": snapshots})


def copy_in_bucket(table: Table, stored: StoredTable, folder: Bucket) -> StoredTable:
    """The server copies the objects. An Iceberg log holds absolute addresses, so its copy gets a new log."""

    def copy(uri: str) -> str:
        object_store.copy(uri, target := folder.uri + uri.removeprefix(stored.location), folder.store)
        return target

    object_store.remove(folder.uri, folder.store)
    logs = object_store.listing(f"{stored.location}/_delta_log", folder.store) if stored.format == "delta" else {}
    with ThreadPoolExecutor(object_store.REQUESTS_AT_ONCE) as pool:
        files = list(pool.map(copy, [*stored.files, *logs]))[: len(stored.files)]
    metadata = None
    if stored.format == "iceberg":
        with _writing(folder):
            written = new_iceberg_table(table, folder.uri, object_store.iceberg_properties(folder.store))
            written.add_files(files)
            metadata = written.metadata_location
    return replace(stored, location=folder.uri, files=tuple(files), metadata=metadata)


def _kept(format: TableFormat, table: Table, data: VerifiedData, folder: Bucket) -> tuple[StoredTable, Snapshot]:
    """The signed manifest is written last, so a table without one is written afresh."""
    held, manifest, store = data.tables[table.name], f"{folder.uri}.json", folder.store
    entry = table_entry(format, table, data, folder.uri)
    if kept := entry.parse(object_store.read_text(manifest, store) or ""):
        found, digests = _hashed(folder, manifest)
        if difference := difference_of(digests, kept["digests"]):
            object_store.remove_object(manifest, store)
            raise bad_table(format, table, f"has changed since it was written: {difference}")
        return StoredTable(format, folder.uri, tuple(kept["files"]), kept["metadata"]), found
    object_store.remove(folder.uri, store)
    stored = _write(format, table, held, folder)
    found, digests = _hashed(folder, manifest)
    check_rows(table, format, _one_by_one(stored.files, store), held)
    kept = {"digests": digests, "files": stored.files, "metadata": stored.metadata}
    object_store.write_text(manifest, entry.text(kept), store)
    return stored, found


def _write(format: TableFormat, table: Table, held: TableEvidence, folder: Bucket) -> StoredTable:
    with _writing(folder):
        rows = rows_of(table, held.files, held.store)
        if format == "delta":
            from deltalake import DeltaTable, write_deltalake

            options = object_store.storage_options(folder.store)
            write_deltalake(folder.uri, rows, storage_options=options)
            files = DeltaTable(folder.uri, storage_options=options).file_uris()
            return StoredTable(format, folder.uri, tuple(sorted(files)))
        written = new_iceberg_table(table, folder.uri, object_store.iceberg_properties(folder.store))
        written.append(rows)
        files = sorted(task.file.file_path for task in written.scan().plan_files())
        return StoredTable(format, folder.uri, tuple(files), written.metadata_location)


@contextmanager
def _writing(folder: Bucket) -> Iterator[None]:
    with object_store.reaching(folder.store, f"write {folder.uri}"), object_store.aws_settings_hidden():
        try:
            yield
        except (BenchgateError, OSError):
            raise
        except Exception as error:  # each library has many errors of its own, with no common base
            raise OSError(f"{type(error).__name__}: {error}") from None


def _hashed(folder: Bucket, manifest: str) -> tuple[Snapshot, dict[str, str]]:
    found = snapshot(folder, seal=manifest)
    with ThreadPoolExecutor(object_store.REQUESTS_AT_ONCE) as pool:
        files = pool.map(lambda uri: object_store.digest(uri, folder.store), found.versions)
        return found, {file.uri: file.sha256 for file in files}


def _one_by_one(files: tuple[str, ...], store: ObjectStore) -> Iterator[Path]:
    """This machine holds only one of them at a time."""
    for uri in files:
        with TemporaryDirectory(dir=ready_work_folder()) as scratch:
            object_store.download(uri, copy := Path(scratch, uri.rpartition("/")[2]), store)
            yield copy
