"""Write the tables as Parquet, one file to a thread and one block of rows at a time."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
from math import ceil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute  # registers the kernels that the Parquet writer calls, before any thread needs them
import pyarrow.parquet as pq

from ....contracts.tables import Table
from ....machine.hardware import cores
from .. import sizes
from ..tables import CUSTOMER, DATE, LINEORDER, PART, SUPPLIER
from . import rows
from .arrays import integers
from .draws import blocks

ORDERS_PER_FILE = 250_000  # at least, or a small scale would be all footers
FILES_PER_PART = 16

Maker = Callable[[range, float], rows.Columns]


def generate(scale: float, part: int, parts: int, folder: Path) -> None:
    orders = _split(range(sizes.orders(scale)), parts)[part - 1]
    pieces = _split(orders, min(FILES_PER_PART, ceil(len(orders) / ORDERS_PER_FILE)))
    files: list[tuple[Table, Maker, int, range]] = [
        (LINEORDER, rows.lineorder, *piece) for piece in enumerate(pieces, (part - 1) * FILES_PER_PART + 1)
    ]
    for table, make, count in ((CUSTOMER, rows.customer, sizes.customers), (SUPPLIER, rows.supplier, sizes.suppliers)):
        files.append((table, make, part, _split(range(count(scale)), parts)[part - 1]))
    if part == 1:
        files = [(PART, rows.part, 1, range(sizes.parts(scale))), *files, (DATE, rows.date, 1, range(sizes.DAYS))]
    with ThreadPoolExecutor(cores()) as threads:
        list(threads.map(partial(_write, scale, folder), *zip(*files, strict=True)))


def line_count(scale: float) -> int:
    return sum(int(rows.lines_per_order(block).sum()) for block in blocks(range(sizes.orders(scale))))


def _split(whole: range, pieces: int) -> list[range]:
    return [whole[start:stop] for start, stop in pairwise(len(whole) * n // pieces for n in range(pieces + 1))]


def _write(scale: float, folder: Path, table: Table, make: Maker, number: int, wanted: range) -> None:
    (folder / table.name).mkdir(parents=True, exist_ok=True)
    schema = _batch(table, make(wanted[:1], scale)).schema
    with pq.ParquetWriter(
        folder / table.name / f"{table.name}.{number}.parquet",
        schema,
        store_schema=False,  # so that readers see text, not dictionaries
        use_dictionary=[field.name for field in schema if pa.types.is_dictionary(field.type)],  # pyright: ignore[reportArgumentType]
    ) as writer:
        for block in blocks(wanted):
            writer.write_batch(_batch(table, make(block, scale)))


def _batch(table: Table, columns: rows.Columns) -> pa.RecordBatch:
    arrays = [
        integers(values, column.kind) if isinstance(values, np.ndarray) else values
        for column, values in zip(table.columns, columns, strict=True)
    ]
    fields = [pa.field(name, array.type, False) for name, array in zip(table.column_names, arrays, strict=True)]
    return pa.RecordBatch.from_arrays(arrays, schema=pa.schema(fields))
