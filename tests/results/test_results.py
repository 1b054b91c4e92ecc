"""Stored results, and what follows from their samples."""

import json
from pathlib import Path
from statistics import fmean, stdev

import pytest

from benchgate.contracts.errors import ClientError
from benchgate.interfaces.cli.page_view import print_page
from benchgate.reference.outline import find_outline
from benchgate.reports.pages import page_of
from benchgate.reports.render import markdown
from benchgate.results import store
from benchgate.results.benchmark.derive import finished
from benchgate.results.benchmark.facts import facts_of
from benchgate.results.record import Result
from benchgate.runtime.jobs.publish import _artifacts

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format_1.json"
TPCH = find_outline("tpch").load()


@pytest.fixture
def result():
    return store.read(FIXTURE)


@pytest.fixture
def facts(result):
    return facts_of(result)


@pytest.mark.parametrize("fixture", sorted(FIXTURE.parent.glob("format_*.json")), ids=lambda path: path.stem)
def test_a_result_of_every_format_opens_whole(fixture):
    result = store.read(fixture)
    assert result.document() == json.loads(fixture.read_text())
    assert all(check.passed for check in result.checks())
    assert result.title in markdown.rendered(page_of(result))


def test_the_published_schema_is_the_records():
    published = json.loads((Path(__file__).parents[2] / "docs" / "reference" / "result.schema.json").read_text())
    assert published == Result.model_json_schema(mode="serialization")


def test_every_figure_follows_from_the_samples(result, facts):
    assert finished(facts, TPCH).summary == result.summary
    power = [sample for sample in result.samples if sample.phase == "power" and sample.query.startswith("Q")]
    passes = [1000 * sum(sample.seconds for sample in power if sample.iteration == n) for n in (1, 2, 3)]
    assert (result.summary.timing.total_ms, result.summary.timing.stdev_ms) == pytest.approx(
        (fmean(passes), stdev(passes))
    )
    q1, times = result.summary.per_query[0], [1000 * sample.seconds for sample in power if sample.query == "Q1"]
    assert (q1.mean_ms, q1.cv) == pytest.approx((fmean(times), stdev(times) / fmean(times)))
    metrics = result.summary.tpc_metrics
    assert metrics.qphh_at_size == min(metrics.spread["qphh_at_size"].iterations)


@pytest.mark.parametrize("gate", ["verify_data", "verify_load", "qualify", "audit"])
def test_no_result_can_be_made_without_the_evidence_of_every_gate(facts, gate):
    del facts.phases[gate]
    with pytest.raises(ValueError, match=gate):
        finished(facts, TPCH)


def test_a_small_scale_on_a_cluster_is_warned_of(facts):
    facts.platform = facts.platform.model_copy(update={"nodes": 4})
    assert any("small for a cluster of 4" in warning for warning in finished(facts, TPCH).warnings)


def test_the_metric_is_shown_with_its_label(result, capsys):
    print_page(page_of(result, brief=True))
    for text in (" ".join(capsys.readouterr().out.split()), markdown.rendered(page_of(result))):
        assert f"{result.summary.tpc_metrics.qphh_at_size:,.1f}" in text
        assert "At scale factor 1. Unaudited. Derived from TPC-H" in text


def test_a_run_ends_with_its_verdicts_and_a_bar_for_each_query_in_two_columns(result, capsys):
    print_page(page_of(result, brief=True))
    lines = capsys.readouterr().out.splitlines()
    assert lines[0].startswith("qualified  TPC-H") and lines[2].startswith("✓ data origin")
    assert [line.split()[0] for line in lines if line.count("%") == 2 and "█" in line][:2] == ["Q1", "Q2"]
    assert len(lines) < 40 < len(markdown.rendered(page_of(result)).splitlines())


def test_a_runs_artifacts_are_parts_of_its_report(result):
    report = markdown.rendered(page_of(result))
    artifacts = {key: data for key, _, data in _artifacts(result)}
    assert list(artifacts) == ["verdicts", "metric", "queries", "result"]
    assert report.startswith(artifacts["verdicts"].partition(f"Run {result.run.id}.")[0])
    assert "QphH@Size" in artifacts["metric"] and "Warm-up passes" in artifacts["metric"]
    rows = json.loads(artifacts["queries"])
    assert len(rows) == 24 and all(f"| {' | '.join(row.values())} |" in report for row in rows)


def test_an_engines_words_stay_text_in_markdown():
    assert markdown.table(["a"], [["<img> | [x](y)\n# z"]]).endswith(r"| \<img\> \| \[x\](y) # z |")


def test_a_stored_result_is_never_replaced(result):
    path = store.save(result)
    with pytest.raises(FileExistsError):
        store.save(result.model_copy(update={"warnings": []}))
    assert store.read(path) == result


def test_an_ambiguous_prefix_is_refused(result):
    for run_id in ("abc1", "abc2"):
        store.save(result.model_copy(update={"run": result.run.model_copy(update={"id": run_id})}))
    assert store.id_of(store.find("ABC2")) == "abc2"
    with pytest.raises(ClientError, match="start of 2 run ids"):
        store.find("abc")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_result_saved_again_by_another_program_still_opens(result, tmp_path, encoding):
    (tmp_path / "copy.json").write_text(FIXTURE.read_text(), encoding, newline="\r\n")
    assert store.read(tmp_path / "copy.json") == result


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("[]", "no format_version"),
        ('{"format_version": 99}', "Upgrade benchgate"),
        ('{"format_version": 1}', "verdicts: field required"),
        ('{"format_version": 2, "status": "trial", "status": "qualified"}', "given twice"),
    ],
    ids=["empty", "deeply nested", "not an object", "a later format", "incomplete", "repeated field"],
)
def test_any_other_file_is_refused_with_the_reason(tmp_path, text, complaint):
    (tmp_path / "other.json").write_text(text)
    with pytest.raises(ClientError, match=complaint):
        store.read(tmp_path / "other.json")
