"""The load gate: put verified data into an engine, and check that the engine holds what the files hold."""

from collections.abc import Mapping, Sequence
from functools import partial

from ...contracts.errors import ExecutionError
from ...contracts.evidence import VerifiedData
from ...contracts.progress import Report
from ...contracts.storage import Address, ObjectStore, StorageFormat
from ...contracts.tables import Table
from ...platforms.engine import Engine
from ...platforms.limits import cannot_hold
from ...platforms.worker import Worker

LEAST_VALUES_A_SECOND = 100_000  # an engine that scans more slowly is taken to hang


def check_limits(
    engine: type[Engine],
    files: Mapping[Table, Sequence[Address]],
    store: ObjectStore | None = None,
    storage: StorageFormat = "native",
) -> None:
    """Before a load: name each column whose type, name or values the engine says that it cannot hold."""
    found = [
        {"table": table.name, "column": column.name, "limit": limit.what}
        for table, parts in files.items()
        for column in table.columns
        for limit in engine.limits
        if limit.excludes(column, parts, store, storage)
    ]
    if found:
        raise cannot_hold(engine.title, found)


def load_tables(engine: Worker, tables: Sequence[Table], data: VerifiedData, report: Report = lambda *_: None) -> float:
    """Or attach them, if they are read in place. Returns the seconds that the engine took."""
    seconds, done, total = 0.0, 0, sum(table.rows for table in data.tables.values())
    for table in tables:
        report(table.name, done / total)
        if data.in_place:
            seconds += engine.attach(table, data.in_place.tables[table.name])
        else:
            seconds += engine.load(table, data.tables[table.name].files)
        done += data.tables[table.name].rows
    return seconds


def check_tables(engine: Worker, tables: Sequence[Table], data: VerifiedData, report: Report) -> int:
    """Compare aggregates over all rows, and then some rows value by value. Returns the number of those rows."""
    from ..aggregates import first_difference, profile_query, read_profile
    from .read_back import read_back

    rows_read = 0
    for done, table in enumerate(table.laid_out(engine.design) for table in tables):
        report(table.name, done / len(tables))
        held, differs = data.tables[table.name], f"Table {table.name} in the engine differs from its files."
        scan_seconds = held.rows * len(table.columns) / LEAST_VALUES_A_SECOND
        answer = partial(engine.answer, limit=engine.untimed_limit + scan_seconds)
        if difference := first_difference(table, read_profile(table, answer(profile_query(table))), held.profile):
            raise _differing(table, f"{differs} {difference}.")
        rows, wrong = read_back(table, held, answer)
        if wrong:
            raise _differing(table, f"{differs} {wrong.description}.", rows=wrong.rows)
        rows_read += rows
    return rows_read


def _differing(table: Table, message: str, **details: object) -> ExecutionError:
    error = bad_load(message, table=table.name, **details)
    if table.layout and (table.layout.create or table.layout.types):
        error.likely_cause = f"A declared type cannot hold one of the values as it is. Or: {error.likely_cause}"
        error.action = f"Compare the types in the CREATE TABLE of {table.name} with its data. Or: {error.action}"
    return error


def bad_load(message: str, **details: object) -> ExecutionError:
    return ExecutionError(
        "LOAD_VERIFICATION_FAILED",
        message,
        "The load lost, changed, padded or rounded values, or a stored database was altered.",
        "Run again, which loads afresh. If that fails too, the engine or its settings are at fault.",
        **details,
    )
