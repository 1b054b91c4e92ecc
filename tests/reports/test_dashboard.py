"""The dashboard: what a browser shows of it, and what it does to its folder."""

import json
import shutil
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest
from helpers import cli_json, eventually
from other_homes import at
from playwright.sync_api import expect
from stored_results import FIXTURES, edit, halve_timings, made, stored

from benchgate.contracts.errors import ClientError
from benchgate.deployments import dashboard as kept
from benchgate.interfaces.operations.stored_runs import compared
from benchgate.reports.dashboard import build as building
from benchgate.reports.dashboard import link
from benchgate.reports.dashboard.build import build
from benchgate.reports.pages import page_of
from benchgate.results import signers, store
from benchgate.results.history import series as history
from benchgate.results.sharing.importing import import_bundles
from benchgate.results.signing import own_key
from benchgate.runtime.jobs.machine_lock import machine_lock

MARKUP = '</script><img src=x onerror="document.title=1"> & ü'


def id_of(night):
    return f"{night:012x}"


def listed(site):
    script = (site / "dashboard" / "index.js").read_text().splitlines()[0]
    return json.loads(script.removeprefix('received("index", ').removesuffix(");"))


def files_in(site):
    return {str(file.relative_to(site)): file.read_bytes() for file in site.rglob("*") if file.is_file()}


@pytest.mark.slow
def test_a_browser_shows_what_got_slower_without_a_network(tmp_path, page):
    for night in range(7):
        later = {"slower": {"Q6": 4, "Q9": 3}, "platform": {"version": "3.0"}} if night > 3 else {}
        stored(night, request={"label": MARKUP if night == 2 else None}, **later)
    stored(7, slower={"Q2": 2}, platform={"name": "polars"}, request={"platform": "polars"}, system={"cores": 64})
    stored(8, benchmark={"queries": ["Q1", "Q6"]}, request={"queries": ["Q1", "Q6"]})
    edit(stored(9), halve_timings)
    import_bundles([FIXTURES / "format_2_regression.json", FIXTURES / "agent_format_2.json"], page_of)
    site, problems = tmp_path / "it's a site #1", []
    assert cli_json("dashboard", "--out", site)["runs"] == 11
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or problems.append(request.url))
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", problems.append)
    page.set_viewport_size({"width": 360, "height": 700})

    def shows(heading):
        expect(page.locator("h1")).to_contain_text(heading)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        assert page.locator("img").count() == 0

    def step_of(query):
        return f"{history.history(9, query, platform='duckdb', queries=[]).series[0].changes[0].ratio - 1:+.0%}"

    page.goto(index := (site / "index.html").as_uri())
    shows("1 of 3 series got slower")
    expect(page.get_by_text("1 stored file is edited or unreadable")).to_be_visible()
    page.locator(".card", has_text=f"Slower: Q6 {step_of('Q6')}, Q9").click()
    shows("tpch at scale 1 on duckdb")
    for mark in (step_of(None), "3.0", MARKUP[:20]):
        expect(page.locator(".chart.large text", has_text=mark)).to_have_count(1)
    times = [f"{run.milliseconds:,.1f} ms" for run in history.history(9, platform="duckdb", queries=[]).series[0].runs]
    expect(page.locator("tbody td.number")).to_have_text(times[::-1])
    page.locator(".card", has_text="Q9").click()
    shows("Q9 in tpch")
    expect(page.locator(".chart.large text.slower")).to_have_text(step_of("Q9"))
    page.locator(".chart.large a").nth(2).click()
    shows("on duckdb")
    expect(page.get_by_text(MARKUP).first).to_be_attached()

    page.get_by_role("link", name="Beside another run").click()
    shows("Runs")
    expect(page.locator("tbody tr", has_text="unknown signer")).to_have_count(2)
    expect(page.locator("tbody tr", has_text=id_of(9))).to_have_count(0)
    page.get_by_role("searchbox").fill("onerror")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.get_by_role("searchbox").fill("")
    page.locator("select[name=platform]").select_option("polars")
    page.reload()
    page.get_by_role("checkbox").check()
    page.get_by_role("link", name="Side by side").click()
    shows("Two runs side by side")
    comparison = compared([store.read(store.find(id_of(night))) for night in (2, 7)])
    standing = comparison.standings[1]
    ratios = [standing.against_first, *standing.queries.values()]
    assert page.locator("tbody td:nth-child(4)").all_inner_texts()[:23] == [f"{each.ratio:.2f}" for each in ratios]
    warnings = [text.removeprefix("A and B: ") for text in page.locator("main > .warning").all_inner_texts()]
    assert warnings == comparison.warnings and "different hardware" in warnings[0]

    page.goto(f"{index}#compare?a={id_of(2)}&b={id_of(8)}")
    expect(page.locator("tbody td:first-child")).to_have_text(["geometric mean of 2 queries", "Q1", "Q6"])
    mean, q1, q6 = map(float, page.locator("tbody td:nth-child(4)").all_inner_texts())
    assert mean == pytest.approx((q1 * q6) ** 0.5, abs=0.01)
    agent = next(run["id"] for run in listed(site)["runs"] if run["kind"] == "agent")
    page.goto(f"{index}#compare?a={id_of(2)}&b={agent}")
    expect(page.get_by_text("Their figures cannot be compared")).to_be_visible()
    expect(page.locator("table")).to_have_count(0)
    expect(page.frame_locator("iframe >> nth=1").locator("h1")).to_be_visible()
    page.goto(f"{index}#run?id={id_of(7)}")
    shows("on polars")
    assert problems == []


