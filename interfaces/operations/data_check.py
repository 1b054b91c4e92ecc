"""Say whether a folder holds a benchmark's official data, and if not, what differs.

One reading gives each table's fingerprint. Only tables that differ are read again, beside our own verified data.
"""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import Field

from ...contracts.counting import counted
from ...contracts.errors import PlatformError
from ...contracts.evidence import VerifiedData
from ...contracts.progress import Report
from ...contracts.sample import Record
from ...contracts.tables import Table
from ...gates.data import Dataset
from ...gates.data.fingerprint import fingerprint, hash_rows
from ...gates.data_check.column_statistics import column_statistics, differences
from ...gates.data_check.discovery import find_files
from ...gates.data_check.reading import TableReader
from ...gates.data_check.scale_inference import infer_scale
from ...machine.hardware import this_system
from ...reference.benchmark import Benchmark
from ...reference.outline import find_outline
from ...runtime.jobs.machine_lock import machine_lock
from ...runtime.plans.capacity import check_fits
from ...storage.tables import DataFile


class TableCheck(Record):
    official: bool
    rows: int
    official_rows: int
    fingerprint: str
    official_fingerprint: str
    files: list[str]
    differences: list[str]
    notes: list[str] = Field(description="What was assumed in reading the files.")


class DataCheck(Record):
    official: bool
    benchmark: str
    scale_factor: float
    scale_inferred: bool
    pinned: bool = Field(description="Whether the official fingerprints are pinned ones, or of data generated here.")
    variant: str | None = Field(description="Another known generator whose row counts the tables have.")
    tables: dict[str, TableCheck]
    ignored_files: list[str]


@dataclass(frozen=True)
class Reading:
    reader: TableReader
    found: bool
    rows: int
    fingerprint: str


def check_data(name: str, folder: Path, scale: float | None, report: Report) -> DataCheck:
    outline, inferred = find_outline(name), scale is None
    if scale is not None:
        outline.check_scale(scale)
    benchmark = outline.load()
    files, ignored = find_files(folder, benchmark.tables)
    readings = {table.name: _read(table, files.get(table.name), folder, report) for table in benchmark.tables}
    rows = {table: reading.rows for table, reading in readings.items()}
    scale = scale or infer_scale(benchmark, rows)
    counts, pinned = benchmark.row_counts(scale), benchmark.pinned_fingerprints(scale)
    with ExitStack() as held:
        own = OwnData(benchmark, scale, report, held)
        due = pinned or {table: evidence.fingerprint for table, evidence in own.verified.tables.items()}
        tables = {table: _judge(reading, counts[table], due[table], own) for table, reading in readings.items()}
    official = all(table.official for table in tables.values())
    return DataCheck(
        official=official,
        benchmark=outline.name,
        scale_factor=scale,
        scale_inferred=inferred,
        pinned=bool(pinned),
        variant=None if official else benchmark.variant(scale, rows),
        tables=tables,
        ignored_files=ignored,
    )


class OwnData:
    """Our verified data of one scale, made on first need. From then on the machine is held, so that it stays."""

    def __init__(self, benchmark: Benchmark, scale: float, report: Report, held: ExitStack) -> None:
        self.dataset = Dataset(benchmark, scale, report)
        self.held = held

    @cached_property
    def verified(self) -> VerifiedData:
        dataset = self.dataset
        check_fits(dataset.benchmark.outline, dataset.scale, this_system())
        turn = machine_lock("a data check", lambda holder: dataset.report(f"waiting for {holder}", None))
        self.held.enter_context(turn)
        return dataset.verify(dataset.generate())

    def differences_from(self, reader: TableReader) -> list[str]:
        table = reader.table
        try:
            ours = [DataFile(Path(file)) for file in self.verified.tables[table.name].files]
        except PlatformError as error:
            return [f"Its columns were not compared, which takes the official data. {error.message}"]
        self.dataset.report(f"comparing {table.name}", None)
        official = TableReader(table, ours, ours[0].path.parent)
        found = differences(*(column_statistics(table, each.batches()) for each in (reader, official)))
        return [f"{column}: {difference}." for column, difference in found.items() if column not in reader.missing]


def _read(table: Table, files: Sequence[DataFile] | None, folder: Path, report: Report) -> Reading:
    reader, rows, row_hash = TableReader(table, files or [], folder), 0, 0
    for frame in reader.batches():
        rows += frame.height
        row_hash += hash_rows(frame)
        report(f"{table.name}, {counted(rows, 'row')}", None)
    return Reading(reader, files is not None, rows, fingerprint([row_hash]))


def _judge(reading: Reading, rows: int, official_fingerprint: str, own: OwnData) -> TableCheck:
    reader, found = reading.reader, reading.reader.faults
    if not reading.found:
        found.append("No file was found for it.")
    elif reading.rows != rows:
        found.append(f"It has {counted(reading.rows, 'row')} instead of {rows:,}.")
    if reading.rows and reading.fingerprint != official_fingerprint:
        found += own.differences_from(reader)
        found = found or ["Its content fingerprint is not the official one."]
    return TableCheck(
        official=not found,
        rows=reading.rows,
        official_rows=rows,
        fingerprint=reading.fingerprint,
        official_fingerprint=official_fingerprint,
        files=list(reader.names.values()),
        differences=found,
        notes=list(reader.notes),
    )
