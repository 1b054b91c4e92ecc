"""Each test here is named for a row of docs/method/promises.md, and runs for each benchmark that the row covers."""

import shutil
from dataclasses import dataclass

import pytest

from benchgate.reference.outline import find_outline
from benchgate.storage.caches import DATA


@dataclass(frozen=True)
class Subject:
    name: str
    facts: str  # a large table
    price: str  # a column of it that no schema rule ties to another
    small: str  # a small table
    rule: tuple[str, str]  # a table, and a column of it that cannot be negative
    queries: tuple[str, str, str]  # the first has sorted groups with sums
    empty: tuple[str, int]  # a query, and a seed with which it selects nothing at scale 0.01
    tied: tuple[str, str]  # a query, and SQL of its shape in which rows always tie
    foreign: str  # the name of another benchmark's query

    @property
    def query(self):
        return self.queries[0]

    @property
    def benchmark(self):
        return find_outline(self.name).load()

    def file(self, table):
        return DATA.folder(self.name, 0.01) / table / f"{table}.1.parquet"


SUBJECTS = {
    "tpch": Subject(
        *("tpch", "lineitem", "l_extendedprice", "nation", ("part", "p_size"), ("Q13", "Q4", "Q6"), ("Q17", 4)),
        ("Q3", "select l_orderkey, l_tax, l_returnflag, l_linenumber from lineitem order by 2 desc, 3 limit 10"),
        "Q23",
    ),
    "ssb": Subject(
        *("ssb", "lineorder", "lo_orderdate", "supplier", ("part", "p_size"), ("Q4.1", "Q1.1", "Q2.1"), ("Q3.4", 7)),
        ("Q2.1", "select c_custkey, c_region, c_mktsegment from customer order by 2, 3"),
        "Q1",
    ),
    "tpcds": Subject(
        *("tpcds", "store_sales", "ss_net_profit", "reason", ("time_dim", "t_hour"), ("Q43", "Q3", "Q42"), ("Q84", 7)),
        ("Q3", "select d_date_sk, d_year, d_moy from date_dim order by d_year desc, d_moy limit 10"),
        "Q1.1",
    ),
}


# The other promises rest on code that all benchmarks share, so CI tries them on TPC-H alone.
BY_BENCHMARK = {"ssb": ("answers", "data", "loads"), "tpcds": ()}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in (item for item in items if item.get_closest_marker("slow") and hasattr(item, "callspec")):
        tried = BY_BENCHMARK.get(item.callspec.params.get("subject"))
        if tried is not None and item.path.stem.removeprefix("test_promises_on_") not in tried:
            item.add_marker(pytest.mark.exhaustive)


@pytest.fixture(params=["tpch", *(pytest.param(name, marks=pytest.mark.slow) for name in ("ssb", "tpcds"))])
def subject(request):
    return SUBJECTS[request.param]


@pytest.fixture
def run(run, subject, home, request):
    """The power test of the subject's first query, in a home that has its verified data."""
    if subject.name == "tpcds":
        for cache in ("keys", "kits", "data", "refresh"):
            shutil.copytree(request.getfixturevalue("tpcds_home") / cache, home / cache, dirs_exist_ok=True)
    elif subject.name == "ssb":
        shutil.copytree(request.getfixturevalue("ssb_home") / "data", home / "data", dirs_exist_ok=True)
    usual = {"benchmark": subject.name, "queries": [subject.query], "phases": ["power"]}
    return lambda **chosen: run(**usual | chosen)


@pytest.fixture(scope="session")
def ssb_home(first_home, tmp_path_factory):
    from benchgate.gates.data import Dataset

    path = tmp_path_factory.mktemp("ssb home")
    shutil.copytree(first_home / "keys", path / "keys")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BENCHGATE_HOME", str(path))
        dataset = Dataset(SUBJECTS["ssb"].benchmark, 0.01)
        dataset.verify(dataset.generate())
    return path
