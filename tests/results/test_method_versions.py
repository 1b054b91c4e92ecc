"""Each result is verified by the rules of its own method version, and readers say where the rules changed."""

import json
import sqlite3
from collections import Counter
from contextlib import closing
from dataclasses import fields, replace
from importlib import import_module

import pytest
from stored_results import FIXTURES, TPCH, current_facts, current_regression, edit, made, stored, with_evidence

from benchgate.agents.evaluators.matches import Match
from benchgate.agents.matching import forms
from benchgate.contracts.errors import ClientError, cancelled
from benchgate.interfaces.cli.commands.history import history as history_command
from benchgate.interfaces.operations.stored_runs import compared
from benchgate.results import kinds, method, signing, store
from benchgate.results.agent import derive as agent
from benchgate.results.benchmark import derive as benchmark
from benchgate.results.benchmark.facts import Facts
from benchgate.results.comparison.derive import ComparisonFacts
from benchgate.results.history.series import history
from benchgate.results.regression import derive as regression
from benchgate.results.rounds.parameters import RoundDrawer
from benchgate.results.stored import Identity
from benchgate.results.verification import verify

SIGNED = ["format_2.json", "format_2_regression.json", "agent_format_2.json"]
CHANGES = {"benchmark": "Times include the driver.", "agent": "Extra runs are not counted."}


@pytest.fixture
def next_version(monkeypatch):
    """A later method, by which every run is a trial."""
    version = method.current() + 1

    def stricter(rule):
        return lambda facts, other: rule(facts, other) + ["it is too new"] * (facts.method_version >= version)

    monkeypatch.setitem(method.VERSIONS, version, CHANGES)
    monkeypatch.setattr(benchmark, "trial_reasons_of", stricter(benchmark.trial_reasons_of))
    monkeypatch.setattr(regression, "trial_reasons_of", stricter(regression.trial_reasons_of))
    monkeypatch.setattr(agent, "_trial_reasons", stricter(agent._trial_reasons))
    return version


def anew(kind, source):
    """Facts with the source's values, made as a new run makes them: without naming a version."""
    return kind(**{each.name: getattr(source, each.name) for each in fields(kind) if each.name != "method_version"})


def new_benchmark(number=0):
    return benchmark.finished(current_facts(number), TPCH)


def new_agent():
    facts = anew(agent.AgentFacts, store.read(FIXTURES / "agent_format_2.json"))
    evidence = {"probes": Counter(probe.kind for probe in Match("text").probes(facts.cases))}
    cases = {case.id: case for case in facts.cases}
    facts.attempts = [
        each.model_copy(update={"grade": forms.compared(cases[each.case], each.reply.answer, "text")})
        for each in facts.attempts
    ]
    facts.phases["qualify_evaluator"] = facts.phases["qualify_evaluator"].model_copy(update={"evidence": evidence})
    return agent.finished(facts)


def new_regression():
    old = store.read(FIXTURES / "format_2_regression.json")
    drawer, first = RoundDrawer(TPCH, old.benchmark.scale_factor, old.run.seed), old.pairs[:6]
    drawn = [query for _ in range(3) for query in drawer.draw(old.benchmark.queries).timed]  # by today's method
    pairs = [p.model_copy(update={"parameters": list(q.parameters)}) for p, q in zip(first, drawn, strict=True)]
    return with_evidence(current_regression(), "audit_pairs", total=12, checked=12).finished(pairs, old.plans)


def new_comparison():
    results = [new_benchmark(1), new_benchmark(2)]
    request = {"platforms": ["a", "b"], "scale_factor": 1.0}
    return ComparisonFacts(Identity(**dict(results[0].run)), request, "TPC-H", results=results).finished()


def signed_again(path, **changes):
    edit(path, lambda document: document.update(changes))
    return edit(path, lambda document: document.update(signature=signing.sign(document).model_dump()))


@pytest.mark.parametrize("name", SIGNED)
def test_a_result_without_a_version_is_version_1_and_outlives_a_change_of_rules(name, next_version):
    result = store.read(FIXTURES / name)
    assert result.method_version == 1
    assert result.document() == json.loads((FIXTURES / name).read_text())
    assert verify(FIXTURES / name).verified


@pytest.mark.parametrize("new", [new_benchmark, new_regression, new_agent, new_comparison])
def test_a_new_result_records_the_current_version_and_verifies_by_its_rules(new, next_version):
    result = new()
    assert (result.document()["method_version"], result.status) == (next_version, "trial")
    assert verify(store.save(result)).verified


def test_a_rejected_result_records_the_current_version(next_version):
    assert benchmark.rejected(anew(Facts, made()), cancelled()).document()["method_version"] == next_version


def test_a_result_cannot_claim_a_version_whose_rules_it_breaks(next_version):
    path = store.save(benchmark.finished(replace(current_facts(), method_version=next_version - 1), TPCH))
    assert verify(path).status == "qualified"
    checks = verify(signed_again(path, method_version=next_version)).checks
    assert [check.name for check in checks if not check.passed] == ["figures"]


@pytest.mark.parametrize("read", [verify, store.read])
def test_a_version_from_the_future_is_refused_with_advice_to_upgrade(read):
    future = method.current() + 1
    with pytest.raises(ClientError, match=f"method version {future}") as refused:
        read(signed_again(stored(), method_version=future))
    assert "Upgrade benchgate" in refused.value.action


def about_versions(shown):
    return [warning for warning in shown.warnings if "method version" in warning]


def test_compare_warns_across_a_version_that_changed_the_figures(next_version):
    old_agent = store.read(FIXTURES / "agent_format_2.json")
    for old, new in ((made(1), new_benchmark(2)), (old_agent, new_agent())):
        [*_, warning] = about_versions(compared([new, old]))
        assert f"method version {next_version}" in warning and CHANGES[old.kind] in warning
        assert about_versions(compared([old, old])) == about_versions(compared([new, new])) == []


def test_history_warns_across_a_version_that_changed_the_figures(next_version, capsys):
    stored(1)
    assert history(1).series[0].warnings == []
    store.save(new_benchmark(2))
    assert [run.method_version for run in history(1).series[0].runs] == [1, next_version]
    history_command()
    assert CHANGES["benchmark"] in " ".join(capsys.readouterr().out.split())


def test_a_version_that_changed_only_another_kind_is_not_mentioned(next_version, monkeypatch):
    results = [new_benchmark(1)]
    monkeypatch.setitem(method.VERSIONS, next_version + 1, {"agent": "Grades changed."})
    results.append(new_benchmark(2))
    for result in results:
        store.save(result)
    assert about_versions(compared(results)) == history(1).series[0].warnings == []


def test_an_index_from_an_earlier_release_is_rebuilt_and_stays_usable_by_that_release(empty_home):
    path = stored(1)
    (empty_home / "history.sqlite").unlink()
    row = (path.name, json.dumps(store.read(path).point[:6]), "0" * 64)
    with closing(sqlite3.connect(empty_home / "history.sqlite")) as database:
        with database:
            database.execute("create table entries (name text primary key, entry text, seal text)")
            database.execute("insert into entries values (?, ?, ?)", row)
        assert [run.method_version for run in history(1).series[0].runs] == [1]
        assert database.execute("select * from entries").fetchall() == [row]


def test_every_name_in_the_table_of_kinds_exists():
    for kind, parts in kinds.KINDS.items():
        assert kinds.load(kind, "record").model_fields["kind"].default == kind
        pages = import_module(f"benchgate.reports.pages.{kind}")
        assert callable(kinds.load(kind, "verify").checks) and callable(pages.page)
        assert not parts.compare or callable(kinds.load(kind, "compare").compare)
