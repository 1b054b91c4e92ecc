"""What an engine cannot hold is named before anything is loaded."""

import pytest

from benchgate.contracts.errors import ClientError
from benchgate.contracts.tables import Column, Table
from benchgate.gates.load import check_limits
from benchgate.platforms.contract.data import write_parts
from benchgate.platforms.duckdb import DuckDB
from benchgate.platforms.limits import Limit
from benchgate.platforms.postgresql import PostgreSQL
from benchgate.platforms.trino import Trino

NOTES = Table("notes", (Column("clean", "text"), Column("The note", "text", nullable=True), Column("x", "float64")))


def files(folder, note, table=NOTES):
    return {table: write_parts(table, [[("a", None, 1.0)], [], [("b", note, 2.0)]], folder)}


def test_a_nul_in_a_later_part_is_named_for_postgresql_alone(tmp_path):
    check_limits(PostgreSQL, files(tmp_path, "\\0"))
    check_limits(PostgreSQL, files(tmp_path, None))
    check_limits(DuckDB, files(tmp_path, "a\0"))
    with pytest.raises(ClientError, match=r"PostgreSQL cannot hold the character NUL in text \(notes.The note\)\."):
        check_limits(PostgreSQL, files(tmp_path, "a\0"))


def test_a_name_and_a_whole_kind_are_named(tmp_path):
    boxes = Table("boxes", (*NOTES.columns[:2], Column("xmin", "float64")))
    with pytest.raises(ClientError, match=r"system column \(boxes.xmin\)"):
        check_limits(PostgreSQL, files(tmp_path, "", boxes))
    no_floats = type("NoFloats", (DuckDB,), {"limits": (Limit("floats", kind="float64"),)})
    with pytest.raises(ClientError, match=r"cannot hold floats \(notes.x\)\."):
        check_limits(no_floats, files(tmp_path, ""))


@pytest.mark.parametrize(
    ("number", "refused"), [(1e308, []), (None, []), (float("nan"), ["NaN"]), (float("-inf"), ["infinity"])]
)
def test_a_float_is_named_only_if_it_is_of_the_sort_that_the_engine_lacks(tmp_path, number, refused):
    table = Table("numbers", (Column("x", "float64", nullable=True),))
    finite = type("Finite", (DuckDB,), {"limits": (Limit("NaN", nan=True), Limit("infinity", infinite=True))})
    try:
        check_limits(finite, {table: write_parts(table, [[(1.0,)], [(number,)]], tmp_path)})
        named = []
    except ClientError as error:
        named = [each["limit"] for each in error.details["columns"]]
    assert named == refused


def test_a_limit_of_one_table_format_spares_the_others():
    visits = {Table("visits", (Column("seen", "timestamptz"),)): []}
    check_limits(Trino, visits, storage="iceberg")
    with pytest.raises(ClientError, match=r"a Delta timestamp .* \(visits.seen\)"):
        check_limits(Trino, visits, storage="delta")
