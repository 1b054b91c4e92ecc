"""Polars keeps the engine contract, and its expressions give the answers of the SQL."""

from decimal import Decimal

import polars as pl
import pytest
from every_query import assert_every_query_was_audited

from benchgate.contracts.workload import Query
from benchgate.platforms.contract import EngineContract
from benchgate.platforms.contract.data import query
from benchgate.reference.tpch import frames


class TestPolars(EngineContract):
    platform = "polars"
    profiles = True
    real_data = True
    cancels = False
    # A larger cross join never yields to Polars's scheduler, and starves every other query.
    busy = query("select sum(a.n * b.n % 1009) from numbers a cross join (select n from numbers where n < 20000) b")

    def test_the_streaming_engine_is_the_default_and_can_be_changed(self, rig):
        assert rig.worker.info.settings["engine"] == "streaming"
        assert rig.start(engine="in-memory").info.settings["engine"] == "in-memory"


@pytest.mark.slow
class TestPolarsDataFrame(TestPolars):
    platform = "polars-df"

    def test_the_expressions_run_and_the_sql_does_not(self, rig):
        both = Query("Both", ("2",), ("select 'from the SQL'",), "frames_of_samples:price_of")
        assert rig.worker.answer(both)[0].to_pylist() == [{"s_price": Decimal("0.07")}]


@pytest.mark.parametrize("platform", ["polars", "polars-df"])
@pytest.mark.slow
def test_tpch_passes_every_gate(run, platform):
    result = run(platform=platform)
    assert_every_query_was_audited(result)
    assert any("not the specification's SQL" in each for each in result.deviations) == (platform == "polars-df")


def test_a_sum_over_no_rows_is_null_as_in_sql():
    numbers = dict.fromkeys(("l_extendedprice", "l_discount", "l_quantity"), pl.Decimal(15, 2))
    lineitem = pl.LazyFrame(schema={"l_shipdate": pl.Date, **numbers})
    assert frames.q6({"lineitem": lineitem}, "1994-01-01", ".06", "24").collect().rows() == [(None,)]
