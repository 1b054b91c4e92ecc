"""Folders of the shape in which ClickBench and the Join Order Benchmark are published. Data and queries are made up."""

import random

import pyarrow as pa
import pytest
from workload_folders import outline_of, write

from benchgate.deployments.local import run_benchmark

CLICKBENCH_SETTINGS = '''
[tables.hits]
select = """select * replace (make_date(EventDate) as EventDate, epoch_ms(EventTime * 1000) as EventTime)
            from source"""
'''
SHAPES = [
    "SELECT COUNT(*), AVG(N{n}) FROM hits WHERE N{n} <> 0",
    "SELECT Phrase, COUNT(DISTINCT VisitorID) AS u FROM hits WHERE Phrase <> '' GROUP BY 1 ORDER BY u DESC LIMIT 5",
    "SELECT VisitorID, N{n}, COUNT(*) FROM hits GROUP BY VisitorID, N{n} LIMIT 10",
    "SELECT Phrase FROM hits WHERE Link LIKE '%1%' ORDER BY EventTime LIMIT 10",
    "SELECT * FROM hits ORDER BY N{n} LIMIT 10",
    "SELECT N{n}, AVG(STRLEN(Link)) AS l FROM hits GROUP BY N{n} HAVING COUNT(*) > 3 ORDER BY l DESC LIMIT 4",
    "SELECT REGEXP_REPLACE(Link, '^x://([^/]+)/.*$', '\\1') AS k, MIN(Link) FROM hits GROUP BY k ORDER BY 2 LIMIT 5",
    "SELECT 1, Link, COUNT(*) AS c FROM hits GROUP BY 1, Link ORDER BY c DESC LIMIT 10 OFFSET 20",
    "SELECT DATE_TRUNC('minute', EventTime) AS M, COUNT(*) FROM hits WHERE EventDate >= '2013-07-02' "
    "GROUP BY DATE_TRUNC('minute', EventTime) ORDER BY DATE_TRUNC('minute', EventTime) LIMIT 10 OFFSET 5",
]


def like_clickbench(folder):
    draw, rows = random.Random(1), range(500)
    columns = {
        "VisitorID": ("BIGINT", pa.array(draw.randrange(40) * 2**56 for _ in rows)),
        "Link": ("TEXT", pa.array(f"x://sité{draw.randrange(9)}/{draw.randrange(9)}".encode() for _ in rows)),
        "Phrase": ("VARCHAR(255)", pa.array(draw.choice(["", "чай", "tea", "茶"]).encode() for _ in rows)),
        "EventDate": ("Date", pa.array((15887 + draw.randrange(9) for _ in rows), pa.uint16())),
        "EventTime": ("TIMESTAMP", pa.array(1372636800 + 20 * draw.randrange(200) for _ in rows)),
        **{f"N{n}": ("SMALLINT", pa.array((draw.randrange(6) for _ in rows), pa.int16())) for n in range(100)},
    }
    files = {
        "hits.parquet": pa.table({name: values for name, (_, values) in columns.items()}),
        "create.sql": f"CREATE TABLE hits ({', '.join(f'{c} {kind} NOT NULL' for c, (kind, _) in columns.items())});",
        "queries.sql": "".join(f"{SHAPES[n % len(SHAPES)].format(n=n)};\n" for n in range(43)),
    }
    return write(folder, {**files, "workload.toml": CLICKBENCH_SETTINGS})


def like_job(folder):
    names = [f"{family}{letter}" for family in range(1, 34) for letter in "abcd"[: 4 if family <= 14 else 3]]
    files = {
        f"t{n}.csv": "".join(f'{row},{row % 7 + 1},"say \\"{row}\\""\n' for row in range(1, 30)) for n in range(21)
    }
    for number, name in enumerate(names):
        one, other = f"t{number % 21}", f"t{(number + 5) % 21}"
        files[f"{name}.sql"] = (
            f"SELECT MIN(at.note) AS first_note,\n MIN(b.id) AS character\nFROM {one} AS at,\n {other} AS b\n"
            f"WHERE at.note LIKE '%{number % 9}%' AND at.parent_id = b.id;\n"
        )
    columns = "id integer NOT NULL PRIMARY KEY, parent_id integer, note character varying(40)"
    files["schema.sql"] = "".join(f"CREATE TABLE t{n} ({columns});\n" for n in range(21))
    files["fkindexes.sql"] = "".join(f"create index parent_t{n} on t{n}(parent_id);\n" for n in range(21))
    files["workload.toml"] = 'dialect = "postgres"\n[tables."*"]\nheader = false\nescape = \'\\\'\n'
    return write(folder, files)


def test_113_files_beside_two_that_are_not_queries(tmp_path):
    outline = outline_of(like_job(tmp_path / "job"))
    assert (len(outline.queries), outline.queries[3:5], outline.queries[-1]) == (113, ("1d", "2a"), "33c")
    assert outline.contents.notes == ("fkindexes.sql creates indexes, which the load builds.",)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("make", "count"), [(like_clickbench, 43), pytest.param(like_job, 113, marks=pytest.mark.exhaustive)]
)
def test_a_published_layout_runs_as_a_trial_with_every_answer_confirmed(home, tmp_path, make, count):
    result = run_benchmark({"benchmark": make(tmp_path / "published"), "iterations": 1, "warmup": 0})
    assert (result.status, result.error) == ("trial", None)
    assert result.summary.queries.audited == len(result.summary.per_query) == count
    assert "no parameter varies" in result.trial_reasons[0]
