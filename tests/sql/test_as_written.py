"""The source engine gets the user's text, with only names and tie-breaks changed."""

import pytest

from benchgate.contracts.tables import Column, Table
from benchgate.sql.as_written import as_written
from benchgate.sql.determinism import break_ties
from benchgate.sql.resolution import resolve

TABLES = (Table("ev", tuple(Column(name, "int64") for name in ("id", "n", "g"))),)


def sent(sql, dialect):
    statement = resolve("q", sql, dialect, TABLES)
    return " ".join(as_written(sql, dialect, statement if break_ties(statement.resolved) else None).split())


@pytest.mark.parametrize(
    ("dialect", "sql"),
    [
        ("postgres", r"SELECT (n - 1)/7, n::text LIKE 'pen\_%' FROM Ev WHERE g = ANY('{1,2}')"),
        ("clickhouse", "select sumIf(n, g = 1) / 2.5 from ev prewhere id > 3"),
        ("mysql", "select /*+ NO_INDEX(ev) */ n div 2, 'it''s -- no comment' from ev"),
        ("duckdb", "from ev select cast(n as integer) // 2"),
    ],
)
def test_a_query_is_sent_letter_for_letter(dialect, sql):
    assert sent(sql, dialect) == sql


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        ("postgres", 'select public.ev."N" from public."Ev";', 'select ev."n" from ev'),
        ("clickhouse", "select toDate(ID) from db.Ev", "select toDate(id) from ev"),
        ("mysql", "-- top\nselect n /*!50000 into outfile 'x' */ from ev # end", "select n from ev"),
        ("postgres", "select any_value(n)::text from ev", "select min(n)::text from ev"),
        (
            "postgres",
            "select id::text, lag(n) over (partition by g order by n desc nulls last) from ev",
            "select id::text, lag(n) over (partition by g order by n desc nulls last, ev.id ) from ev",
        ),
        (
            "duckdb",
            "select id//2, row_number() over () from ev",
            "select id//2, row_number() over ( order by ev.id ) from ev",
        ),
        (
            "duckdb",
            "select id//2, lag(n) over w from ev window w as (order by n)",
            "select id//2, lag(n) over (ORDER BY ev.n, ev.id) from ev window w as (order by n)",
        ),
        (
            "postgres",
            "select sum(id)::text from (select id, n from ev order by abs(n) desc limit 3) s",
            "select sum(id)::text from (select id, n from ev order by abs(n) desc, id, n limit 3) s",
        ),
    ],
)
def test_only_names_comments_and_tie_breaks_change(dialect, sql, expected):
    assert sent(sql, dialect) == expected
