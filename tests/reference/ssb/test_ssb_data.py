"""The SSB generator writes ssb-dbgen's data, and nothing else passes for it."""

import hashlib
import json
import shutil

import polars as pl
import pyarrow.parquet as pq
import pytest

from benchgate.contracts.errors import ClientError, ExecutionError
from benchgate.contracts.request import DataRequest
from benchgate.gates.data import Dataset
from benchgate.gates.data.fingerprint import fingerprint, hash_rows
from benchgate.gates.data.inspection import inspect_file
from benchgate.interfaces.operations import data_export as housekeeping
from benchgate.reference.ssb import OUTLINE, generator, sizes
from benchgate.storage.files import sha256

SSB = OUTLINE.load()
TABLES = {table.name: table for table in SSB.tables}


def official(oracles, scale):
    """Below scale 1 the date table is that of scale 1."""
    scales = json.loads((oracles / "ssb" / "tables.json").read_text())["scales"]
    return {**scales[f"{scale:g}"], "date": scales["1"]["date"]}


def files_of(folder, table):
    return sorted((folder / table).iterdir(), key=lambda file: int(file.name.split(".")[1]))


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ssb")
    SSB.generate(0.01, 1, folder)
    return folder


@pytest.mark.parametrize("scale", [0.01, 0.1, pytest.param(1, marks=pytest.mark.exhaustive)])
def test_exported_text_is_ssb_dbgens_byte_for_byte(oracles, tmp_path, scale):
    files = housekeeping.export(DataRequest(benchmark="ssb", scale_factor=scale), "tbl", tmp_path, lambda *_: None)
    digests = {name: sha256(file) for name, file in files.items()}
    for file in files.values():
        file.unlink()
    assert digests == {name: table["sha256"] for name, table in official(oracles, scale).items()}


@pytest.mark.exhaustive
@pytest.mark.parametrize("scale", [2, 10])
def test_larger_scales_have_the_official_digests_and_the_pinned_fingerprints(oracles, tmp_path, scale):
    SSB.generate(scale, 1, tmp_path)
    for name, expected in official(oracles, scale).items():
        digest, hashes = hashlib.sha256(), []
        for file in files_of(tmp_path, name):
            for frame in map(pl.DataFrame, pq.ParquetFile(file).iter_batches()):
                text = frame.write_csv(include_header=False, separator="|", line_terminator="|\n", quote_style="never")
                digest.update(text.encode())
                hashes.append(hash_rows(frame))
        shutil.rmtree(tmp_path / name)
        assert digest.hexdigest() == expected["sha256"], name
        assert fingerprint(hashes) == SSB.pinned_fingerprints(scale)[name]


@pytest.mark.parametrize("scale", [0.01, 0.1, 1, 2, 10])
def test_row_counts_are_known_without_generating(oracles, scale):
    assert SSB.row_counts(scale) == {name: table["rows"] for name, table in official(oracles, scale).items()}
    assert SSB.pinned_fingerprints(scale).keys() == TABLES.keys()


def test_parts_grow_by_one_logarithm_and_are_sold_by_another():
    scales = (1, 2, 3, 7, 8, 100, 1000)
    assert [sizes.parts(scale) // 200_000 for scale in scales] == [1, 2, 2, 3, 4, 7, 10]
    assert [sizes.parts_sold(scale) // 200_000 for scale in scales] == [1, 1, 2, 2, 3, 5, 7]


def test_the_rows_do_not_depend_on_how_generation_is_split(small, tmp_path, monkeypatch):
    monkeypatch.setattr(generator, "ORDERS_PER_FILE", 1700)
    for part in (3, 1, 2):
        generator.generate(0.01, part, 3, tmp_path)
    assert len(files_of(tmp_path, "lineorder")) == 9
    for name in TABLES:
        assert pl.read_parquet(files_of(tmp_path, name)).equals(pl.read_parquet(files_of(small, name)))


def test_the_smallest_scale_is_verified_by_way_of_a_pinned_one():
    dataset = Dataset(SSB, 0.001)
    data = dataset.verify(dataset.generate())
    assert (data.pinned, data.control_scale, data.tables["supplier"].rows) == (False, 0.01, 2)


def test_a_scale_between_thousandths_is_refused():
    with pytest.raises(ClientError, match=r"Use 0\.013"):
        OUTLINE.check_scale(0.0125)


@pytest.mark.parametrize(
    ("table", "column", "value"),
    [
        ("lineorder", "lo_custkey", 3),
        ("lineorder", "lo_suppkey", 21),
        ("lineorder", "lo_partkey", 2001),
        ("lineorder", "lo_orderdate", 19930231),
        ("lineorder", "lo_revenue", 1),
        ("customer", "c_city", "PERU     0"),
        ("supplier", "s_region", "ASIA"),
        ("part", "p_brand1", "MFGR#551"),
        ("date", "d_month", "August"),
    ],
)
def test_one_value_outside_its_domain_fails_the_schema(small, tmp_path, table, column, value):
    rows = pl.read_parquet(files_of(small, table))
    rows[0, column] = value
    rows.write_parquet(tmp_path / "rows.parquet")
    with pytest.raises(ExecutionError, match=f"Table {table} is not the official data: a row with"):
        inspect_file(SSB, 0.01, TABLES[table], tmp_path / "rows.parquet")
