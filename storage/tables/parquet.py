"""Valid Parquet that DuckDB does not read, and how to tell it from a damaged file."""

from collections.abc import Iterable
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


def has_split_bytes(path: Path) -> bool:
    """Whether decimals, half floats or fixed binary are in BYTE_STREAM_SPLIT, which few engines decode."""
    try:
        footer = pq.read_metadata(path)
    except (pa.ArrowException, OSError):
        return False
    fixed = [at for at in range(footer.num_columns) if footer.schema.column(at).physical_type == "FIXED_LEN_BYTE_ARRAY"]
    groups = map(footer.row_group, range(footer.num_row_groups))
    return any("BYTE_STREAM_SPLIT" in group.column(at).encodings for group in groups for at in fixed)


def rewritten(path: Path, copy: Path) -> Path:
    """The same rows, in the usual encodings and layouts."""
    with _opened(path) as file, pq.ParquetWriter(copy, file.schema_arrow) as writer:
        for batch in file.iter_batches():
            writer.write_batch(batch)
    return copy


def first_damaged(paths: Iterable[Path]) -> Path | None:
    """One that pyarrow cannot read to its end either, unless that is for want of a feature."""
    for path in paths:
        try:
            with _opened(path) as file:
                for _ in file.iter_batches():
                    pass
        except (pa.ArrowException, OSError) as error:
            if not isinstance(error, NotImplementedError) and "encrypt" not in str(error).lower():
                return path
    return None


def _opened(path: Path) -> pq.ParquetFile:
    return pq.ParquetFile(path, pre_buffer=False, buffer_size=2**20, coerce_int96_timestamp_unit="us")
