"""The columns and live files of a Delta or Iceberg table.

Its folder also holds deleted and rewritten files, and a file has the names and types of its day. So the log decides.
"""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote, urlsplit

from ...contracts.errors import BenchgateError, ClientError, PlatformError, install_command
from . import DataFile

if TYPE_CHECKING:
    import pyarrow as pa

MARKERS = {
    "Delta": "_delta_log",
    "Iceberg": "metadata/*.metadata.json*",
    "Hudi": ".hoodie",
    "Paimon": "schema/schema-0",
    "Spark streaming": "_spark_metadata",
}
# The Delta reader features that leave a file's rows and columns as they are, or whose use is checked by itself.
DELTA_FEATURES = {"timestampNtz", "v2Checkpoint", "vacuumProtocolCheck", "deletionVectors", "columnMapping"}
DELTA_FEATURES |= {"variantType", "variantType-preview"}


class LogColumn(NamedTuple):
    name: str
    type: "pa.DataType"
    field_id: int | None  # finds it in a file that has field ids
    stored_as: tuple[str, ...] | None  # the names that find it in any other file, if the log has them


class TableLog(NamedTuple):
    columns: tuple[LogColumn, ...]
    files: tuple[DataFile, ...]


Listing = tuple[list[LogColumn], list[tuple[Path, Mapping[str, object]]]]  # with each file, its partition's values


class Unsupported(Exception):
    """Why the table is not a plain list of Parquet files."""


def table_format(folder: Path) -> str | None:
    """The name of the format, if the folder is a table with a log."""
    return next((name for name, marker in MARKERS.items() if any(folder.glob(marker))), None)


def live_files(folder: Path) -> list[DataFile] | None:
    return list(log.files) if (log := read_log(folder)) else None


def read_log(folder: Path) -> TableLog | None:
    """The table's latest version, or None if the folder has no log. Reads nothing outside the folder."""
    if not (kind := table_format(folder)):
        return None
    try:
        if kind not in READERS:
            raise Unsupported("only the logs of Delta and Iceberg tables are read")
        columns, listed = READERS[kind](folder.resolve())
        files = (_live_file(folder, name, values, columns) for name, values in sorted(listed, key=lambda file: file[0]))
        return TableLog(tuple(columns), tuple(files))
    except ImportError as error:
        raise PlatformError(
            "TABLE_FORMAT_NOT_INSTALLED",
            f"{folder} is a table in the {kind} format, and the library that reads its log is missing ({error.name}).",
            "The folder may also hold deleted rows, so its files cannot be read without the log.",
            f"Run: {install_command('deltalake', 'pyiceberg', extra='lakehouse')}",
        ) from error
    except Unsupported as reason:
        raise _refusal(folder, kind, str(reason), "Its files alone do not give the table's rows.") from None
    except Exception as error:  # each library has many errors of its own, with no common base
        reason = f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"
        raise _refusal(
            folder, kind, reason, "It is damaged, was copied only in part, or uses a newer feature."
        ) from error


def _refusal(folder: Path, kind: str, reason: str, cause: str) -> BenchgateError:
    message = f"The {kind} table {folder} cannot be read: {reason}."
    action = "Write the table out as plain Parquet with the engine that made it, and give that folder."
    return ClientError("VALIDATION_UNREADABLE_TABLE", message, cause, action, format=kind)


def _live_file(folder: Path, name: Path, values: Mapping[str, object], columns: Sequence[LogColumn]) -> DataFile:
    import pyarrow.parquet as pq

    if not (path := folder / name).is_file():
        raise FileNotFoundError(f"its log lists {name}, which is missing")
    fields = pq.read_schema(path)
    by_id = {int(own): each.name for each in fields if (own := (each.metadata or {}).get(b"PARQUET:field_id"))}
    by_name = {each.lower(): each for each in fields.names}
    names, partition = {}, {}
    for column in columns:
        if by_id and column.field_id is not None:
            found = by_id.get(column.field_id)
        elif column.stored_as is None:
            raise Unsupported(f"{name} has no field ids, and the table has no name mapping")
        else:
            found = next((by_name[each.lower()] for each in column.stored_as if each.lower() in by_name), None)
        if found is not None:
            names[column.name] = found
        elif isinstance(value := values.get(column.name), bytes):
            raise Unsupported(f"it is partitioned by the binary column {column.name}")
        else:
            partition[column.name] = None if value is None else str(value)
    return DataFile(path, partition, names, in_log=True)


def _within(root: str, location: str) -> Path:
    """A log's absolute location, as a path within the table's folder."""
    inner, outer = (Path(re.sub(r"^file:(//)?", "", each)) for each in (location, root))
    if not inner.is_relative_to(outer) or ".." in inner.parts:
        raise Unsupported(f"its log lists {location[:200]}, which is outside its folder")
    return inner.relative_to(outer)


