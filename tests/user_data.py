"""Write a workload's data files, and read them as a run would."""

from dataclasses import replace

import pyarrow.parquet as pq
import pytest

from benchgate.contracts.errors import ClientError
from benchgate.gates.data import Dataset
from benchgate.reference.outline import find_outline
from benchgate.workloads.data.discovery import find_tables
from benchgate.workloads.data.options import TableOptions
from benchgate.workloads.data.source import FolderSource, read_data


def write(folder, files):
    """`files` maps a path to text, bytes or an Arrow table."""
    for name, content in files.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        else:
            pq.write_table(content, path)
    return folder


def read(folder, tables=None, dialect="duckdb"):
    return read_data(find_tables(folder, {name: TableOptions(**own) for name, own in (tables or {}).items()}, dialect))


def rows(data, table="t"):
    return [tuple(row.values()) for row in pq.ParquetFile(data.files[table]).read().to_pylist()]


def kinds(data):
    return {column.name: column.kind for table in data.tables for column in table.columns}


def verified(data):
    outline = replace(find_outline("tpch"), has_generator=False, in_key_order=False)
    dataset = Dataset(FolderSource(outline, data), 1)
    return dataset.verify(dataset.generate())


def refusal(folder, tables=None, dialect="duckdb"):
    with pytest.raises(ClientError) as raised:
        read(folder, tables, dialect)
    return str(raised.value)
