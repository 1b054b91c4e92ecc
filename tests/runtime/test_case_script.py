"""The text of a case that could not be confirmed, or that is too large to write out."""

import duckdb
import pyarrow as pa

from benchgate.contracts.answer_check import Attempt
from benchgate.contracts.evidence import PlatformInfo
from benchgate.contracts.tables import Column, Table
from benchgate.contracts.workload import Query
from benchgate.gates.shrinking.parts import Part
from benchgate.runtime.plans.benchmark import make_plan
from benchgate.runtime.reproducers.script import MOST_ROWS_WRITTEN, Script
from benchgate.runtime.reproducers.trials import Shown


def test_an_engines_words_stay_comments_and_a_large_table_goes_beside_the_script(tmp_path):
    query, file = Query("Q6", (), ("select count(*) from t -- the end",)), tmp_path / "Q6.sql"
    rows = [{"row": 1, "found": ["1"], "expected": ["2"]}]
    failure = Attempt(query="Q6", seed=None, parameters=[], status="wrong", detail="bad;\rdrop table t;", rows=rows)
    subset = {"t": Part(Table("t", (Column("n", "int64"),)), pa.table({"n": range(MOST_ROWS_WRITTEN + 1)}))}
    platform = PlatformInfo(name="duckdb", version="1")
    script = Script(make_plan({}), platform, query, query.statements, subset, Shown(failure, None, None))
    script.write_large_tables(file)
    text = script.text(file, confirmed=False, note="")
    assert duckdb.connect().execute(text).fetchall() == [(0,)]
    assert text.count(";\n") == 2
    assert all(words in text for words in ("Not confirmed", "-- expected  2", "100,001 rows from Q6.t.parquet"))
    assert duckdb.connect().read_parquet(str(tmp_path / "Q6.t.parquet")).shape == (100_001, 1)
