"""SSB's queries, their constants, their answers and the metric."""

import subprocess
import sys
from math import prod
from pkgutil import resolve_name

import duckdb
import polars as pl
import pytest
from helpers import cli_json

from benchgate.contracts.sample import Sample
from benchgate.gates.answers import first_mismatch, is_empty
from benchgate.reference.benchmark import RunSpec
from benchgate.reference.ssb import OUTLINE
from benchgate.reference.ssb.parameters import any_trade, parameters
from benchgate.reference.ssb.words import BRANDS, CITIES_OF

SSB = OUTLINE.load()
SEEDS = range(1, 200)


@pytest.fixture(scope="module")
def scale_one(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ssb")
    SSB.generate(1, 1, folder)
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        for table in SSB.tables:
            connection.read_parquet(f"{folder / table.name}/*.parquet").create_view(table.name)
        yield connection, {table.name: pl.scan_parquet(folder / table.name) for table in SSB.tables}


def answer(connection, query):
    return connection.sql(query.statements[0]).to_arrow_table()


@pytest.mark.parametrize("name", OUTLINE.queries)
def test_the_reference_answer_is_the_official_one(oracles, name):
    (ours,) = SSB.reference_answers(SSB.query(name, 1, None))
    theirs = pl.read_csv(oracles / "ssb" / "answers" / f"{name.lower()}.csv")
    assert (ours.column_names, pl.DataFrame(ours).rows()) == (theirs.columns, theirs.rows())


@pytest.mark.parametrize("name", OUTLINE.queries)
def test_sql_gives_the_reference_answer_and_the_dataframe_agrees_on_other_constants(scale_one, name):
    connection, frames = scale_one
    paper, varied = SSB.query(name, 1, None), SSB.query(name, 1, 11)
    rules = SSB.answer_rules(paper)
    assert first_mismatch([answer(connection, paper)], SSB.reference_answers(paper), rules) is None
    found = resolve_name(varied.dataframe)(frames, *varied.parameters).collect().to_arrow()
    assert not is_empty(found)
    assert first_mismatch([found], [answer(connection, varied)], rules) is None


@pytest.mark.parametrize("name", [name for name in OUTLINE.queries if not name.startswith("Q1")])
def test_a_wrong_sort_on_the_last_key_is_a_wrong_answer(name):
    query = SSB.query(name, 1, None)
    (expected,) = SSB.reference_answers(query)
    swapped = expected.take([1, 0, *range(2, expected.num_rows)])
    assert first_mismatch([swapped], [expected], SSB.answer_rules(query))


def test_a_dataframe_sum_of_no_rows_is_null_as_in_sql(scale_one):
    query = SSB.query("Q1.1", 1, None)
    assert resolve_name(query.dataframe)(scale_one[1], "1980", "1", "3").collect().rows() == [(None,)]


def test_varied_constants_keep_the_expected_selectivity():
    for seed in SEEDS:
        month, low, high, least, most = map(int, parameters("Q1.2", 10, seed))
        assert (199201 <= month <= 199807, 1 <= month % 100 <= 12) == (True, True)
        assert (len(range(11)[low : high + 1]), len(range(1, 51)[least - 1 : most])) == (3, 10)
        week, year, *_ = map(int, parameters("Q1.3", 10, seed))
        assert (2 <= week <= 52, 1992 <= year <= 1997) == (True, True)
        first, last, _ = parameters("Q2.2", 10, seed)
        assert sum(first <= brand <= last for brand in BRANDS) == 8
        city, other = parameters("Q3.3", 10, seed)
        assert (city[:9], city != other) == (other[:9], True)


@pytest.mark.parametrize("name", OUTLINE.queries)
def test_consecutive_seeds_give_other_constants(name):
    drawn = [parameters(name, 10, seed) for seed in SEEDS]
    assert sum(drawn[at] == drawn[at - 1] for at in range(1, len(drawn))) < len(drawn) / 3


def test_trade_between_two_cities_is_foretold_without_the_data(scale_one):
    connection, _ = scale_one
    cities = CITIES_OF["JORDAN"]
    trades = connection.sql(
        """select distinct c_city, s_city from lineorder, customer, supplier where lo_custkey = c_custkey
        and lo_suppkey = s_suppkey and lo_orderdate // 100 = 199402 and c_nation = 'JORDAN' and s_nation = 'JORDAN'"""
    ).fetchall()
    traded = {city: (city, city) in trades for city in cities}
    assert set(traded.values()) == {True, False}
    assert {city: any_trade([city], "Feb1994") for city in cities} == traded


def test_q3_4_is_drawn_again_where_it_would_select_nothing(scale_one):
    first_draw, second_draw = (SSB.query("Q3.4", scale, 18) for scale in (10, 1))
    assert is_empty(answer(scale_one[0], first_draw))
    assert not is_empty(answer(scale_one[0], second_draw))


def test_every_pass_has_constants_of_its_own(tmp_path):
    passes = SSB.passes(RunSpec(10, OUTLINE.phases, OUTLINE.queries, 3, 2, 0, 5), tmp_path)
    assert [each.phase for each in passes] == ["warmup"] * 2 + ["power"] * 3
    assert {tuple(query.id for query in each.operations) for each in passes} == {OUTLINE.queries}
    assert len({each.operations[2].parameters for each in passes}) == 5


def test_the_metric_is_the_geometric_mean_of_the_slowest_iteration():
    milliseconds = [1, 2, 4, 3, 9, 27, 1, 1, 4, 4, 10, 100, 1000]
    samples = [
        Sample(phase=phase, iteration=n, stream=0, query=query, parameters=[], start=0, seconds=ms * by / 1e3, rows=1)
        for phase, n, by in (("power", 1, 0.5), ("power", 2, 1), ("power", 3, 0.9), ("warmup", 1, 50))
        for query, ms in zip(OUTLINE.queries, milliseconds, strict=True)
    ]
    score = SSB.score(1, samples, 0)
    assert score.reported == 2
    assert list(score.iterations[1]) == list(OUTLINE.metrics)
    assert list(score.iterations[1].values()) == pytest.approx([prod(milliseconds) ** (1 / 13), 2, 9, 2, 100], abs=1e-3)


def test_the_command_line_prints_a_query_and_refuses_another_benchmarks():
    assert cli_json("query", "SSB", "2.2")["parameters"] == ["MFGR#2221", "MFGR#2228", "ASIA"]
    assert cli_json("query", "ssb", "6", exit_code=2)["error"]["code"] == "VALIDATION_UNKNOWN_QUERY"


def test_rendering_a_query_loads_no_heavy_library():
    script = (
        "import sys; from benchgate.reference.ssb import OUTLINE; print('pydantic' in sys.modules);"
        "OUTLINE.load().query('Q3.4', 1, 3); print(sorted({'numpy', 'polars', 'pyarrow'} & set(sys.modules)))"
    )
    assert subprocess.check_output([sys.executable, "-P", "-c", script], text=True).split() == ["False", "[]"]