def _delta(folder: Path) -> Listing:
    import pyarrow as pa
    from deltalake import DeltaTable

    table = DeltaTable(folder.as_uri())
    features = set(table.protocol().reader_features or ())
    if unknown := features - DELTA_FEATURES:
        raise Unsupported(f"it uses {', '.join(sorted(unknown))}")
    if "deletionVectors" in features and any(batch.num_rows for batch in table.deletion_vectors()):
        raise Unsupported("it has deletion vectors, so its files hold rows that were deleted")
    mapping = table.metadata().configuration.get("delta.columnMapping.mode", "none")
    partitioned, schema = table.metadata().partition_columns, table.schema()
    if mapping != "none" and schema.to_json().count("delta.columnMapping.physicalName") > len(schema.fields):
        raise Unsupported("it uses column mapping within a struct")
    columns, files = [], []
    for field, kind in zip(schema.fields, pa.schema(schema.to_arrow()).types, strict=True):
        stored_as = field.name if mapping == "none" else field.metadata["delta.columnMapping.physicalName"]
        field_id = int(field.metadata["delta.columnMapping.id"]) if mapping == "id" else None
        in_log = field.name in partitioned  # which overrules a column of that name in a file
        columns.append(LogColumn(field.name, kind, None if in_log else field_id, () if in_log else (stored_as,)))
    for added in pa.table(table.get_add_actions(flatten=True)).to_pylist():
        uri = added["path"] if urlsplit(added["path"]).scheme else str(folder / unquote(added["path"]))
        location = unquote(uri) if uri.startswith("file:") else uri
        files.append((_within(str(folder), location), {name: added[f"partition.{name}"] for name in partitioned}))
    return columns, files


def _iceberg(folder: Path) -> Listing:
    from pyarrow.fs import LocalFileSystem
    from pyiceberg.io.pyarrow import PyArrowFile, PyArrowFileIO, schema_to_pyarrow
    from pyiceberg.schema import index_by_id
    from pyiceberg.serializers import FromInputFile
    from pyiceberg.table import DataScan
    from pyiceberg.transforms import IdentityTransform

    def opened(path: Path) -> PyArrowFile:
        return PyArrowFile(str(path), str(path), LocalFileSystem())

    metadata = FromInputFile.table_metadata(opened(iceberg_metadata_file(folder / "metadata")))

    class InFolder(PyArrowFileIO):
        """Iceberg records absolute locations, and the folder may be a copy, even of a bucket."""

        def new_input(self, location: str) -> PyArrowFile:
            return opened(folder / _within(metadata.location, location))

    schema = metadata.schema()
    names = {field_id: field.name for field_id, field in index_by_id(schema).items()}
    kept = (field for each in metadata.schemas for field in each.fields if field.field_id in names)
    nested = (inner for field in kept for inner in index_by_id(field.field_type).values())
    if any(names.get(field.field_id) != field.name for field in nested):
        raise Unsupported("a field within a struct was renamed or dropped")
    if any(field.initial_default is not None for field in schema.fields):
        raise Unsupported("a column has a default value that older files lack")
    mapped = {each.field_id: tuple(each.names) for each in metadata.name_mapping() or ()}
    columns, files = [], []
    for field, kind in zip(schema.fields, schema_to_pyarrow(schema, include_field_ids=False).types, strict=True):
        columns.append(LogColumn(field.name, kind, field.field_id, mapped.get(field.field_id, ()) if mapped else None))
    for task in DataScan(metadata, InFolder()).plan_files():
        if task.delete_files:
            raise Unsupported("it has delete files or deletion vectors, so its files hold rows that were deleted")
        if task.file.file_format != "PARQUET":
            raise Unsupported(f"it has {task.file.file_format.value} files")
        partition = {
            names[field.source_id]: value
            if (value := task.file.partition[position]) is None or isinstance(value, bytes)
            else field.transform.to_human_string(schema.find_type(field.source_id), value)
            for position, field in enumerate(metadata.specs()[task.file.spec_id].fields)
            if isinstance(field.transform, IdentityTransform) and field.source_id in names
        }
        files.append((_within(metadata.location, task.file.file_path), partition))
    return columns, files


def iceberg_metadata_file(folder: Path) -> Path:
    """The one with the highest version. Without the catalog, nothing else says which is current."""
    files = [file for file in folder.glob("*.metadata.json*") if not file.name.startswith(".")]
    versions = {file: int(found[1]) if (found := re.match(r"v?(\d+)[-.]", file.name)) else -1 for file in files}
    latest = sorted(file for file in files if versions[file] == max(versions.values()))
    if len(latest) > 1:
        raise Unsupported(f"only its catalog knows whether {latest[0].name} or {latest[1].name} is current")
    return latest[0]


def iceberg_location(metadata_file: Path) -> str:
    """Where the table was written. Its log names every file by that."""
    from pyiceberg.io.pyarrow import PyArrowFileIO
    from pyiceberg.serializers import FromInputFile

    location = FromInputFile.table_metadata(PyArrowFileIO().new_input(str(metadata_file))).location
    return re.sub(r"^file:(//)?", "", location)


READERS = {"Delta": _delta, "Iceberg": _iceberg}
