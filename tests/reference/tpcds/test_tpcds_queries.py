"""TPC-DS's parameters, text, answers and metric are those of the kit and the specification."""

import csv
import json
import re
from datetime import date

import polars as pl
import pyarrow as pa
import pytest

from benchgate.contracts.errors import ClientError
from benchgate.contracts.sample import Sample
from benchgate.gates.answers import compare
from benchgate.reference.benchmark import RunSpec
from benchgate.reference.tpcds import OUTLINE, metric
from benchgate.reference.tpcds.kit.programs import TEMPLATES, output_of
from benchgate.reference.tpcds.kit.streams import DIALECT, UNREPEATABLE, Template, draw
from benchgate.reference.tpcds.rules import reading
from benchgate.runtime.plans.benchmark import make_plan
from benchgate.sql.portable import edited

SEED = 1225054312


def named(tpcds, query, parameters):
    return dict(zip(Template.of(tpcds.kit, query).names, parameters, strict=True))


def test_streams_have_dsqgens_order_and_values(tpcds, oracles):
    orders, sample = (
        json.loads((oracles / f"tpcds/{name}.json").read_text())
        for name in ("stream_order", "stream_parameters_sample")
    )
    passes = tpcds.passes(RunSpec(1, OUTLINE.phases, OUTLINE.queries, 2, 0, 4, SEED), None)
    assert [(each.phase, each.iteration) for each in passes[1:]] == [
        ("power", 2),
        *((phase, test) for test in (1, 2) for phase in ("throughput", "maintenance")),
    ]
    assert [[run.parameters for run in each.operations] for each in passes[3::2]] == [
        [("1",), ("2",)],
        [("3",), ("4",)],
    ]
    streams = [stream for each in (passes[0], *passes[2::2]) for stream in each.waves[0]]
    assert [[int(query.id[1:]) for query in stream.operations] for stream in streams] == [
        orders[str(n)] for n in range(9)
    ]
    for stream in streams[:2]:
        for query in (query for query in stream.operations if query.id != "Q46"):
            official = sample[f"stream_{stream.number}"][query.id[1:]]
            assert named(tpcds, query.id, query.parameters).items() <= official.items(), query.id
    assert passes[0].operations != passes[1].operations


def test_before_the_edits_the_text_is_what_dsqgen_writes(tpcds):
    inputs = {"x.tpl": DIALECT.replace('C = ""', 'C = "limit %d"'), "x.lst": "\n".join(TEMPLATES) + "\n"}
    options = (
        "-DIRECTORY",
        ".",
        "-OUTPUT_DIR",
        ".",
        "-INPUT",
        "x.lst",
        "-DIALECT",
        "x",
        "-SCALE",
        1,
        "-STREAMS",
        1,
        "-RNGSEED",
        SEED,
    )
    with output_of(tpcds.kit, "dsqgen", *options, inputs=inputs) as folder:
        *written, _ = re.sub(r"\s+", "", (folder / "query_0.sql").read_text()).split(";")
    drawn = draw(tpcds.kit, 1, SEED, 1)[0].items()
    ours = [(query, sql) for query, values in drawn for sql in Template.of(tpcds.kit, query).statements(values)]
    assert len(ours) == 103
    for (query, sql), official in zip(ours, written, strict=True):
        assert query in UNREPEATABLE or re.sub(r"\s+", "", sql) == official


def official_answer(oracles, entry):
    """In the form with NULLs last, and for Q85 and Q93 on the data of kit 4.0.0."""
    files = next(names for key, names in reversed(entry.items()) if "files" in key or "kit4" in key)
    with (oracles / "tpcds/answers" / files[-1]).open(encoding="utf-8") as file:
        _, *rows = csv.reader(file)
    columns = []
    for position, kind in enumerate(entry["types"]):
        cells = [(row or [""])[position] or None for row in rows]
        numeric = kind in ("integer", "number")
        columns.append(pa.array([cell and (float(cell) if numeric else re.sub(" +,", ",", cell)) for cell in cells]))
    return pa.table(columns, [str(position) for position in range(len(columns))])


