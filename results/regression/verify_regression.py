"""Verify a regression check's result: decide again from its pairs, and check both sides' evidence."""

from collections.abc import Iterator
from itertools import groupby, islice

from ..benchmark.facts import facts_of
from ..benchmark.verify_benchmark import data_problems, references, within_bounds
from ..regression_record import RegressionResult
from ..rounds.parameters import RoundDrawer, seed_of_round
from ..rounds.record import MOST_ROUNDS
from ..stored import status_of
from ..verdicts import Verdict, check, differences
from . import version_1
from .change import earlier_problems
from .decision import Findings
from .derive import RegressionFacts


def checks(result: RegressionResult) -> list[Verdict]:
    if not (bounds := within_bounds(result.benchmark, result.run)).passed:
        return [bounds]
    return [
        check("figures", _figures(result), f"Status, ratios and verdict follow from the {len(result.pairs)} pairs."),
        check("parameters", _parameters(result), f"Every pair's parameters follow from seed {result.run.seed}."),
        check("evidence", _evidence(result), f"Both sides' evidence agrees with {references(result.benchmark)}."),
    ]


def _facts(result: RegressionResult) -> RegressionFacts:
    sides = facts_of(result, result.baseline), facts_of(result, result.candidate)
    facts = RegressionFacts(
        result.request, *sides, result.run.seed, result.phases, method_version=result.method_version
    )
    if result.change:
        facts.try_command, facts.earlier_tries = result.command or "try", result.change.earlier_tries
    return facts


def _figures(result: RegressionResult) -> Iterator[str]:
    outcomes, reasons, decision = _facts(result).judged(result.pairs)
    yield from differences("status", result.status, status_of(reasons, None))
    yield from differences("summary", result.summary, decision)
    if result.change:
        yield from differences("change", result.change, _facts(result).change)
        yield from earlier_problems(result)
    if result.method_version >= 2:
        passed = {name: outcome[0] for name, outcome in outcomes.items()}
        yield from differences("verdicts", {each.name: each.passed for each in result.verdicts}, passed)


def _parameters(result: RegressionResult) -> Iterator[str]:
    """Each round has the queries that the rounds before it left open, with the parameters that the seed gives."""
    if result.method_version < 2:
        yield from _parameters_of_version_1(result)
        return
    asked, first = result.benchmark, result.run.iterations
    drawer = RoundDrawer(asked.outline().load(), asked.scale_factor, result.run.seed or 0, result.method_version)
    findings = Findings(result.request["tolerance"], first, _facts(result).mix)
    stored = groupby(result.pairs, lambda pair: (pair.step, pair.round))
    for number, (name, group) in enumerate(islice(stored, first + MOST_ROUNDS), 1):
        pairs, further = list(group), number > first
        expected = ("confirm", number - first) if further else ("screen", number)
        yield from differences(f"round {number}", name, expected)
        yield from drawer.differences(findings.open_queries() if further else asked.queries, pairs)
        findings.add_pairs(pairs)
    yield from differences("the number of pairs", len(result.pairs), len(findings.pairs))
    yield from differences("the number of first rounds", min(first, drawer.drawn), first)
    ended = (result.phases["confirm"].evidence or {})["ended"]
    yield from differences("the claim that it is settled", ended == "settled", not findings.open_queries())


def _parameters_of_version_1(result: RegressionResult) -> Iterator[str]:
    asked, rounds = result.benchmark, result.run.iterations
    expected = [("screen", n + 1, query) for n in range(rounds) for query in asked.queries]
    again = version_1.to_confirm(result.pairs, result.request["tolerance"])
    expected += [("confirm", n + 1, query) for n in range(version_1.CONFIRMING_ROUNDS) for query in again]
    yield from differences("the pairs", [(pair.step, pair.round, pair.query) for pair in result.pairs], expected)
    benchmark, scale = asked.outline().load(), asked.scale_factor
    for pair in (pair for pair in result.pairs if pair.query not in benchmark.unrepeatable(scale)):
        own = seed_of_round(result.run.seed or 0, pair.round + rounds * (pair.step == "confirm"))
        query = benchmark.query(pair.query, scale, own)
        yield from differences(f"a parameter of {pair.query}", pair.parameters, list(query.parameters))


def _evidence(result: RegressionResult) -> Iterator[str]:
    facts = _facts(result)
    for side in (facts.baseline, facts.candidate):
        yield from data_problems(side, result.benchmark.outline().load())
    audit = result.phases["audit_pairs"].evidence or {}
    yield from differences("executions audited", audit["checked"] + audit.get("unconfirmed", 0), 2 * len(result.pairs))