@pytest.mark.slow
def test_a_browser_sets_checks_and_agent_runs_side_by_side_and_follows_a_comparison_to_its_runs(empty_home, page):
    shutil.copytree(FIXTURES.parent / "compatibility" / "d80b019" / "home" / "results", empty_home / "results")
    results = list(map(store.read, store.stored()))
    first = next(each for each in results if each.kind == "agent" and each.summary.passed)
    *kept, last = (case for case in first.summary.per_case)
    changed = last.model_copy(update={"passed": 0 if last.passed else last.scored})
    summary, run = first.summary.model_copy(update={"per_case": [*kept, changed]}), {"id": id_of(1)}
    store.save(first.model_copy(update={"summary": summary, "run": first.run.model_copy(update=run)}).signed())
    unscored = summary.model_copy(update={"per_case": [*kept, last.model_copy(update={"passed": 0, "scored": 0})]})
    store.save(
        first.model_copy(update={"summary": unscored, "run": first.run.model_copy(update={"id": id_of(2)})}).signed()
    )
    open_case = last.model_copy(update={"passed": 0, "undecided": last.scored})
    summary, run = summary.model_copy(update={"per_case": [*kept, open_case]}), {"id": id_of(4)}
    store.save(first.model_copy(update={"summary": summary, "run": first.run.model_copy(update=run)}).signed())
    wrong = store.read(store.find("3f75af8e0066"))
    errors = [each.model_copy(update={"status": "error"}) if each.failed else each for each in wrong.summary.per_query]
    summary, run = wrong.summary.model_copy(update={"per_query": errors}), {"id": id_of(3)}
    store.save(wrong.model_copy(update={"summary": summary, "run": wrong.run.model_copy(update=run)}).signed())
    index = build(empty_home / "site").index.as_uri()
    page.set_viewport_size({"width": 360, "height": 700})

    def changes(a, b):
        page.goto(f"{index}#compare?a={a}&b={b}")
        expect(page.locator("h3", has_text="A: ").locator(f"a[href*='{a}']")).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        return [row.split("\t") for row in page.locator("table").first.locator("tbody tr").all_inner_texts()]

    page.goto(f"{index}#runs?status=failed")
    expect(page.locator("tbody tr")).to_have_count(3)
    assert changes("80c590fb0de2", "3f75af8e0066") == [["Q6", "right", "wrong", "broke"]]
    assert changes("3f75af8e0066", "80c590fb0de2") == [["Q6", "wrong", "right", "mended"]]
    assert changes("3f75af8e0066", id_of(3)) == [["Q6", "wrong", "error", "changed"]]
    assert {changes(id_of(2), run)[0][-1] for run in (first.run.id, id_of(1))} == {"changed"}
    for run in (first.run.id, id_of(1)):
        assert changes(run, id_of(4))[0][2:] == [f"0/{last.scored}, {last.scored} undecided", "changed"]
    case, *_, change = changes(first.run.id, id_of(1))[0]
    assert case.startswith(last.id) and change == ("worsened" if last.passed else "improved")

    comparison = next(each for each in results if each.kind == "comparison" and each.status == "qualified")
    page.goto(f"{index}#run?id={comparison.run.id}")
    page.get_by_role("link", name=comparison.parts[1]).first.click()
    expect(page.locator("h1")).to_have_text(store.read(store.find(comparison.parts[1])).title)


@pytest.mark.slow
def test_a_trend_gets_a_logarithmic_axis_only_if_one_time_would_flatten_the_rest(tmp_path, page):
    for night, factor in enumerate((1, 1, 1, 10, 100)):
        stored(night, slower={"Q6": factor, "Q9": 1 + night})
    index = build(tmp_path / "site").index.as_uri()

    def chart(query):
        page.goto(f"{index}#series?run={id_of(0)}&query={query}")
        expect(page.locator("h1")).to_contain_text(query)
        expect(dots := page.locator(".chart.large circle")).to_have_count(5)
        ticks = page.locator(".chart.large text[text-anchor=end]").all_text_contents()
        return [float(tick.replace(",", "")) for tick in ticks], [float(dot.get_attribute("cy")) for dot in dots.all()]

    ticks, (*_, once, tenfold, hundredfold) = chart("Q6")
    assert ticks == [ticks[0] * 10**at for at in range(4)]
    assert once > tenfold and once - tenfold == pytest.approx(tenfold - hundredfold, abs=0.01)
    _, (once, twice, thrice, *_) = chart("Q9")
    assert once > twice and once - twice == pytest.approx(twice - thrice, abs=0.01)


