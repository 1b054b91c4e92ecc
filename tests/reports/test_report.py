"""Reports, with the page in a real browser."""

import csv
import io

import pytest
from helpers import cli, cli_json
from stored_results import made, stored

from benchgate.reports.page import Bars, bar_scale
from benchgate.reports.pages.common import cost_unit
from benchgate.reports.render import reports
from benchgate.reports.render.charts import svg

HOSTILE = "=1+<img src=x onerror=alert(1)>|$a^$</svg>"


def test_the_page_has_everything_fetches_nothing_and_fits_a_phone(page, tmp_path):
    runs = [stored(1, platform={"name": HOSTILE}), stored(2, slower=2)]
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    for count, charts, texts in (
        (1, 5, ("QphH@Size", "Throughput test 3", "Stages", "Deviations")),
        (2, 2 * 23, ("ratio",)),
    ):
        file = tmp_path / f"{count}.html"
        cli_json("report", *runs[:count], "--out", file)
        for width in (1280, 375):
            page.set_viewport_size({"width": width, "height": 800})
            page.goto(file.as_uri())
            assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert (page.locator("figure svg").count(), page.locator("img, script").count()) == (charts, 0)
        assert all(text in page.text_content("body") for text in (HOSTILE, "Unaudited", *texts))
        assert set(requests) == {file.as_uri()}
        requests.clear()


def test_csv_has_every_sample_and_no_formula():
    result = made(platform={"version": HOSTILE})
    rows = list(csv.DictReader(io.StringIO(reports.report(result, "csv"))))
    assert [float(row["seconds"]) for row in rows] == [sample.seconds for sample in result.samples]
    assert rows[0]["version"] == f"'{HOSTILE}"


def test_a_rejected_runs_report_has_its_error_and_no_figure():
    for kind in ("html", "md", "csv"):
        text = reports.report(made(fails=True), kind)
        assert "RUN_CANCELLED" in text
        assert "@Size" not in text


def test_a_page_begins_with_the_label_and_the_geometric_mean():
    result = made(request={"label": "new index", "settings": {"threads": "1"}})
    title, _, label, _, mean = reports.report(result, "md").splitlines()[:5]
    assert "on duckdb:threads=1 " in title and label == "- **label:** new index"
    assert f"Geometric mean of 22 queries: {result.summary.timing.geometric_mean_ms:.1f} ms" in mean


def test_an_engines_error_keeps_its_lines():
    result, said = made(fails=True), "Q1 failed: syntax error\nLINE 1: selct 1\n        ^"
    result = result.model_copy(update={"error": result.error.model_copy(update={"message": said})})
    assert f"```\n{said}\n```" in reports.report(result, "md") and f">{said}</pre>" in reports.report(result, "html")


def test_a_chart_cuts_no_name_and_takes_a_log_scale_only_if_one_bar_would_flatten_the_rest():
    names = [f"dashboard_revenue_by_customer_segment_{each}" for each in ("daily", "weekly", "monthly")]
    even, spiked = (svg(Bars("", "ms", names, [(ms, None, None) for ms in (1, 2, last)])) for last in (9, 900))
    assert all(name in even for name in names)
    assert ("log scale" in even, "log scale" in spiked) == (False, True)
    assert bar_scale([1, 2, 900], 900)(1) > 0.1 and bar_scale([1, 2, 9], 9)(2) == 2 / 9


@pytest.mark.parametrize(
    ("cost", "unit"), [(0.5, (1, "a pass")), (0.0002, (1e3, "1,000 passes")), (3e-7, (1e6, "a million passes"))]
)
def test_a_cost_is_given_for_so_many_passes_that_it_can_be_read(cost, unit):
    assert cost_unit(cost, "pass", "passes") == unit


def test_markdown_goes_to_standard_output_and_no_file_is_overwritten(tmp_path):
    stored()
    assert cli("report", "--format", "md").stdout.startswith("## Qualified: TPC-H at scale 1 on duckdb")
    (tmp_path / "notes.md").write_text("mine")
    assert "already exists" in cli_json("report", "--out", tmp_path / "notes.md", exit_code=2)["error"]["message"]
    assert (tmp_path / "notes.md").read_text() == "mine"
