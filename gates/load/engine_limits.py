"""Before a load: name each column whose type, name or values the engine says that it cannot hold."""

from collections.abc import Mapping, Sequence

from ...contracts.errors import ClientError
from ...contracts.storage import Address, ObjectStore, StorageFormat
from ...contracts.tables import Column, Table
from ...platforms.engine import Engine
from ...platforms.limits import Limit

NAMED = 10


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
        named = "; ".join(f"{each['limit']} ({each['table']}.{each['column']})" for each in found[:NAMED])
        raise ClientError(
            "VALIDATION_UNSUPPORTED_DATA",
            f"{engine.title} cannot hold {named}{f'; and {len(found) - NAMED} more' if found[NAMED:] else ''}.",
            "The engine has no such type, or does not allow such a name or value. Nothing was loaded.",
            "Use another platform, or convert, rename or drop the column with `select` in workload.toml.",
            columns=found,
        )


def _holds(files: Sequence[Address], store: ObjectStore | None, column: Column, limit: Limit) -> bool:
    from .scans import Scan

    return limit.is_met_in(Scan(files, store, {}).rows(), column)
