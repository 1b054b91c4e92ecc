"""A comparison's report: its answer, its one definition of each figure, and its layout."""

from dataclasses import replace

import pytest
from stored_results import FIXTURES, TPCH, current_facts, current_regression, made, with_evidence

from benchgate.interfaces.cli.page_view import print_page
from benchgate.interfaces.operations.stored_runs import compared
from benchgate.reports.pages import page_of
from benchgate.reports.render.reports import report
from benchgate.results import store
from benchgate.results.benchmark.derive import finished
from benchgate.results.benchmark.facts import facts_of
from benchgate.results.regression.decision import decide
from benchgate.results.store import plans

NAMES = [f"duckdb:threads={number},preserve_insertion_order=false" for number in range(1, 9)]
CUT_OFF = "[...document.querySelectorAll('.table, figure')].filter(e => e.scrollWidth > e.clientWidth + 1).length"


def run(number, name, slower=1.0, *, quick=(), noise=0.01):
    """Its `quick` queries take a tenth of the time."""
    facts = current_facts(number, slower=slower, noise=noise, platform={"name": name}, request={"price_per_hour": 2})
    facts.samples = [s.model_copy(update={"seconds": s.seconds / 10}) if s.query in quick else s for s in facts.samples]
    facts = with_evidence(facts, "load", storage_bytes=270_000_000)
    return finished(with_evidence(facts, "measure", peak_memory_bytes=1_500_000_000, cpu_seconds=2.5), TPCH)


def table_of(comparison):
    return next(block for block in page_of(comparison).blocks if hasattr(block, "header"))


def test_it_opens_with_who_is_fastest_by_how_much_and_where_that_reverses():
    comparison = compared([run(1, "slow", 4), run(2, "mixed", 2, quick=["Q6"]), run(3, "fast")])
    answer = page_of(comparison).blocks[0].text
    assert answer.startswith("fast is fastest: mixed takes 1.8")
    assert answer.endswith("times as long. But mixed is faster on Q6.")
    table = table_of(comparison)
    assert [row[:2] for row in table.rows] == [["1", "fast"], ["2", "mixed"], ["3", "slow"]]
    shown = dict(zip(table.header, table.rows[0], strict=True))
    assert (shown["stored"], shown["peak memory"], shown["spill a pass"]) == ("270 MB", "1.5 GB", "unknown")
    text = report(comparison, "md")
    assert text.index(answer) < text.index("| rank |") < text.index("Set-up") < text.index("<summary>Evidence")


def test_runs_that_cannot_be_told_apart_get_no_winner():
    answer = page_of(compared([run(1, "one"), run(2, "other", 1.03)])).blocks[0].text
    assert answer.startswith("one and other are too close to rank")
    assert "fastest" not in answer


def test_a_run_has_one_geometric_mean_and_a_ratio_is_the_quotient_of_its_times():
    runs = [run(1, "one", noise=0.5), run(2, "other", 2, noise=0.5)]
    standings = compared(runs).standings
    assert [each.geometric_mean_ms for each in standings] == pytest.approx([r.point.geometric_mean_ms for r in runs])
    first, second = ({row.query: row.mean_ms for row in each.summary.per_query} for each in runs)
    ratios = {query: each.ratio for query, each in standings[1].queries.items()}
    assert ratios == pytest.approx({query: second[query] / first[query] for query in runs[0].benchmark.queries})


def test_a_regression_checks_ratio_is_the_quotient_of_its_times_and_a_slowdown_says_so():

    old = store.read(FIXTURES / "format_2_regression.json")
    slower = [pair.model_copy(update={"candidate_seconds": 3 * pair.candidate_seconds}) for pair in old.pairs]
    decision = decide(slower, current_regression().request["tolerance"])
    assert all(each.ratio == pytest.approx(each.candidate_ms / each.baseline_ms) for each in decision.queries)
    verdicts = [each.model_copy(update={"passed": each.name != "regression"}) for each in old.verdicts]
    text = report(old.model_copy(update={"summary": decision, "verdicts": verdicts}), "md")
    assert text.index("**Regression confirmed") < text.index("| Regression |")
    assert "| Regression | no" not in text


def test_unconfirmed_answers_are_explained_once_and_other_warm_ups_are_warned_of():
    facts = [with_evidence(current_facts(number), "audit", empty=3) for number in range(3)]
    text = report(compared([finished(each, TPCH) for each in facts]), "md")
    assert (text.count("timed answers confirmed on each platform"), text.count("empty on both engines")) == (1, 1)
    assert "warm-up passes" not in text
    unwarmed = replace(facts_of(made(1)), run=made(1).run.model_copy(update={"warmup": 0}))
    assert any("warm-up passes" in each for each in compared([made(2), finished(unwarmed, TPCH)]).warnings)


def test_a_workloads_plans_stay_out_whatever_its_title_says():
    comparison = compared([run(1, "one"), run(2, "other")])
    plans.keep(comparison.entries[0].run_id, {"Q6": "SEQ_SCAN"})
    assert "SEQ_SCAN" in report(comparison, "html")
    of_a_workload = comparison.model_copy(update={"plans_seem_public": False})
    assert " at scale " in of_a_workload.title and "SEQ_SCAN" not in report(of_a_workload, "html")


def test_eight_platforms_fit_a_phone_a_desktop_and_a_terminal(page, tmp_path, capsys):
    comparison = compared([run(number, name, 1.5**number) for number, name in enumerate(NAMES)])
    plans.keep(comparison.entries[0].run_id, {"Q6": "<b>SEQ_SCAN</b>"})
    (file := tmp_path / "report.html").write_text(report(comparison, "html"))
    page.goto(file.as_uri())
    assert "SEQ_SCAN" not in page.inner_text("body")
    page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
    assert "<b>SEQ_SCAN</b>" in page.inner_text("body")
    for width in (1280, 800, 360):
        page.set_viewport_size({"width": width, "height": 800})
        assert (page.evaluate("document.documentElement.scrollWidth"), page.evaluate(CUT_OFF)) == (width, 0)
    print_page(page_of(comparison))
    words = capsys.readouterr().out.split()
    assert all(word in words for row in table_of(comparison).rows for cell in row for word in cell.split())