def test_a_build_writes_only_what_changed_and_forgets_what_is_gone_or_edited(tmp_path):
    with at(tmp_path / "their home"):
        theirs, key = stored(3), own_key()
    site, paths = tmp_path / "site", [stored(night) for night in range(3)]
    assert [build(site).written for _ in range(2)] == [3, 0]
    import_bundles([theirs], page_of)
    assert build(site).written == 1 and listed(site)["runs"][0]["signer"]["text"] == "unknown signer"
    signers.add("ana", key)
    assert build(site).written == 1 and listed(site)["series"][0]["signer"]["text"] == "signed by ana"

    (site / "dashboard" / "runs" / f"{id_of(0)}.html").unlink()
    paths[1].unlink()
    edit(paths[2], halve_timings)
    built = build(site)
    assert built.written == 1 and [paths[2].name in problem for problem in built.refused] == [True]
    assert {file.stem for file in site.glob("dashboard/runs/*")} == {id_of(0), id_of(3)}
    assert [run["id"] for series in listed(site)["series"] for run in series["runs"]] == [id_of(3), id_of(0)]
    assert not any(str(tmp_path).encode() in content for content in files_in(site).values())


def test_a_signed_result_that_makes_no_sense_does_not_stop_the_rest(tmp_path):
    stored(0)
    senseless = made(1).model_copy(update={"request": {}}).signed()
    store.path_of(senseless).write_text(json.dumps(senseless.document()))
    built = build(tmp_path / "site")
    assert (built.runs, len(built.refused)) == (1, 1)


def test_files_that_are_not_its_own_are_neither_replaced_nor_deleted(tmp_path):
    site, path = tmp_path / "site", stored(0)
    site.mkdir()
    (site / "index.html").write_text("mine")
    with pytest.raises(ClientError, match=r"index\.html is in the way"):
        build(site)
    assert files_in(site) == {"index.html": b"mine"}
    with pytest.raises(ClientError, match=r"Cannot write .*index\.html"):
        build(site / "index.html")

    (site / "index.html").rename(site / "about.html")
    build(site)
    page = site / "dashboard" / "runs" / f"{id_of(0)}.html"
    page.with_name("copy.html").write_bytes(page.read_bytes())
    page.write_text(annotated := page.read_text().replace("<h1>", "<h1>Mine: "))
    with pytest.raises(ClientError, match=f"{page.name} is in the way"):
        build(site)
    path.unlink()
    build(site)
    assert {file.name for file in page.parent.iterdir()} == {page.name, "copy.html"}
    assert (page.read_text(), (site / "about.html").read_text()) == (annotated, "mine")


@pytest.mark.slow
def test_several_processes_write_the_same_site_as_one(tmp_path, monkeypatch):
    for night in range(4):
        stored(night)
    build(tmp_path / "one")
    monkeypatch.setattr(building, "WORTH_PROCESSES", 1)
    build(tmp_path / "several")
    one, several = (files_in(tmp_path / name) for name in ("one", "several"))
    assert {name for name in one | several if one[name] != several[name]} <= {"dashboard/index.js"}  # it has the time


def test_a_kept_dashboard_follows_the_results_but_never_while_a_run_has_the_machine(empty_home, monkeypatch):
    def fetched(url):
        try:
            return build_opener(ProxyHandler({})).open(url).read().decode()
        except HTTPError as error:
            return error.code

    waited, lock = [], kept.machine_lock
    monkeypatch.setattr(kept, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(kept, "machine_lock", lambda who, _: lock(who, waited.append))
    with kept.kept_dashboard() as address:
        eventually(lambda: fetched(address) != 503)
        page = address.replace("index.html", f"dashboard/runs/{id_of(0)}.html")
        with machine_lock("a run", print):
            waited.clear()
            stored(0)
            eventually(lambda: waited)
            assert fetched(page) == 404
        assert "duckdb" in eventually(lambda: fetched(page) != 404 and fetched(page))
        assert link.link_to("abc") == f"{address}#run?id=abc"
        server, secret, _ = address.rsplit("/", 2)
        for path in ("index.html", f"{secret[::-1]}/index.html", f"{secret}/dashboard/", f"{secret}/../keys/signing"):
            assert fetched(f"{server}/{path}") == 404
        with kept.kept_dashboard() as second:
            assert second == address
    assert link.link_to("abc") is None
    with kept.kept_dashboard(published_at="https://bench.example.org/") as address:
        assert link.link_to("abc") == "https://bench.example.org/#run?id=abc"
    with pytest.raises(ClientError, match="DASHBOARD_URL"), kept.kept_dashboard(published_at="https://me:pw@host/"):
        pass