def test_the_reference_answers_are_the_official_ones(tpcds, oracles):
    index = json.loads((oracles / "tpcds/answers/index.json").read_text())
    parameters = json.loads((oracles / "tpcds/qualification_parameters.json").read_text())
    for query in (tpcds.query(name, 1, None) for name in OUTLINE.queries):
        assert named(tpcds, query.id, query.parameters) == parameters[query.id[1:]]
        answers = tpcds.reference_answers(query)
        for part, ours, rules in zip("ab" if answers[1:] else [""], answers, tpcds.answer_rules(query), strict=True):
            official = official_answer(oracles, index.pop(query.id[1:] + part))
            found, due = (pl.DataFrame(table.select(range(official.num_columns))).rows() for table in (ours, official))
            if query.id in ("Q34", "Q71", "Q77"):  # NULLs on a descending key, and a tie
                found, due = (sorted(rows, key=lambda row: [str(plain(cell)) for cell in row]) for rows in (found, due))
            assert len(found) == len(due), query.id
            for row, official_row in zip(found, due, strict=True):
                for position, (cell, expected) in enumerate(zip(row, official_row, strict=True), 1):
                    if position in rules.inexact and expected is not None:  # printed to 2 places, or 8 digits
                        expected = pytest.approx(expected, rel=1e-7, abs=0.0051)
                    assert plain(cell) == expected, (query.id, row, position)
    assert index == {}


def plain(cell):
    if isinstance(cell, str | date):
        return str(cell).strip() or None
    return None if cell is None else float(cell)


def table(*rows):
    return pl.DataFrame(rows, orient="row").to_arrow()


def test_a_sort_key_that_is_not_shown_still_decides_the_order():
    read = reading(edited("select a, sum(b) / 2 as half, count(*) n from t group by a, c order by c desc, 3 limit 2"))
    assert (read.rules.order, read.rules.hidden, read.rules.limit, set(read.rules.inexact)) == ((4, 3), 1, 2, {2})
    expected = table(("x", 1.0, 1, 9), ("y", 2.0, 1, 5), ("y", 3.0, 1, 5))
    assert compare(table(("x", 1.0, 1), ("y", 3.0, 1)), expected, read.rules) is None
    assert compare(table(("y", 2.0, 1), ("x", 1.0, 1)), expected, read.rules).row == 1
    assert compare(table(("x", 1.0, 1), ("y", 2.5, 1)), expected, read.rules).row == 2


def test_the_worked_example():
    assert metric.qphds(1000, 4, 3600, 1800, 2 * 5400, 2 * 450) == 800_124

    def sample(phase, iteration, stream, seconds):
        fixed = {"query": "Q1", "parameters": [], "start": 0, "rows": 1}
        return Sample(phase=phase, iteration=iteration, stream=stream, seconds=seconds, **fixed)

    power = [sample("power", n, 0, seconds) for n, seconds in ((1, 1500), (2, 1800), (3, 1700))]
    rest = [sample("throughput", test, 4 * test - n, 5400 - n) for test in (1, 2) for n in range(4)]
    rest += [sample("maintenance", test, 0, 450) for test in (1, 2)]
    score = OUTLINE.load().score(1000, power + rest, 3600)
    assert (score.reported, score.iterations[1]) == (2, {"qphds_at_size": 800_124, "power_at_size": 2000})
    assert OUTLINE.load().score(1000, power, 3600).iterations[1] == {"power_at_size": 2000}
    assert "not a metric of the specification" in OUTLINE.metrics["power_at_size"]


@pytest.mark.parametrize(
    ("request_", "code"),
    [
        ({"queries": ["Q1.1"]}, "VALIDATION_UNKNOWN_QUERY"),
        ({"streams": 2}, "VALIDATION_INVALID_STREAMS"),
        ({"streams": 5}, "VALIDATION_INVALID_STREAMS"),
        ({"platform": "polars-df"}, "VALIDATION_UNSUPPORTED_QUERY.*Q1, Q2"),
    ],
)
def test_what_cannot_be_run_is_refused_beforehand(request_, code):
    with pytest.raises(ClientError, match=code):
        make_plan({"benchmark": "tpcds", **request_})
