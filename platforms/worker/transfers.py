"""Bring files to where an engine can read them, in a form that it can. All of it is off the clock."""

from collections.abc import Sequence
from pathlib import Path
from uuid import uuid4

from ...contracts.errors import ExecutionError
from ...contracts.storage import Address
from ...contracts.tables import Table
from ...storage import object_store
from ..engine import Engine, Setup


def readable(engine: Engine, files: Sequence[Address]) -> Sequence[Address]:
    """For an engine that cannot read objects, copies in its folder."""
    store = engine.setup.object_store
    if engine.reads_object_store or not (store and object_store.is_remote(files[0])):
        return files
    folder = engine.setup.folder.with_name(f"{engine.setup.folder.name}.objects") / uuid4().hex
    copies = [folder / f"{number:06}.parquet" for number in range(len(files))]
    for uri, copy in zip(files, copies, strict=True):
        object_store.download(str(uri), copy, store)
    return copies


def with_only_its_columns(engine: Engine, table: Table, files: Sequence[Path]) -> Sequence[Path]:
    """Copies, if the files have a column that the engine cannot hold."""
    if not (table.layout and table.layout.omitted):
        return files
    import pyarrow.parquet as pq

    folder = engine.setup.folder.with_name(f"{engine.setup.folder.name}.objects") / uuid4().hex
    folder.mkdir(parents=True)
    copies = [folder / f"{number:06}.parquet" for number in range(len(files))]
    for file, copy in zip(files, copies, strict=True):
        schema = pq.read_schema(file).empty_table().select(table.column_names).schema
        with pq.ParquetFile(file) as rows, pq.ParquetWriter(copy, schema) as writer:
            for batch in rows.iter_batches(columns=table.column_names):
                writer.write_batch(batch)
    return copies


def uploaded(setup: Setup, file: Path) -> str | None:
    """The URI of a refresh set. It is sent before its test, so that a cluster needs none of this machine's folders."""
    if not ((store := setup.object_store) and setup.object_scratch):
        return None
    sent = object_store.upload(file, f"{setup.object_scratch}.refresh/{uuid4().hex}/rows.parquet", store)
    if object_store.digest(sent.uri, store) != sent:
        message = f"The refresh set {sent.uri} is not the one that was uploaded."
        raise ExecutionError("DATA_VERIFICATION_FAILED", message, "It was damaged on its way.", "Run again.")
    return sent.uri
