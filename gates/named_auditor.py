"""The gate for an auditor that the user names: it must give the right answers before it may judge another engine's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..contracts.errors import ExecutionError
from ..contracts.evidence import Qualification, VerifiedData
from ..contracts.progress import Report
from ..contracts.storage import StoredTable
from ..contracts.tables import Table
from ..contracts.workload import Query, Refresh
from ..platforms.worker import Worker
from .auditors import Auditors, WrongAnswer
from .load import check_tables
from .qualification import qualify_on_auditors, qualify_on_reference

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass
class _Candidate:
    """It is asked just as it will be in the audit."""

    auditor: Auditors
    time_limit: float = 0

    def answer(self, query: Query, limit: float | None, /) -> "list[pa.Table]":
        return self.auditor.answer(query)


def check_auditor(
    auditor: Auditors, other: Auditors, ids: Sequence[str], refreshes: Sequence[Refresh], report: Report
) -> Qualification:
    """`other` is independent of the auditor, and stands in where there is no reference answer."""
    has_reference = other.data.scale_factor == 1 and other.benchmark.has_reference_answers
    qualify = qualify_on_reference if has_reference else qualify_on_auditors
    try:
        found = qualify(_Candidate(auditor), other, ids, report)
    except WrongAnswer as error:
        raise not_qualified(auditor.names[0], error.message) from None
    if refreshes:
        report("refreshes", None)
        _check_refreshes(auditor, other, refreshes)
    return found


def fill_platform(worker: Worker, tables: Sequence[Table], data: VerifiedData, *, in_place: bool) -> None:
    """Have a platform read the verified files where they lie, or else load a copy, which a refresh may change."""
    for table in tables:
        files = data.tables[table.name].files
        if in_place:
            worker.attach(table, StoredTable("parquet", str(files[0]).rpartition("/")[0], tuple(map(str, files))))
        else:
            worker.load(table, files)
    if not in_place:  # or the engine under test would be blamed for a row that the auditor lost
        check_tables(worker, tables, data, lambda *_: None)


def not_qualified(name: str, problem: str) -> ExecutionError:
    return ExecutionError(
        "AUDITOR_NOT_QUALIFIED",
        f"{name} cannot be the auditor. {problem}",
        "The auditor, or one of its settings, gives wrong results. This says nothing about the engine under test.",
        "A retry will not help. Name another --auditor, or leave it out.",
        auditor=name,
    )


def _check_refreshes(auditor: Auditors, other: Auditors, refreshes: Sequence[Refresh]) -> None:
    from .aggregates import first_difference, profile_query, read_profile

    for refresh in refreshes:
        auditor.refresh(refresh)
        other.refresh(refresh)
    changed = {change.table for refresh in refreshes for change in refresh.changes}
    for table in (table for table in auditor.benchmark.tables if table.name in changed):
        found, expected = (read_profile(table, each.answer(profile_query(table))) for each in (auditor, other))
        if difference := first_difference(table, found, expected):
            raise not_qualified(
                auditor.names[0], f"After a refresh, its {table.name} has the wrong rows. {difference}."
            )
