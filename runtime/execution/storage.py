"""Which tables a run's engine reads in place: the cached ones, or for refreshes a copy of them."""

import shutil
from pathlib import Path

from ...contracts.evidence import InPlace, VerifiedData
from ...contracts.storage import Bucket
from ...gates.data.objects import snapshot
from ...gates.data.places import key_of
from ...gates.load.in_place import tables_in_place
from ..context import RunContext

COPIES = "tables"


def placed(run: RunContext, data: VerifiedData) -> VerifiedData:
    """The data, with the tables that `load_tables` then attaches. With native storage, the data as it is."""
    if (format := run.plan.request.storage) == "native":
        return data
    if run.bucket:
        from ...gates.load.bucket_tables import tables_in_bucket

        return tables_in_bucket(run.plan.benchmark, data, format, run.bucket, run.progress)
    in_place = tables_in_place(run.plan.benchmark, data, format, run.plan.engine, run.progress)
    if format == "parquet" and run.plan.design.layouts:
        from ...gates.load.sorted_parquet import with_design

        shutil.rmtree(folder := run.folder("designed"), ignore_errors=True)
        tables = [table.laid_out(run.plan.design) for table in run.plan.benchmark.tables]
        in_place = with_design(in_place, tables, data, folder)
    return data.model_copy(update={"in_place": in_place})


def placed_for_refreshes(run: RunContext, data: VerifiedData) -> VerifiedData:
    """As `placed`, but with a fresh copy of the tables if the run will change them."""
    data = placed(run, data)
    if not (data.in_place and run.refreshes):
        return data
    from ...gates.load.table_formats import copy_table

    run.progress("copying the tables")
    if objects := run.object_folder(run.folder(COPIES)):
        return _copied_in_bucket(run, data, data.in_place, objects)
    shutil.rmtree(folder := run.folder(COPIES), ignore_errors=True)
    own = data.in_place.tables
    copies = {
        table.name: copy_table(table, own[table.name], folder / table.name) for table in run.plan.benchmark.tables
    }
    return data.model_copy(update={"in_place": data.in_place.model_copy(update={"tables": copies})})


def _copied_in_bucket(run: RunContext, data: VerifiedData, in_place: InPlace, folder: Bucket) -> VerifiedData:
    """A refresh of a Delta or Iceberg table only adds objects, so those that were copied must stay as they are."""
    from ...gates.load.bucket_tables import copy_in_bucket

    tables = run.plan.benchmark.tables
    copies = {t.name: copy_in_bucket(t, in_place.tables[t.name], folder / key_of(t.name)) for t in tables}
    snapshots = [*data.snapshots, *([] if in_place.storage.format == "parquet" else [snapshot(folder, grows=True)])]
    return data.model_copy(update={"in_place": in_place.model_copy(update={"tables": copies}), "snapshots": snapshots})


def after_refreshes(run: RunContext, data: VerifiedData) -> VerifiedData:
    """With the files that the copies have by now."""
    if not (data.in_place and run.refreshes):
        return data
    from ...gates.load.table_formats import table_in

    tables = {name: table_in(each.format, Path(each.location)) for name, each in data.in_place.tables.items()}
    return data.model_copy(update={"in_place": data.in_place.model_copy(update={"tables": tables})})
