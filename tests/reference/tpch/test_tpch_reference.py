"""Our TPC-H against the output of the TPC's own tools."""

import hashlib
import json
from decimal import Decimal

import polars as pl
import pytest

from benchgate.contracts.errors import ClientError
from benchgate.contracts.request import DataRequest
from benchgate.gates.answers import compare
from benchgate.interfaces.operations.data_export import export
from benchgate.reference.outline import LISTED_SCALES, find_outline
from benchgate.reference.tpch import sizes
from benchgate.reference.tpch.parameters import STREAM_ORDERS
from benchgate.reference.tpch.refresh import refresh_pairs
from benchgate.storage.files import sha256

TPCH = find_outline("tpch").load()


def slow(value):
    return pytest.param(value, marks=pytest.mark.slow)


def exhaustive(value):
    return pytest.param(value, marks=pytest.mark.exhaustive)


@pytest.fixture
def oracle(oracles):
    return lambda name: json.loads((oracles / "tpch" / f"{name}.json").read_text())


def test_parameters_and_stream_orders_are_qgens(oracle):
    qgen = oracle("qgen")
    for case in [*qgen["cases"], {"seed": None, "scale_factor": 1, "values": qgen["qualification"]}]:
        ours = {n: list(TPCH.query(f"Q{n}", case["scale_factor"], case["seed"]).parameters) for n in case["values"]}
        assert ours == case["values"]
    assert list(map(list, STREAM_ORDERS)) == qgen["stream_orders"]


@pytest.mark.parametrize("scale", [0.01, *LISTED_SCALES])
@pytest.mark.parametrize("seed", [None, 5])
def test_q11s_fraction_follows_the_scale(scale, seed):
    query = TPCH.query("Q11", scale, seed)
    assert abs(Decimal(query.parameters[1]) - Decimal("0.0001") / Decimal(str(scale))) <= Decimal("0.5e-10")
    assert f"* {query.parameters[1]}\n" in query.statements[0]
    assert Decimal(query.parameters[1]) > 0
    assert "e" not in query.parameters[1].lower()


@pytest.mark.parametrize("scale", [0.01, slow(0.1), exhaustive(1)])
def test_data_with_the_pinned_fingerprints_is_dbgens_byte_for_byte(oracle, tmp_path, scale):
    assert TPCH.pinned_fingerprints(scale)
    files = export(DataRequest(scale_factor=scale), "tbl", tmp_path / "out", lambda *_: None)
    official = oracle("tables")["scale_factors"][f"{scale:g}"]
    assert {name: sha256(file) for name, file in files.items()} == {name: t["sha256"] for name, t in official.items()}


def test_four_scales_have_pinned_fingerprints_for_every_table():
    assert [len(TPCH.pinned_fingerprints(scale)) for scale in (0.01, 0.1, 1, 10)] == [8] * 4


@pytest.mark.parametrize("scale", [0.01, slow(0.1), slow(1), exhaustive(10)])
def test_refresh_sets_are_dbgens_byte_for_byte(oracle, tmp_path, scale):
    official = oracle("refresh")["scale_factors"][f"{scale:g}"]
    for number, (rf1, rf2) in enumerate(refresh_pairs(scale, 4, tmp_path), 1):
        for name, staged in zip(("orders", "lineitem", "delete"), (*rf1.staged, *rf2.staged), strict=True):
            rows = TPCH.as_generator_prints(pl.scan_parquet(staged.file)).collect()
            text = rows.write_csv(include_header=False, separator="|", line_terminator="|\n", quote_style="never")
            assert hashlib.sha256(text.encode()).hexdigest() == official[str(number)][name]["sha256"], (number, name)


@pytest.mark.parametrize("name", TPCH.outline.queries)
def test_the_reference_answers_are_the_published_ones(oracles, name):
    query = TPCH.query(name, 1, None)
    [ours], [rules] = TPCH.reference_answers(query), TPCH.answer_rules(query)
    lines = (oracles / "tpch" / "answers" / f"{name.lower()}.out").read_text().splitlines()[1:]
    published = pl.DataFrame(
        [[cell.strip() for cell in line.split("|")] for line in lines if line.strip()], orient="row"
    )
    mine = pl.DataFrame(ours)
    numeric = {
        column: pl.Decimal(38, 8)
        for column, kind in zip(published.columns, mine.dtypes, strict=True)
        if kind.is_numeric()
    }
    assert compare(ours, published.cast(numeric).to_arrow(), rules, qualifying=True) is None
    for column, position in ((column, published.columns.index(column)) for column in numeric):
        gap = (mine[:, position].cast(pl.Float64) - published[column].cast(pl.Float64)).abs().max()
        assert gap <= (0.04 if name == "Q17" else 0.0051)  # the published Q17 is itself off


@pytest.mark.parametrize(("scale", "lines"), [(0.01, 60_175), (1, 6_001_215), (10, 59_986_052), (30, 179_998_372)])
def test_the_exact_number_of_lineitems_is_known_beforehand(scale, lines):
    assert TPCH.row_counts(scale)["lineitem"] == lines


def test_the_least_number_of_streams_grows_with_the_scale():
    assert [sizes.check_streams(scale, None, 3) for scale in (0.01, 5, *LISTED_SCALES)] == [2, 2, *range(2, 10)]
    with pytest.raises(ClientError, match="999 exist"):
        sizes.check_streams(1, 64, 100)
