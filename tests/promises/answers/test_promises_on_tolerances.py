"""Rows 96 and 108: an answer may be off by what rounding explains on these rows, and by no more."""

import random
import re
from contextlib import closing
from types import SimpleNamespace

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchgate.contracts.workload import Folder
from benchgate.gates.auditors import Auditors
from benchgate.gates.meaning import Meaning, Roles
from benchgate.platforms.duckdb import DuckDB
from benchgate.reference.outline import find_outline

# Group 0 has no value at a half, so there rounding explains nothing.
ROWS = """select i as id, i % 3 as g, (i * 7 % 40 - 9 + if(i % 3 = 0, 0.25, i % 4 / 4))::double as x,
    (i + 1) * 1e-20 as tiny, ((i + 1) / 100)::decimal(8, 2) as price,
    (i + 1) * 1e-9::float as single from range(48) r(i)"""
HALVES = {
    "away": "round(v, p)",
    "even": "round_even(v, p)",
    "up": "floor(v * 10 ^ p + 0.5) / 10 ^ p",
    "down": "ceil(v * 10 ^ p - 0.5) / 10 ^ p",
    "either": "if(hash(v) % 2 = 0, floor(v * 10 ^ p + 0.5), ceil(v * 10 ^ p - 0.5)) / 10 ^ p",
}


class InProcess:
    """Real DuckDB, which stands in for a worker, and rounds halves as it is told."""

    info, channel = SimpleNamespace(version=duckdb.__version__), SimpleNamespace(closed=False)

    def __init__(self, halves="away"):
        self.database = duckdb.connect(config={"threads": 1})
        self.database.execute(f"create table t as {ROWS}; create macro own(v, p := 0) as {HALVES[halves]}")

    def answer(self, query, limit=None):
        [sql] = query.for_engine(DuckDB).statements
        return [self.database.sql(re.sub(r"(?i)\bround\(", "own(", sql)).to_arrow_table()]

    def close(self):
        pass


@pytest.fixture
def judge(tmp_path):
    """Given the files of a workload on the table t: the workload, and an auditor."""
    with closing((engine := InProcess()).database):

        def judge(files):
            pq.write_table(engine.database.table("t").to_arrow_table(), tmp_path / "t.parquet")
            for name, text in files.items():
                (tmp_path / name).parent.mkdir(exist_ok=True)
                (tmp_path / name).write_text(text)
            workload = find_outline(Folder(tmp_path)).load()
            return workload, Auditors(
                ["duckdb"], workload, None, lambda _: engine, platforms={"duckdb": lambda _: None}
            )

        yield judge


def with_value(answer, row, change):
    values = [float(each) for each in answer["v"].to_pylist()]
    values[row] = change(values[row])
    return [answer.set_column(answer.column_names.index("v"), "v", pa.array(values))]


def nested(luck):
    """A query for id and v, where v never falls if a half is rounded up."""
    sql = f"select id, g, round({luck.choice(['x', 'x * 3', 'x + 1'])}) as v from t"
    layers = [
        "select id, g, v * 0.001 as v from ({})",
        "select id, g, v / 7 + 100 as v from ({})",
        "with c{n} as ({}) select id, g, case when v > 14 then 1.5e0 else 0 end as v from c{n}",
        "select id, g, sum(v) over (partition by g order by id) as v from ({})",
        "select id, g, v from ({}) union all select id + 100 * {n}, g, x from t",
        "select g as id, g, avg(v) as v from ({}) group by g",
        "select g as id, g, sum(v) as v from ({}) group by g",
        "select id, g, (select max(v) from ({}) s where s.g = t.g) + x as v from t",
    ]
    for n, layer in enumerate(luck.sample(layers, luck.randint(1, 3)), 1):
        sql = layer.format(sql, n=10**n)
    return f"select id, g, v from ({sql}) order by id"


