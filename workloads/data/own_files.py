"""A workload's table as the user's own files hold it, for an engine that reads them in place. They are only read."""

import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq

from ...contracts.storage import HIVE_NULL, StoredTable, TableFormat
from ...contracts.tables import Table, folded
from ...reference.benchmark import NotInPlace
from ...storage.tables.arrow import arrow_schema
from ...storage.tables.logs import iceberg_location, iceberg_metadata_file, table_format
from ...storage.tables.parquet import has_split_bytes
from .discovery import SourceTable

# The partition values that every engine reads from a folder's name as benchgate does.
PLAIN_VALUES = {
    "text": r"(?is)(?!null$).+",
    "int32": r"-?\d+",
    "int64": r"-?\d+",
    "float64": r"-?\d+(\.\d+)?",
    "decimal": r"-?\d+(\.\d+)?",
    "date": r"\d{4}-\d\d-\d\d",
    "timestamp": r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d",
    "bool": "true|false",
}


def own_table(source: SourceTable, table: Table, format: TableFormat, links: Path) -> StoredTable:
    """Raises NotInPlace unless the files give the table's rows with, at most, other names and wider types."""
    if source.format != "parquet":
        raise NotInPlace(f"its files are {source.format}")
    if source.options.select:
        raise NotInPlace("it is made by a `select`")
    if odd := next((column for column in table.columns if column.logical), None):
        raise NotInPlace(f"not every engine reads its column {odd.name}, of the type {odd.logical}, alike")
    if any(has_split_bytes(file.path) for file in source.files):
        raise NotInPlace("not every engine decodes its columns in BYTE_STREAM_SPLIT")
    stored, found = _as_parquet(source, table, links) if format == "parquet" else _by_its_log(source, format)
    fields, names, casts = {folded(field.name): field for field in found}, {}, []
    for wanted in arrow_schema(table):
        if wanted.name in map(folded, stored.partitions):
            continue
        if (own := fields.get(wanted.name)) is None or _family(own.type) != _family(wanted.type):
            raise NotInPlace(f"its column {wanted.name} is converted from {own.type if own else 'text'}")
        if own.name != wanted.name:
            names[wanted.name] = own.name
        if own.type != wanted.type and (_family(own.type) != "text" or pa.types.is_dictionary(own.type)):
            casts.append(wanted.name)
    return replace(stored, names=names, casts=tuple(casts))


def _as_parquet(source: SourceTable, table: Table, links: Path) -> tuple[StoredTable, pa.Schema]:
    """Most engines take a folder rather than a list, so they get a folder of links to the very files."""
    schema, *others = (pq.read_schema(file.path) for file in source.files)
    if source.has_log:
        _check_stored_as_named(source, dropped=False)
    in_files = set(map(folded, schema.names))
    in_paths = [{folded(k): v for k, v in file.partition.items() if folded(k) not in in_files} for file in source.files]
    if any((other.names, other.types) != (schema.names, schema.types) for other in others):
        raise NotInPlace("its files differ in their columns")
    if any(list(each) != list(in_paths[0]) for each in in_paths):
        raise NotInPlace("its files differ in their partition columns")
    if odd := next((key for key in in_paths[0] if not (key.isascii() and key.isidentifier())), None):
        raise NotInPlace(f"not every engine takes {odd!r} for the name of a partition column")
    for column in table.columns:
        for value in sorted({value for values in in_paths if (value := values.get(column.name)) is not None}):
            if value in (source.options.null or ()) or not re.fullmatch(PLAIN_VALUES.get(column.kind, "$."), value):
                raise NotInPlace(f"not every engine reads the partition {column.name}={value!r} alike")
    files = []
    for number, (file, values) in enumerate(zip(source.files, in_paths, strict=True)):
        folders = (f"{key}={HIVE_NULL if value is None else quote(value, safe=' ')}" for key, value in values.items())
        link = links.joinpath(*folders, f"{number}.parquet")
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to(file.path)
        files.append(str(link))
    return StoredTable("parquet", str(links), tuple(files), partitions=tuple(in_paths[0])), schema


def _by_its_log(source: SourceTable, format: TableFormat) -> tuple[StoredTable, pa.Schema]:
    folder = next(filter(table_format, source.files[0].path.parents)) if source.has_log else None
    if not folder:
        raise NotInPlace("its files are plain Parquet")
    if (kind := str(table_format(folder))).lower() != format:
        raise NotInPlace(f"it is in the {kind} format")
    stored = StoredTable(format, str(folder), tuple(str(file.path) for file in source.files))
    schema = pa.schema((column.name, column.type) for column in source.log_columns)
    _check_stored_as_named(source, dropped=True)
    if format == "delta":
        return stored, schema
    metadata = iceberg_metadata_file(folder / "metadata")
    if Path(iceberg_location(metadata)).resolve() != folder.resolve():
        raise NotInPlace("it is a copy, and its log names the files of the original")
    return replace(stored, metadata=str(metadata)), schema


def _check_stored_as_named(source: SourceTable, *, dropped: bool) -> None:
    """`dropped` is whether the engine reads the log, and so leaves out a column that only the files still have."""
    for file in source.files:
        if renamed := next((name for name, own in file.names.items() if name != own), None):
            raise NotInPlace(f"its files have another name for the column {renamed}")
        if not dropped and len(pq.read_schema(file.path)) > len(file.names):
            raise NotInPlace("its files hold a column that its log has dropped or replaced")


def _family(kind: pa.DataType) -> str:
    """Within one, every engine converts a value alike."""
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    if pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind):
        return "text"
    if pa.types.is_integer(kind) or pa.types.is_decimal(kind):
        return "exact number"
    if pa.types.is_timestamp(kind):
        return "instant" if kind.tz else "timestamp"
    return "float" if kind in (pa.float32(), pa.float64()) else str(kind)
