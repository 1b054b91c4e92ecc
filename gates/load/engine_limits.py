"""Before a load: name each column whose type, name or values the engine says that it cannot hold."""

from collections.abc import Mapping, Sequence

from ...contracts.storage import Address, ObjectStore, StorageFormat
from ...contracts.tables import Column, Table
from ...platforms.engine import Engine
from ...platforms.limits import Limit, cannot_hold


def check_limits(
    engine: type[Engine],
    files: Mapping[Table, Sequence[Address]],
    store: ObjectStore | None = None,
    storage: StorageFormat = "native",
) -> None:
    found = [
        {"table": table.name, "column": column.name, "limit": limit.what}
        for table, parts in files.items()
        for column in table.columns
        for limit in engine.limits
        if limit.covers(column, storage) and (not limit.of_values or _holds(parts, store, column, limit))
    ]
    if found:
        raise cannot_hold(engine.title, found)


def _holds(files: Sequence[Address], store: ObjectStore | None, column: Column, limit: Limit) -> bool:
    from .scans import Scan

    return limit.is_met_in(Scan(files, store, {}).rows(), column)