@pytest.mark.parametrize("seed", range(6))
def test_96_an_error_just_beyond_what_rounding_explains_is_rejected_and_any_way_of_rounding_passes(judge, seed):
    luck = random.Random(seed)
    workload, auditors = judge({"q.sql": nested(luck)})
    query = workload.query("q", 1, None)
    answers = {halves: InProcess(halves).answer(query)[0] for halves in HALVES}
    assert [halves for halves, answer in answers.items() if auditors.check(query, [answer]).mismatch] == []
    for row in (0, luck.randrange(answers["up"].num_rows)):
        for halves, sign in (("up", 1), ("down", -1)):
            planted = with_value(answers[halves], row, lambda v, sign=sign: v + sign * 1e-6 * (abs(v) or 1))
            assert auditors.check(query, planted).mismatch, (row, halves)


def test_96_halves_may_also_decide_groups_filters_and_order(judge):
    texts = [
        "select round(x) as v, count(*) from t group by 1",
        "select id from t where round(x) % 2 = 0",
        "select id, round(x) as v from t order by v desc, id limit 9",
        "select g, sum(round(x) - round(x * 3)) as v from t group by g",
        "select id, round(x)::int as v from t",
    ]
    workload, auditors = judge({f"q{number}.sql": sql for number, sql in enumerate(texts)})
    for number, sql in enumerate(texts):
        query = workload.query(f"q{number}", 1, None)
        for halves in ("even", "down", *["either"] * (number >= 2)):
            assert not auditors.check(query, InProcess(halves).answer(query)).mismatch, (sql, halves)


@pytest.mark.parametrize(
    ("value", "wrong"),
    [
        ("avg(case when round(x) > 15 then 1 else 0 end)", lambda v: 0),
        ("round(avg(x) + 0.01, 1)", lambda v: v + 0.1),
        ("avg(case when price > 0 then tiny end)", lambda v: 0),
        ("sum(price) / 100000000", lambda v: 0),
        ("avg(price) / 1000", lambda v: v + 1e-7),
        ("round(sum(price) + 9000000000.005::decimal(18, 3), 2)", lambda v: v + 0.01),
        ("sum(tiny)", lambda v: 0),
        ("covar_pop(tiny, id)", lambda v: 0),
        ("max(single)", lambda v: 0),
    ],
)
def test_96_no_other_tolerance_is_wider_than_its_cause(judge, value, wrong):
    workload, auditors = judge({"q.sql": f"select {value} as v from t"})
    [answer] = InProcess().answer(query := workload.query("q", 1, None))
    assert not auditors.check(query, [answer]).mismatch
    assert auditors.check(query, with_value(answer, 0, wrong)).mismatch


@pytest.mark.parametrize(
    "value", ["corr(g, id // 3)", "covar_pop(g, id // 3)", "regr_slope(g, id // 3)", "avg((g - 1) * 0.1e0)"]
)
def test_108_what_should_be_zero_may_be_off_by_the_noise_of_its_terms(judge, value):
    workload, auditors = judge({"q.sql": f"select {value} as v from t"})
    [answer] = InProcess().answer(query := workload.query("q", 1, None))
    passes = [
        not auditors.check(query, with_value(answer, 0, lambda _, v=v: v)).mismatch for v in (0, -1.3e-17, 1.3e-10)
    ]
    assert passes == [True, True, False]


def test_108_text_in_a_stated_answer_stays_text_and_a_number_keeps_its_places(judge):
    texts = ["1.50", "007", "1e3", "true", "2024-01-02T03:04:05", "01/02/2024", "+5"]
    columns = ", ".join(f"'{text}' || left(id::text, 0)" for text in texts)
    right = [*texts, "0.2540", "0", "2024-01-02", "true"]
    rows = {"right": right, "text": ["1.5", *right[1:]], "places": [*texts, "0.2500", *right[-3:]]}
    sql = f"select {columns}, x * 0 + 0.25401, x * 0, date '2024-01-02', id = 0 from t where id = 0"
    header = ",".join("a" * len(right))
    files = {f"answers/{name}.csv": f"{header}\n{','.join(row)}\n" for name, row in rows.items()}
    workload, _ = judge(files | {f"{name}.sql": sql for name in rows})
    roles = Roles(DuckDB, is_source=True, independent=[], source=None)
    meaning = Meaning(roles, None, workload, None, None)
    wrong = {}
    for name in rows:
        query = workload.query(name, 1, None)
        wrong[name] = bool(meaning.check(query, InProcess().answer(query)).mismatch)
    assert wrong == {"right": False, "text": True, "places": True}
