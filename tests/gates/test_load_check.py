"""The load check on real data: no key, duplicates, NULL, NaN, any script, huge integers and odd names."""

from datetime import UTC, date, datetime
from decimal import Decimal
from math import inf, nan

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from benchgate.contracts.errors import ExecutionError
from benchgate.contracts.evidence import TableEvidence, VerifiedData
from benchgate.contracts.tables import Column, Table
from benchgate.contracts.workload import Query
from benchgate.gates.aggregates import profile_frame
from benchgate.gates.load import check_tables, load_tables, read_back
from benchgate.platforms.auditors import AUDITORS
from benchgate.platforms.contract import require_installed
from benchgate.platforms.engine import Setup
from benchgate.platforms.worker import Worker
from benchgate.storage.names import plugins
from benchgate.storage.tables.arrow import arrow_schema

VALUES = {
    Column("Big One", "int64", nullable=True): [2**63 - 1, -(2**63), 2**63 - 2, None, -5, 2**53 + 1, 7],
    Column("remainder", "int32", nullable=True): [2**31 - 1, -(2**31), None],
    Column("select", "text", nullable=True): ["東京", " it's \\N ", "", None, "🙂é", "plain"],
    Column("^a.*$", "float64", nullable=True): [nan, inf, -inf, 1e-300, 1e300, -0.1, None, 999_999_999_999.5],
    Column("a0", "bool", nullable=True): [True, False, None],
    Column("wide", "decimal", 38, 9, nullable=True): [Decimal("9" * 29), Decimal("-0.000000001"), None],
    Column("medium", "decimal", 25, 2, nullable=True): [Decimal("9" * 23), Decimal("-0.01"), None],
    Column("day", "date", nullable=True): [date(1900, 1, 2), date(2100, 12, 31), None],
    Column("at", "timestamp", nullable=True): [datetime(1969, 12, 31, 23, 59, 59, 999_999), datetime(2040, 1, 1), None],
    Column("zoned", "timestamptz", nullable=True): [datetime(2024, 3, 31, 1, 44, 0, 1, UTC), None],
}
ODD = Table("Odd Rows", tuple(VALUES))
FLOATS = Table("floats", (Column("x", "float64"), Column("flag", "bool")))
KEYED = Table("keyed", (Column("id", "int64"), Column("note", "text")), ("id",))
EMPTY = Table("nothing", (Column("x", "text"),))
ROWS = 600
CONTENTS = {
    ODD: [[values[row % len(values)] for row in range(ROWS)] for values in VALUES.values()],
    FLOATS: [[row / 7 for row in range(ROWS)], [row % 2 == 0 for row in range(ROWS)]],
    KEYED: [list(range(-ROWS, ROWS, 2)), [f"note {row}" for row in range(ROWS)]],
    EMPTY: [[]],
}


@pytest.fixture
def data(tmp_path):
    tables = {}
    for table, columns in CONTENTS.items():
        rows, file = pa.table(columns, schema=arrow_schema(table)), tmp_path / f"{table.name}.parquet"
        pq.write_table(rows, file, row_group_size=100)
        profile = profile_frame(table, pl.DataFrame(rows))
        tables[table.name] = TableEvidence(rows=len(rows), fingerprint="", files=[file], profile=profile)
    return VerifiedData.model_construct(tables=tables)


@pytest.fixture
def loaded(tmp_path, data, request):
    name = getattr(request, "param", "duckdb")
    platform, _, auditor = name.partition(" ")
    require_installed(platform)
    target = AUDITORS[platform] if auditor else plugins.find("platform", platform).value
    tmp_path.chmod(0o755)
    with Worker(target, Setup(tmp_path / "engine"), tmp_path / "log", 300) as engine:
        load_tables(engine, list(CONTENTS), data)
        yield engine


def sample_only(monkeypatch):
    monkeypatch.setattr(read_back, "MOST_ROWS", 50)
    monkeypatch.setattr(read_back, "ROWS_AT_EACH", 2)


@pytest.mark.parametrize(
    "loaded",
    [
        "duckdb",
        *(pytest.param(name, marks=pytest.mark.slow) for name in ("polars", "datafusion", "clickhouse", "postgresql")),
        *(pytest.param(f"{name} auditor", marks=pytest.mark.slow) for name in AUDITORS),
        pytest.param("spark", marks=pytest.mark.exhaustive),
    ],
    indirect=True,
)
def test_a_faithful_load_passes_whole_and_by_sample(loaded, data, monkeypatch):
    assert check_tables(loaded, list(CONTENTS), data, lambda *_: None) == 3 * ROWS
    sample_only(monkeypatch)
    assert 100 < check_tables(loaded, list(CONTENTS), data, lambda *_: None) <= 150


def test_each_kind_of_damage_is_caught_whole_and_by_sample(loaded, data, monkeypatch):
    damages = [
        (ODD, '"Big One" = "Big One" - 1 where "Big One" = 9007199254740993', "Sum of Big One"),
        (ODD, '"^a.*$" = 0 where isnan("^a.*$")', "Count of ^a.*$ within"),
        (ODD, "a0 = not a0 where a0", "Sum of a0"),
        (ODD, "wide = wide - 1 where wide > 0", "999"),
        (ODD, "\"select\" = '京東' where \"select\" = '東京' or \"select\" = '🙂é'", "東京"),
        (ODD, '"at" = date_trunc(\'second\', "at")', "23:59:59"),
        (ODD, "zoned = zoned + interval 1 hour", "02:44"),
        (FLOATS, "x = x * (1 + 1e-13)", "column 1 (x)"),
        (KEYED, "note = replace(note, 'ote', 'xxx')", "nxxx"),
    ]
    for table, change, complaint in damages:
        loaded.answer(Query("Damage", (), ("begin", f"update {table.sql_name} set {change}")))
        for sampled in (False, True):
            with monkeypatch.context() as patch, pytest.raises(ExecutionError) as caught:
                if sampled:
                    patch.setattr(read_back, "MOST_ROWS", ROWS // 4)
                    patch.setattr(read_back, "ROWS_AT_EACH", 8)
                check_tables(loaded, [table], data, lambda *_: None)
            assert caught.value.code == "LOAD_VERIFICATION_FAILED"
            assert sampled or complaint in caught.value.message
        loaded.answer(Query("Repair", (), ("rollback",)))
