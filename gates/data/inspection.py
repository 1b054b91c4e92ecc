"""Read data files once, in bounded memory: validate them, fingerprint them and profile them."""

import ctypes
import gc
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from ...contracts.counting import counted
from ...contracts.errors import BenchgateError, ClientError, ExecutionError
from ...contracts.tables import Table
from ...reference.benchmark import DataSource
from ...reference.schema import Schema, first_violation, key_schema, polars_schema, value_schema
from ..aggregates import profile_frame
from .fingerprint import fingerprint, hash_rows
from .pinned_files import Inspection

if TYPE_CHECKING:
    from ...reference.lean_pandera import SchemaError

BATCH_ROWS = 131_072
BATCH_CHARACTERS = 6_000_000  # of one column, since hashing text takes several times its size
BATCH_VALUES = 4_500_000  # of all columns


def bad_data(table: str, problem: str) -> ExecutionError:
    return ExecutionError(
        "DATA_VERIFICATION_FAILED",
        f"Table {table} is not the official data: {problem}.",
        "Its files were changed, cut short or replaced, or did not come from the genuine generator.",
        "Run again: the files have been set aside, and will be generated afresh.",
        table=table,
    )


def changed_copy(table: str) -> ExecutionError:
    return ExecutionError(
        "DATA_VERIFICATION_FAILED",
        f"The cached copy of table {table} is not the one that was made from the workload's files.",
        "A file in benchgate's data cache was changed, cut short or removed.",
        "Run again: the copy has been set aside, and will be made afresh.",
        table=table,
    )


def broken_declaration(table: str, problem: str) -> ClientError:
    return ClientError(
        "VALIDATION_DATA_BREAKS_SCHEMA",
        f"Table {table} is not as declared: {problem}.",
        "The schema file, or `types` in workload.toml, declares a key, a length or NOT NULL that the data lacks.",
        "Correct the data, or remove that constraint.",
        table=table,
    )


def inspect_file(
    benchmark: DataSource, scale: float, table: Table, file: Path, rows_read: Callable[[int], None] = lambda _: None
) -> Inspection:
    values = value_schema(table, benchmark.domains(table.name, scale))
    keys = key_schema(table) if table.key and benchmark.outline.in_key_order else None  # or keys.py checks them
    refusal = bad_data if benchmark.outline.has_generator else broken_declaration
    row_hash, profile = 0, Counter[str]()
    least, tail = [], None
    with ThreadPoolExecutor(1) as beside:
        for frame in batches(table, file):
            hashed = beside.submit(hash_rows, frame)
            _validate(table, values, frame, refusal)
            if keys:
                # Keys ascend, so only the rows that share the last leading value can clash with the next batch.
                seen = frame.select(table.key) if tail is None else tail.vstack(frame.select(table.key))
                _validate(table, keys, seen, refusal)
                leading = seen[table.key[0]]
                tail = seen.filter(leading == leading[-1])
                least.append(seen.filter(leading == leading[0]).sort(table.key).row(0))
            profile.update(profile_frame(table, frame))
            row_hash += hashed.result()
            rows_read(frame.height)
    if not profile:  # an empty table has a profile too
        profile.update(profile_frame(table, pl.DataFrame(schema=polars_schema(table))))
    key_range = None if tail is None else (min(least), tail.sort(table.key).row(-1))
    return Inspection(table=table.name, row_hash=row_hash, profile=dict(profile), key_range=key_range)


def check_pinned_file(benchmark: DataSource, scale: float, table: Table, file: Path, rows: int) -> None:
    """Its digest vouches for its rows. What is left is that they are of the schema as it is defined today."""
    first_row = pl.read_parquet(file, n_rows=1, glob=False, hive_partitioning=False)
    _validate(table, value_schema(table, benchmark.domains(table.name, scale)), first_row, bad_data)
    if (found := pq.read_metadata(file).num_rows) != rows:
        raise bad_data(table.name, f"{file.name} has {counted(found, 'row')}, and the official file has {rows:,}")


def combine(benchmark: DataSource, scale: float, reports: Sequence[Inspection]) -> dict[str, dict[str, Any]]:
    """Hold the files of each table, together, to its key, its cardinality and any pinned fingerprint."""
    from ...reference.lean_pandera import pandera

    counts, pinned = benchmark.row_counts(scale), benchmark.pinned_fingerprints(scale)
    tables = {}
    for name in (table.name for table in benchmark.tables):
        own = [report for report in reports if report["table"] == name]
        profile = Counter[str]()
        for report in own:
            profile.update(report["profile"])
        cardinality = pandera.DataFrameSchema({"rows": pandera.Column(int, pandera.Check.equal_to(counts[name]))})
        if first_violation(cardinality, pl.DataFrame({"rows": [profile["rows"]]})):
            raise bad_data(name, f"it has {counted(profile['rows'], 'row')}, and scale {scale:g} has {counts[name]:,}")
        ranges = sorted(list(map(list, keys)) for report in own if (keys := report["key_range"]))  # as JSON has them
        if any(earlier[1] >= later[0] for earlier, later in pairwise(ranges)):
            raise bad_data(name, "two of its parts hold the same keys")
        found = fingerprint(report["row_hash"] for report in own)
        if pinned and found != pinned[name]:
            raise bad_data(name, f"its content fingerprint is {found}, and the official one is {pinned[name]}")
        tables[name] = {"fingerprint": found, "profile": dict(profile)}
    return tables


def release_memory() -> None:
    """Give back what reading took, before the generator or an engine needs it."""
    gc.collect()
    pa.default_memory_pool().release_unused()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # glibc only
        trim(0)


def batches(table: Table, file: Path) -> Iterator[pl.DataFrame]:
    try:
        with pq.ParquetFile(file, pre_buffer=False, buffer_size=2**20) as parquet:
            for batch in parquet.iter_batches(_batch_rows(table, parquet.metadata), use_threads=False):
                yield pl.DataFrame(batch)
    except (pa.ArrowException, OSError, pl.exceptions.PolarsError) as error:
        raise bad_data(table.name, f"{file.name} cannot be read ({str(error).strip()[:120]})") from error


def _batch_rows(table: Table, metadata: pq.FileMetaData) -> int:
    """Text of any length is judged by the bytes that a row takes in the file."""
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    widest = max((group.total_byte_size // max(1, group.num_rows) for group in groups), default=0)
    lengths = (column.size or widest for column in table.columns if column.kind == "text")
    return max(1, min(BATCH_ROWS, BATCH_VALUES // len(table.columns), BATCH_CHARACTERS // max([1, *lengths])))


def _validate(table: Table, schema: Schema, frame: pl.DataFrame, refusal: Callable[[str, str], BenchgateError]) -> None:
    if violation := schema.first_violation(frame):
        raise refusal(table.name, _describe(violation))


def _describe(violation: "SchemaError") -> str:
    from ...reference.lean_pandera import pandera

    check, cases = violation.check, violation.failure_cases
    if isinstance(check, pandera.Check) and isinstance(cases, pl.DataFrame) and cases.height:
        example = ", ".join(
            f"{name} = {str(value)[:200]}" for name, value in list(cases.row(0, named=True).items())[:4]
        )
        example = "".join(filter(str.isprintable, example))
        return f"a row with {example} breaks the rule {str(check.error)[:120]}"
    return " ".join(str(violation).split())[:200]
