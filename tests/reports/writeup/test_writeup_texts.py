"""True texts and our own reports pass, and edits to their figures are caught."""

import random
import re
from functools import cache
from pathlib import Path

import pytest
from cited import STRETCHED, store_runs
from other_homes import at

from benchgate.reports.pages import ci_summary, page_of
from benchgate.reports.render.markdown import rendered
from benchgate.reports.writeup import check
from benchgate.reports.writeup.check import cited_runs, judged
from benchgate.reports.writeup.figures import Evidence
from benchgate.reports.writeup.passages import passages
from benchgate.results import store
from benchgate.results.comparison.gate import gated

verify_once = cache(check.verify)
CHOICE = re.compile(r"\{([^{}]*)\}")
TEXTS = [each.split("\n", 1) for each in Path(__file__).with_name("texts.txt").read_text("utf-8").split("\n=== ")[1:]]
# A report of each kind: benchmark, comparison, regression, check, bisect, profile, agent, and a rejected run.
REPORTED = ["a184a6", "9c128c", "3e57ce", "19233c", "3f75af", "1f933f", "dec7ab", "593302", "3bb53a"]
FIGURE = re.compile(
    r"(?<![\w.,=:-])(?<!scale )(?<!Python )\d[\d,]*(?:\.\d+(?![\w.])|\.\d+(?=[x.] )|(?=%| [kMG]B| m?s\b))"
)


@pytest.fixture(scope="module")
def stored(isolated, tmp_path_factory):
    with at(home := tmp_path_factory.mktemp("cited")):
        store_runs(home)
    return home


@pytest.fixture(autouse=True)
def in_that_home(stored, empty_home, monkeypatch):
    monkeypatch.setenv("BENCHGATE_HOME", str(stored))
    monkeypatch.setattr(check, "verify", verify_once)


@cache
def evidence(citing):
    cited, parts, faults = cited_runs(citing, known_signer_only=False)
    assert not faults
    return Evidence(cited, parts, citing)


@cache
def unedited(text):
    return set(passages(text))


def failures(text, runs):
    found = judged(passages(text), evidence(" ".join(STRETCHED) if runs == "three" else runs))
    return [(each.figure, each.reason) for each in found if each.status != "supported"]


def chosen(text, place=None, option=0):
    return CHOICE.sub(lambda found: found[1].split(";")[option if found.start() == place else 0], text)


def own_reports():
    results = [store.read(store.find(run)) for run in (*REPORTED, *STRETCHED)]
    *reported, base, slow, other = results
    two, regression = slow.compared_with([base]), reported[3]
    pages = [*map(page_of, reported), page_of(other.compared_with([base, slow]))]
    pages += [ci_summary.summary(regression, strict=False), page_of(gated(two, [slow, base], "10"))]
    return [rendered(page) for page in pages]


@pytest.mark.parametrize(("runs", "text"), TEXTS, ids=range(len(TEXTS)))
def test_a_true_text_passes_and_each_false_version_of_it_fails(runs, text):
    assert failures(chosen(text), runs) == []
    edits = [chosen(text, each.start(), n + 1) for each in CHOICE.finditer(text) for n in range(each[1].count(";"))]
    assert [edit for edit in edits if not failures(edit, runs)] == []


def test_our_reports_and_summaries_pass_and_200_seeded_edits_to_them_and_to_prose_are_caught():
    luck, missed, reports = random.Random(1), [], own_reports()
    assert [failures(report, report) for report in reports] == [[]] * len(reports)
    texts = [(report, report) for report in reports] + [(runs, chosen(text)) for runs, text in TEXTS]
    for number in range(200):
        spans = []
        while not spans:
            runs, text = luck.choice(texts[: len(reports)] if number % 2 else texts[len(reports) :])
            spans = list(FIGURE.finditer(re.sub(r"(?s)```.*?```", lambda code: " " * len(code[0]), text)))
        figure = luck.choice(spans)
        decimals, value = len(figure[0].partition(".")[2]), float(figure[0].replace(",", ""))
        edit = f"{value * luck.choice([0.5, 0.8, 1.15, 1.3, 2, 10]) + 10**-decimals:,.{decimals}f}"
        edit = edit if edit != figure[0] else f"{value + 2:,.{decimals}f}"
        before, after = unedited(text), passages(text[: figure.start()] + edit + text[figure.end() :])
        changed = [each for each in after if each not in before]
        found = judged(changed, evidence(" ".join(STRETCHED) if runs == "three" else runs))
        if not any(each.status != "supported" and each.line for each in found):
            missed.append((figure[0], changed[0].text))
    assert len(missed) <= 10, missed
