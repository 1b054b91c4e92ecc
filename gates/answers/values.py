"""Read the values of an answer, in whichever types the engine gave them."""

from contextlib import suppress

import polars as pl
import pyarrow as pa

from ...contracts.tables import Column
from ...storage.tables.text_forms import comparable, interval

TRUTH = {"true": "1", "t": "1", "false": "0", "f": "0"}
JSON, INTERVAL, UUID = (Column("", "text", logical=each) for each in ("json", "interval", "uuid"))


def logical_type(known: Column | None, *kinds: pa.DataType) -> Column | None:
    """Of a column in some answers: what the query says, or else what one of the engines does."""
    if known and (known.logical == "enum" or not all(map(_is_number, kinds))):
        return known
    for kind in kinds:
        if pa.types.is_interval(kind) or pa.types.is_duration(kind) or pa.types.is_time(kind):
            return INTERVAL
        if pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType):
            return UUID if kind == pa.uuid() else JSON
    return None


def _is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def as_comparable(values: pa.ChunkedArray, column: Column, *, rounded: bool = False) -> pl.Series:
    """One text for each value of a logical type, however the engine wrote it."""
    if getattr(values.type, "unit", None) == "ns" and not pa.types.is_timestamp(values.type):
        values = values.cast(pa.time64("us") if pa.types.is_time(values.type) else pa.duration("us"), safe=False)
    if column.logical == "binary":  # ClickHouse sends any bytes as text
        listed = [each and each.decode(errors="surrogateescape") for each in values.cast(pa.large_binary()).to_pylist()]
    else:
        listed = values.to_pylist(maps_as_pydicts="lossy")
    texts = [None if value is None else comparable(value, column, rounded=rounded) for value in listed]
    return pl.Series(texts, dtype=pl.String)


def as_microseconds(intervals: pa.ChunkedArray) -> pl.Series:
    texts = as_comparable(intervals, INTERVAL)
    with suppress(ValueError):
        return pl.Series([text and float(interval(text).length) for text in texts], dtype=pl.Float64)
    return texts


def as_series(values: pa.ChunkedArray) -> pl.Series:
    """Numbers, text and dates. A boolean becomes 0 or 1, and a list or a struct its JSON."""
    kind = values.type
    if pa.types.is_dictionary(kind):
        return as_series(values.cast(kind.value_type))
    if pa.types.is_decimal256(kind):
        with suppress(pa.ArrowInvalid):
            return as_series(values.cast(pa.decimal128(38, min(38, kind.scale))))
        return as_series(values.cast(pa.float64()))
    if column := logical_type(None, kind):
        return as_comparable(values, column)
    if pa.types.is_string(kind):  # ClickHouse's may hold any bytes, and Polars would not check
        values = values.cast(pa.binary())
    series = pl.DataFrame(pa.table([values], [""])).to_series()
    if series.dtype == pl.Binary:
        with suppress(pl.exceptions.PolarsError):
            return series.cast(pl.String)
        return series.bin.encode("hex")
    return series.cast(pl.Int8) if series.dtype == pl.Boolean else series


def parsed(text: pl.Series, like: pl.DataType) -> pl.Series:
    """Text as the numbers or dates that it spells, or unchanged if any of it spells none."""
    bare = text.str.strip_chars(" ")
    if like.is_numeric():
        bare = bare.str.to_lowercase().replace(TRUTH)
        places = _most(bare.str.extract(r"\.(\d*?)0*$"))
        if not like.is_float() and places <= scale_of(like) and not bare.str.contains("e").any():
            with suppress(pl.exceptions.PolarsError):
                return bare.cast(pl.Decimal(38, scale_of(like)))
        with suppress(pl.exceptions.PolarsError):
            return bare.cast(pl.Float64)
    elif like in (pl.Date, pl.Datetime):
        array = bare.to_arrow(compat_level=pl.CompatLevel.oldest())
        for kind in (pa.timestamp("us"), pa.timestamp("us", "UTC"), pa.timestamp("ns"), pa.timestamp("ns", "UTC")):
            with suppress(pa.ArrowInvalid):
                return pl.Series(array.cast(kind))
    return text


def as_instants(values: pl.Series, like: pl.DataType) -> pl.Series:
    """Dates and timestamps with no zone: in UTC if `like` has a zone, and otherwise as the values' own clock reads."""
    if getattr(values.dtype, "time_zone", None):
        in_zone = values.dt.convert_time_zone("UTC") if getattr(like, "time_zone", None) else values
        values = in_zone.dt.replace_time_zone(None)
    return values.cast(pl.Datetime("us"))


def scale_of(kind: pl.DataType) -> int:
    return kind.scale if isinstance(kind, pl.Decimal) else 0


def places_written(text: pl.Series) -> int | None:
    """The most decimal places in a column of numbers as text. None if some have an exponent."""
    return None if text.str.contains(r"\d[eE]").any() else _most(text.str.extract(r"\.(\d*)"))


def _most(digits: pl.Series) -> int:
    return digits.to_frame().select(pl.first().str.len_bytes().max()).item() or 0
