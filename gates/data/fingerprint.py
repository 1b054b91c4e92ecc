"""A table's identity: the sum of its rows' 64-bit hashes, so file layout and row order play no part.

Fingerprints are pinned, so the algorithm is spelt out here: Polars and DuckDB do not keep their hashes stable.
It detects accidents and made-up data, not a forgery aimed at it.
"""

from collections.abc import Iterable

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

Words = NDArray[np.uint64]

NULL = np.uint64(0x9E3779B97F4A7C15)
NAN = np.uint64(0x7FF8000000000000)
SHORT_TEXT_BYTES = 256
LOW_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)


def hash_rows(frame: pl.DataFrame) -> int:
    hashes = np.zeros(frame.height, np.uint64)
    for column in frame.iter_columns():
        values = _words(column)
        hashes += np.where(column.is_null().to_numpy(), NULL, values) if column.has_nulls() else values
        _mix(hashes)
    return int(hashes.sum(dtype=np.uint64))


def fingerprint(row_hashes: Iterable[int]) -> str:
    """Combine the results of `hash_rows` for all the pieces of a table."""
    return f"{sum(row_hashes) % 2**64:016x}"


def _words(column: pl.Series) -> Words:
    """One for each value. A float gives its bits, the same for every NaN, and a timestamp its microseconds."""
    if column.dtype == pl.String:
        return _text_hashes(column)
    if column.dtype == pl.Float64:
        floats = column.fill_null(0).to_numpy()
        return np.where(np.isnan(floats), NAN, floats.view(np.uint64))
    if isinstance(column.dtype, pl.Decimal) and (column.dtype.precision or 38) > 18:
        array = column.fill_null(0).rechunk().to_arrow()
        halves = np.frombuffer(array.buffers()[1], np.int64)[2 * array.offset : 2 * (array.offset + len(array))]
        low, high = halves[::2], halves[1::2]
        return low.view(np.uint64) + _mix((high - (low >> 63)).view(np.uint64))  # the low half, if that holds it
    # Integers as they are, decimals unscaled, dates as days since 1970, and NULL as 0.
    return column.to_physical().cast(pl.Int64).fill_null(0).to_numpy().view(np.uint64)


def _mix(words: Words) -> Words:
    """The splitmix64 finaliser, in place. It is one-to-one and keeps zero at zero."""
    words ^= words >> np.uint64(30)
    words *= np.uint64(0xBF58476D1CE4E5B9)
    words ^= words >> np.uint64(27)
    words *= np.uint64(0x94D049BB133111EB)
    words ^= words >> np.uint64(31)
    return words


def _text_hashes(column: pl.Series) -> Words:
    """The mixed length, plus the mix of each little-endian 8-byte word times an odd number for its position."""
    array = column.fill_null("").rechunk().to_arrow(compat_level=pl.CompatLevel.oldest()).cast(pa.large_string())
    _, offsets, data = array.buffers()
    offsets = np.frombuffer(offsets, np.int64)[array.offset : array.offset + len(array) + 1]
    starts, lengths = offsets[:-1], np.diff(offsets)
    longest = int(lengths.max(initial=0))
    padded = np.concatenate([np.frombuffer(data or b"", np.uint8), np.zeros(longest + 8, np.uint8)])
    word_at = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    hashes = _mix(lengths.astype(np.uint64) + NULL)
    for position in range(0, min(longest, SHORT_TEXT_BYTES), 8):
        words = word_at[starts + position] & LOW_BYTES[np.clip(lengths - position, 0, 8)]
        hashes += _mix(words) * np.uint64(2 * position + 3)
    if longest > SHORT_TEXT_BYTES:  # the same sum over the other words, without a step for each position
        rows = np.flatnonzero(lengths > SHORT_TEXT_BYTES)
        counts = (lengths[rows] - SHORT_TEXT_BYTES + 7) // 8
        firsts, row = np.cumsum(counts) - counts, np.repeat(rows, counts)
        positions = SHORT_TEXT_BYTES + 8 * (np.arange(len(row)) - np.repeat(firsts, counts))
        words = word_at[starts[row] + positions] & LOW_BYTES[np.minimum(lengths[row] - positions, 8)]
        hashes[rows] += np.add.reduceat(_mix(words) * (2 * positions + 3).astype(np.uint64), firsts)
    return hashes
