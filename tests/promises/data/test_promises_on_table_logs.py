"""A Delta or Iceberg table is what its log says, whatever other files its folder holds."""

import json
import shutil
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from deltalake import DeltaTable, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog

from benchgate.contracts.errors import BenchgateError
from benchgate.gates.data import Dataset
from benchgate.interfaces.operations.data_check import check_data
from benchgate.reference.outline import find_outline
from benchgate.storage.tables.logs import live_files

ROWS = pa.table({"n": [1, 2, 3, 4], "place": ["a b", "50%/x", None, "a b"]})


def iceberg(folder, rows):
    catalog = SqlCatalog("test", uri="sqlite:///:memory:", warehouse=str(folder.parent))
    catalog.create_namespace("test")
    table = catalog.create_table("test.table", rows.schema, location=f"file://{folder}")
    table.append(rows)
    return table


def write_iceberg(folder, rows, then):
    table = iceberg(folder, rows)
    table.delete() if then == "emptied" else table.overwrite(rows)


def write_delta(folder, rows, then):
    write_deltalake(folder, rows)
    DeltaTable(folder).delete() if then == "emptied" else write_deltalake(folder, rows, mode="overwrite")


def rows_in(folder):
    rows = [
        row | dict(file.partition)
        for file in live_files(folder)
        for row in pq.read_table(file.path, partitioning=None).to_pylist()
    ]
    return sorted(rows, key=lambda row: row["n"])


def refusal(folder):
    with pytest.raises(BenchgateError) as raised:
        live_files(folder)
    return f"{raised.value.code} {raised.value.message}"


@pytest.mark.filterwarnings("ignore:Delete operation")
def test_55_an_emptied_table_is_not_official_and_a_rewritten_one_is(tmp_path):
    dataset = Dataset(find_outline("tpch").load(), 0.01)
    tables = dataset.verify(dataset.generate()).tables
    cases = {
        "supplier": (write_delta, "emptied"),
        "region": (write_delta, "rewritten"),
        "customer": (write_iceberg, "emptied"),
        "nation": (write_iceberg, "rewritten"),
    }
    for name, (write, then) in cases.items():
        rows = pq.read_table(tables[name].files[0])
        plain = [field.with_type(pa.string()) if field.type == pa.string_view() else field for field in rows.schema]
        write(tmp_path / "lake" / name, rows.cast(pa.schema(plain)), then)
    checked = check_data("tpch", tmp_path / "lake", 0.01, lambda *_: None).tables
    assert [name for name in cases if checked[name].official] == ["region", "nation"]
    assert checked["supplier"].differences == ["It has 0 rows instead of 100."]
    assert checked["customer"].rows == 0


def test_55_partition_values_come_from_the_log(tmp_path):
    write_deltalake(folder := tmp_path / "it's 100% #1", ROWS, partition_by=["place"])
    assert rows_in(folder) == ROWS.to_pylist()
    assert live_files(tmp_path) is None


def test_55_a_moved_iceberg_table_is_read_where_it_is(tmp_path):
    table = iceberg(tmp_path / "first", ROWS[:1])
    with table.update_spec() as spec:
        spec.add_identity("place")
    table.append(ROWS[1:])
    assert rows_in((tmp_path / "first").rename(tmp_path / "second #2")) == ROWS.to_pylist()


def test_55_deletion_vectors_are_refused_once_there_are_any(tmp_path):
    write_deltalake(
        folder := tmp_path / "t", ROWS.take([0] * 30), configuration={"delta.enableDeletionVectors": "true"}
    )
    assert len(rows_in(folder)) == 30
    lines = (folder / "_delta_log" / f"{0:020}.json").read_text().splitlines()
    [added] = [action["add"] for action in map(json.loads, lines) if "add" in action]
    vector = {"storageType": "i", "pathOrInlineDv": "^Bg9^0rr910000000000iXQKl0rr91000f55c8Xg0@@D72lkbi5=-{L"}
    actions = [
        {"remove": {"path": added["path"], "dataChange": True}},
        {"add": added | {"deletionVector": vector | {"sizeInBytes": 44, "cardinality": 6}}},
    ]
    (folder / "_delta_log" / f"{1:020}.json").write_text("\n".join(map(json.dumps, actions)))
    assert "it has deletion vectors" in refusal(folder)


def test_55_a_log_that_files_cannot_express_or_that_is_damaged_is_refused(tmp_path):
    with iceberg(tmp_path / "renamed", pa.table({"s": [{"n": 1}]})).update_schema() as schema:
        schema.rename_column("s.n", "m")
    assert "within a struct was renamed or dropped" in refusal(tmp_path / "renamed")
    iceberg(tmp_path / "raced", ROWS)
    [latest] = tmp_path.glob("raced/metadata/00001-*.json")
    shutil.copy(latest, latest.with_name("00001-other.metadata.json"))
    assert "only its catalog knows" in refusal(tmp_path / "raced")
    write_deltalake(tmp_path / "vacuumed", ROWS)
    next(tmp_path.glob("vacuumed/*.parquet")).unlink()
    assert "which is missing" in refusal(tmp_path / "vacuumed")
    for marker in ("empty/_delta_log", "hudi/.hoodie"):
        (tmp_path / marker).mkdir(parents=True)
        assert refusal((tmp_path / marker).parent).startswith("VALIDATION_UNREADABLE_TABLE")


def test_55_without_the_library_the_table_is_refused(tmp_path, monkeypatch):
    write_deltalake(tmp_path / "t", ROWS)
    monkeypatch.setitem(sys.modules, "deltalake", None)
    assert refusal(tmp_path / "t").startswith("TABLE_FORMAT_NOT_INSTALLED")
