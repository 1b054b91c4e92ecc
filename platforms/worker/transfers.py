"""Bring files to where an engine can read them, in a form that it can. All of it is off the clock."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from uuid import uuid4

from ...contracts.errors import ExecutionError
from ...contracts.storage import Address
from ...contracts.tables import Table
from ...contracts.workload import Refresh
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


class RefreshSets:
    """Each is uploaded before its test begins, so that a cluster needs none of this machine's folders."""

    def __init__(self, setup: Setup) -> None:
        self.store, self.folder = setup.object_store, setup.object_scratch
        self.uris: dict[Path, str | None] = {}

    def uploaded(self, refresh: Refresh) -> Refresh:
        return replace(refresh, staged=tuple(replace(each, uri=self._uri(each.file)) for each in refresh.staged))

    def _uri(self, file: Path) -> str | None:
        if self.store and self.folder and file not in self.uris:
            sent = object_store.upload(file, f"{self.folder}.refresh/{uuid4().hex}/rows.parquet", self.store)
            if object_store.digest(sent.uri, self.store) != sent:
                message = f"The refresh set {sent.uri} is not the one that was uploaded."
                raise ExecutionError("DATA_VERIFICATION_FAILED", message, "It was damaged on its way.", "Run again.")
            self.uris[file] = sent.uri
        return self.uris.get(file)
