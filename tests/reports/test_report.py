"""Reports, with the page in a real browser."""

import csv
import io

from helpers import cli, cli_json
from stored_results import made, stored

from benchgate.reports.render import reports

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


def test_markdown_goes_to_standard_output_and_no_file_is_overwritten(tmp_path):
    stored()
    assert cli("report", "--format", "md").stdout.startswith("## Qualified: TPC-H at scale 1 on duckdb")
    (tmp_path / "notes.md").write_text("mine")
    assert "already exists" in cli_json("report", "--out", tmp_path / "notes.md", exit_code=2)["error"]["message"]
    assert (tmp_path / "notes.md").read_text() == "mine"
